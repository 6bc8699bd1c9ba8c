// Package recent remembers results that are asked for again and again, in a fixed amount of memory.
package recent

import (
	"hash/maphash"
	"sync/atomic"
)

// Results has two places for each key, which other keys may take over. The zero value is empty, and safe for concurrent use.
// A sync.Map would grow with every key that a fleet has once, and is slower (BenchmarkResults).
type Results[K comparable, V any] [512][2]atomic.Pointer[result[K, V]]

type result[K comparable, V any] struct {
	key   K
	value V
}

var seed = maphash.MakeSeed()

// Of returns the key's result, which compute gives if it is not known.
func (r *Results[K, V]) Of(key K, compute func(K) V) V {
	places := &r[maphash.Comparable(seed, key)%uint64(len(r))]
	for i := range places {
		if known := places[i].Load(); known != nil && known.key == key {
			return known.value
		}
	}
	value := compute(key)
	places[1].Store(places[0].Swap(&result[K, V]{key, value}))
	return value
}
