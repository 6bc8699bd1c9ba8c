package parallel

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachItemIsDoneOnceAndEachWorkerHasItsOwnState(t *testing.T) {
	items, done := slices.Repeat([]int{1}, 1000), make([]int, 1000)
	var workers atomic.Int64
	EachWith(t.Context(), items, true, func(isFirst *bool, i, item int) {
		if *isFirst {
			workers.Add(1)
		}
		*isFirst, done[i] = false, done[i]+item
	})
	if !slices.Equal(done, items) || workers.Load() < 1 || workers.Load() > int64(runtime.GOMAXPROCS(0)) {
		t.Errorf("%d workers did %v", workers.Load(), done)
	}
}

func TestNoItemIsBegunOnceTheContextHasEnded(t *testing.T) {
	ctx, end := context.WithCancel(t.Context())
	var begun atomic.Int64
	Each(ctx, make([]int, 1000), func(int, int) {
		begun.Add(1)
		end()
	})
	if begun.Load() > int64(runtime.GOMAXPROCS(0)) {
		t.Errorf("%d were begun", begun.Load())
	}
}
