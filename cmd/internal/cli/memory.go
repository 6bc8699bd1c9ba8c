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
	firstAllowance = 208 << 20
	// A heap that has outgrown it doubles between collections, as Go's does, but only up to secondAllowance.
	// Past that it grows by leastGarbage, or by leastGrowth percent: doubling would double the memory that a fleet needs.
	secondAllowance, leastGarbage, leastGrowth = 380 << 20, 76 << 20, 10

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
	live := int64(sample[0].Value.Uint64())
	garbage := max(leastGarbage, live*leastGrowth/100, min(live, secondAllowance-live))
	// The runtime's own needs, and the gaps between objects, take up to a fifth; the rest is room for garbage.
	if live < firstAllowance*2/3 || live+garbage < allowance*4/5 {
		debug.SetMemoryLimit(allowance)
		debug.SetGCPercent(-1)
	} else {
		debug.SetGCPercent(int(100 * garbage / live))
		debug.SetMemoryLimit(math.MaxInt64)
		allowance = max(allowance, live+garbage)
	}
	// The object is garbage at once, so the call follows the next collection.
	runtime.AddCleanup(new([64]byte), tuneGC, allowance)
}
