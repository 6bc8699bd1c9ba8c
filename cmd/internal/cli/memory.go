package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// While at most smallHeap is live, garbage is collected only to stay within smallLimit.
	smallHeap, smallLimit = 110 << 20, 180 << 20
	// growth is how far a larger heap grows between collections, in percent. Go's 100 would double the memory that a fleet needs.
	growth = 35
)

// TuneCollector paces garbage collection by what is live, unless GOGC or GOMEMLIMIT is set.
// Nearly all that is live is the snapshot, so collecting a small heap frees little, and a large one needs little slack.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace()
	}
}

func pace() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	if sample[0].Value.Uint64() <= smallHeap {
		debug.SetMemoryLimit(smallLimit)
		debug.SetGCPercent(-1)
	} else {
		debug.SetGCPercent(growth)
		debug.SetMemoryLimit(math.MaxInt64)
	}
	// The object is garbage at once, so the call follows the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) { pace() }, struct{}{})
}
