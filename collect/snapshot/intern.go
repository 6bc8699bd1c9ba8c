package snapshot

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"weak"
)

// stepTable does for steps what unique.Make would, in half the memory and a fifth of the time (BenchmarkIntern).
// It has one weak pointer for each slab of steps, and not for each step. A slab is freed once no path points into it.
type stepTable struct {
	mu    sync.Mutex
	slabs []weak.Pointer[slab]
	// newest is the last of the slabs, and free how many of its steps are not yet used.
	newest *slab
	free   int
	// slots is a hash table with linear probing, of which filled are in use. Some may be of a freed slab.
	slots  []slot
	filled int
}

const slabSize = 256

type slab [slabSize]step

// slot has a step's position among the slabs, counted from 1.
type slot struct{ hash, position uint32 }

var (
	stepTables [16]stepTable
	stepSeed   = maphash.MakeSeed()
)

func hashOf(parent Path, key string) uint64 {
	return maphash.Comparable(stepSeed, parent) ^ maphash.String(stepSeed, key)
}

// intern returns the one step that has this parent and key.
func intern(parent Path, key string) *step {
	hash := hashOf(parent, key)
	t := &stepTables[hash>>60]
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.filled >= len(t.slots)*3/4 {
		t.rebuild()
	}
	for i := int(uint32(hash)) % len(t.slots); t.slots[i].position != 0; i = (i + 1) % len(t.slots) {
		if at := t.slots[i].position - 1; t.slots[i].hash == uint32(hash) {
			if steps := t.slabs[at/slabSize].Value(); steps != nil && steps[at%slabSize] == (step{parent, key}) {
				return &steps[at%slabSize]
			}
		}
	}
	if t.free == 0 {
		t.newest, t.free = new(slab), slabSize
		t.slabs = append(t.slabs, weak.Make(t.newest))
	}
	made := &t.newest[slabSize-t.free]
	*made, t.free = step{parent, strings.Clone(key)}, t.free-1
	t.place(slot{uint32(hash), uint32(len(t.slabs)*slabSize - t.free)})
	return made
}

func (t *stepTable) place(s slot) {
	i := int(s.hash) % len(t.slots)
	for t.slots[i].position != 0 {
		i = (i + 1) % len(t.slots)
	}
	t.slots[i], t.filled = s, t.filled+1
}

// rebuild drops the freed slabs, and leaves room for as many steps again.
func (t *stepTable) rebuild() {
	t.slabs = slices.DeleteFunc(t.slabs, func(steps weak.Pointer[slab]) bool { return steps.Value() == nil })
	t.slots, t.filled = make([]slot, 3*slabSize*(len(t.slabs)+1)), 0
	for n := range t.slabs {
		steps := t.slabs[n].Value()
		for i := 0; steps != nil && i < slabSize && (steps != t.newest || i < slabSize-t.free); i++ {
			t.place(slot{uint32(hashOf(steps[i].parent, steps[i].key)), uint32(n*slabSize + i + 1)})
		}
	}
}
