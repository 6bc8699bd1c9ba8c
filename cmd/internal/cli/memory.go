package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	freeHeap = 136 << 20
	// leastGrowth is in percent. Go's default of 100 would double the memory that a fleet needs.
	leastGrowth = 25
	// smallestHeap is what the runtime multiplies by the percentage while the heap is smaller.
	smallestHeap = 4 << 20
)

// TuneCollector lets the heap reach 136 MiB, or grow by a quarter, between collections, unless GOGC is set.
// Nearly all that is live is the snapshot, so collecting a small heap frees little, and a large one needs little slack.
func TuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(int(100*freeHeap/max(live[0].Value.Uint64(), smallestHeap))-100, leastGrowth))
	// The cleanup of an object that is garbage at once runs after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) { TuneCollector() }, struct{}{})
}
