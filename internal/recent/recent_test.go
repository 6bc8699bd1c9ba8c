package recent

import (
	"strconv"
	"sync"
	"testing"
)

func TestAResultIsItsOwnKeysAndIsComputedOnceWhileItIsAskedFor(t *testing.T) {
	var results Results[int, string]
	computed := 0
	for key := range 10 * len(results) {
		for range 3 {
			if got := results.Of(key, func(key int) string { computed++; return strconv.Itoa(key) }); got != strconv.Itoa(key) {
				t.Fatalf("%d gave %s", key, got)
			}
		}
	}
	if computed != 10*len(results) {
		t.Errorf("%d results were computed", computed)
	}
}

func BenchmarkResults(b *testing.B) {
	keys := []string{"kustomize-controller", "kubectl-client-side-apply", "helm-controller", "flux"}
	b.Run("recent", func(b *testing.B) {
		var results Results[string, *int]
		for i := 0; b.Loop(); i++ {
			results.Of(keys[i%len(keys)], func(string) *int { return new(int) })
		}
	})
	b.Run("sync.Map", func(b *testing.B) {
		var results sync.Map
		for i := 0; b.Loop(); i++ {
			if _, known := results.Load(keys[i%len(keys)]); !known {
				results.Store(keys[i%len(keys)], new(int))
			}
		}
	})
}
