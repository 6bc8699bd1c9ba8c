package snapshot

import (
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unique"
)

func TestAPathStaysOneWordWhileOthersComeAndAreFreed(t *testing.T) {
	const rounds, count = 12, 20_000
	var kept []Path
	for round := range rounds {
		kept = append(kept, PathOf("kept", strconv.Itoa(round)))
		var made [2][]Path
		var workers sync.WaitGroup
		for w := range made {
			workers.Go(func() {
				for i := range count {
					made[w] = append(made[w], PathOf("passing-"+strconv.Itoa(round*count+i)))
				}
			})
		}
		workers.Wait()
		if !slices.Equal(made[0], made[1]) {
			t.Fatal("two goroutines got different words for one path")
		}
		runtime.GC()
	}
	for round, path := range kept {
		if path != PathOf("kept", strconv.Itoa(round)) {
			t.Errorf("%s has two words", path)
		}
	}
	held := 0
	for i := range stepTables {
		held += stepTables[i].filled
	}
	if held > rounds*count/2 {
		t.Errorf("%d steps are still held", held)
	}
}

func BenchmarkIntern(b *testing.B) {
	b.Run("ours", func(b *testing.B) { holdMany(b, func(key string) *step { return intern(Path{}, key) }) })
	b.Run("unique", func(b *testing.B) {
		holdMany(b, func(key string) unique.Handle[step] { return unique.Make(step{key: key}) })
	})
}

func holdMany[T any](b *testing.B, hold func(key string) T) {
	b.ReportAllocs()
	var held []T
	for b.Loop() {
		held = append(held, hold("f:key-"+strconv.Itoa(len(held))))
	}
}
