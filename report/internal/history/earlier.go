package history

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// key is an object and, for a record, its finding's id.
type key struct {
	object snapshot.Ref
	id     string
}

func (k key) compare(other key) int {
	if k.object != other.object {
		return k.object.Compare(other.object)
	}
	return strings.Compare(k.id, other.id)
}

// earlier is one kind of item of the last run, in the order of their keys. A map would take as much memory again.
// Goroutines may use different keys at once.
type earlier[T any] struct {
	items        []T
	keyOf        func(T) key
	isSuperseded []bool
}

func earlierOf[T any](items []T, keyOf func(T) key) earlier[T] {
	slices.SortStableFunc(items, func(a, b T) int { return keyOf(a).compare(keyOf(b)) })
	return earlier[T]{items, keyOf, make([]bool, len(items))}
}

func (e earlier[T]) span(k key) (from, to int) {
	from = sort.Search(len(e.items), func(i int) bool { return e.keyOf(e.items[i]).compare(k) >= 0 })
	for to = from; to < len(e.items) && e.keyOf(e.items[to]) == k; {
		to++
	}
	return from, to
}

func (e earlier[T]) of(k key) []T {
	from, to := e.span(k)
	return e.items[from:to:to]
}

// supersede notes that this run has items of its own under a key, and returns the earlier ones.
func (e earlier[T]) supersede(k key) []T {
	from, to := e.span(k)
	for i := from; i < to; i++ {
		e.isSuperseded[i] = true
	}
	return e.items[from:to:to]
}

// left yields the items that nothing has superseded.
func (e earlier[T]) left() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range e.items {
			if !e.isSuperseded[i] && !yield(e.items[i]) {
				return
			}
		}
	}
}

// lastRun is what the last run knew of one cluster.
type lastRun struct {
	records      earlier[stored.FindingRecord]
	ownerChanges earlier[stored.OwnerChange]
	declarations earlier[stored.Declaration]
}

func lastRunOf(h stored.ClusterHistory) lastRun {
	return lastRun{
		earlierOf(h.Records, func(r stored.FindingRecord) key { return key{r.Object, r.ID} }),
		earlierOf(h.OwnerChanges, func(c stored.OwnerChange) key { return key{object: c.Object} }),
		earlierOf(h.Declarations, func(d stored.Declaration) key { return key{object: d.Object} }),
	}
}
