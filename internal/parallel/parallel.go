// Package parallel shares work that cannot fail among the cores. Work that can fail uses errgroup.
package parallel

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Each calls do for each item, and begins them in their order. It begins none once ctx has ended.
func Each[T any](ctx context.Context, items []T, do func(i int, item T)) {
	EachWith(ctx, items, struct{}{}, func(_ *struct{}, i int, item T) { do(i, item) })
}

// All is Each, for work that is too short to stop.
func All[T any](items []T, do func(i int, item T)) { Each(context.Background(), items, do) }

// Runs cuts many small items into runs of neighbours, each of which is worth a worker's turn.
func Runs[T any](items []T) [][]T { return slices.Collect(slices.Chunk(items, 1024)) }

// EachWith is Each, and gives each worker its own copy of a state, such as a cache.
func EachWith[T, State any](ctx context.Context, items []T, initial State, do func(own *State, i int, item T)) {
	var begun atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			own := initial
			for i := int(begun.Add(1)) - 1; i < len(items) && ctx.Err() == nil; i = int(begun.Add(1)) - 1 {
				do(&own, i, items[i])
			}
		})
	}
	workers.Wait()
}
