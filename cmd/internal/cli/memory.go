package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	firstCollection = 136 << 20
	leastHeadroom   = 36 << 20
	// The growth between collections, in percent. Go's default of 100 would double the memory that a fleet needs.
	leastGrowth, mostGrowth = 35, 200
)

// TuneCollector puts off the first garbage collection and then paces it by what is live, unless GOGC or GOMEMLIMIT is set.
// Nearly all that is live is the snapshot, so collecting a small heap frees little, and a large one needs little slack.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(firstCollection)
		debug.SetGCPercent(-1)
		afterNextCollection(followLiveHeap)
	}
}

func followLiveHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*leastHeadroom/(live[0].Value.Uint64()+1), leastGrowth), mostGrowth)))
	debug.SetMemoryLimit(math.MaxInt64)
	afterNextCollection(followLiveHeap)
}

// afterNextCollection hangs the call on an object that is garbage at once.
func afterNextCollection(call func()) {
	runtime.AddCleanup(new([64]byte), func(struct{}) { call() }, struct{}{})
}
