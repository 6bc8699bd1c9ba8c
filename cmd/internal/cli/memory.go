package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// firstAllowance is the memory that Go may take before it collects any garbage.
	firstAllowance = 188 << 20
	// growth is how far a heap that has outgrown its allowance grows between collections, in percent.
	// Go's own 100 would double the memory that a fleet needs.
	growth = 35
	// mostGarbage bounds that growth for a heap of over 270 MiB, down to leastGrowth.
	mostGarbage, leastGrowth = 96 << 20, 10

	// A heap that has outgrown its allowance has as much room for garbage as it has beyond smallHeap, while both fit in roomyHeap.
	// With the program itself, that is 512 MiB.
	smallHeap, roomyHeap = 64 << 20, 352 << 20

	// mostCores bounds the workers, each of which has some megabytes of buffers.
	mostCores = 6
)

// BoundMemory sets what GOMAXPROCS, GOGC and GOMEMLIMIT have left open. It times garbage collection by what is live:
// nearly all of that is the snapshot, so collecting a small heap frees little, and a large one needs little slack.
func BoundMemory() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) > mostCores {
		runtime.GOMAXPROCS(mostCores)
	}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		tuneGC(firstAllowance)
	}
}

// tuneGC uses all of the allowance, which is the most that the process has needed so far, as long as that leaves room.
func tuneGC(allowance int64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	// The runtime's own needs, and the gaps between objects, take up to a fifth; the rest is room for garbage.
	if live := int64(sample[0].Value.Uint64()); live < allowance*2/3 {
		debug.SetMemoryLimit(allowance)
		debug.SetGCPercent(-1)
	} else {
		percent := max(leastGrowth, min(growth, 100*mostGarbage/live), 100*min(live-smallHeap, roomyHeap-live)/live)
		debug.SetGCPercent(int(percent))
		debug.SetMemoryLimit(math.MaxInt64)
		allowance = max(allowance, live*(100+percent)/100)
	}
	// The object is garbage at once, so the call follows the next collection.
	runtime.AddCleanup(new([64]byte), tuneGC, allowance)
}
