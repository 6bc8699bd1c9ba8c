package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	freeMemory = 176 << 20
	// overhead is about what the runtime takes beside the heap's objects.
	overhead = 24 << 20
)

// TuneCollector collects garbage at 176 MiB or at a third over what is live, whichever is more, unless GOGC or GOMEMLIMIT is set.
// Nearly all that is live is the snapshot, so collecting a small heap frees little, and Go's usual doubling of a large one is waste.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap()
		debug.SetGCPercent(-1)
	}
}

func followLiveHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(freeMemory, int64(live[0].Value.Uint64())*4/3+overhead))
	// The cleanup of an object that is garbage at once runs after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) { followLiveHeap() }, struct{}{})
}
