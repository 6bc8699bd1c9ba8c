package snapshot

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"
)

// FieldSet is a set of fields, as FieldsV1 writes one. It never changes once made.
// Everything under status is folded into the one field status, since no rule looks inside it.
type FieldSet struct {
	// paths holds the members and every path on the way to one, parents first and siblings by key.
	paths []Path
	roles []role
	// index is made only for sets too large to scan. It is a hash table of positions, from 1, in a third of the memory of a map.
	index []int32
}

type role uint8

const (
	onTheWay role = 1 << iota
	member
	leaf

	largestScannedSet = 96
	deepestField      = 200
)

var statusPath = PathOf("status")

func (s *FieldSet) roleOf(path Path) role {
	switch {
	case s == nil:
		return 0
	case s.index != nil:
		if i := s.index[s.slotOf(path)]; i > 0 {
			return s.roles[i-1]
		}
		return 0
	}
	if i := slices.Index(s.paths, path); i >= 0 {
		return s.roles[i]
	}
	return 0
}

// Has reports whether the path itself is a member.
func (s *FieldSet) Has(path Path) bool { return s.roleOf(path)&member != 0 }

// HasLeaf reports whether the path is a member with none beneath it: a scalar, or an atomic or empty map or list.
func (s *FieldSet) HasLeaf(path Path) bool { return s.roleOf(path)&leaf != 0 }

// Touches reports whether the path, or any beneath it, is a member.
func (s *FieldSet) Touches(path Path) bool { return s.roleOf(path) != 0 }

// Paths yields the members and every path on the way to one.
func (s *FieldSet) Paths() iter.Seq[Path] { return s.having(onTheWay) }

// Leaves yields the members that have none beneath them.
func (s *FieldSet) Leaves() iter.Seq[Path] { return s.having(leaf) }

func (s *FieldSet) having(wanted role) iter.Seq[Path] {
	return func(yield func(Path) bool) {
		if s == nil {
			return
		}
		for i, path := range s.paths {
			if s.roles[i]&wanted != 0 && !yield(path) {
				return
			}
		}
	}
}

// Equal reports whether both sets have the same members.
func (s *FieldSet) Equal(other *FieldSet) bool {
	return s == other || slices.Equal(s.paths, other.paths) && slices.Equal(s.roles, other.roles)
}

// NewFieldSet returns the set with these members.
func NewFieldSet(members ...Path) *FieldSet {
	roles := make(map[Path]role, 2*len(members))
	children := map[Path][]Path{}
	for _, path := range members {
		if path.Within(statusPath) {
			path = statusPath
		}
		for at := path; !at.IsRoot() && roles[at] == 0; at = at.Parent() {
			roles[at] = onTheWay
			children[at.Parent()] = append(children[at.Parent()], at)
		}
		roles[path] |= member
	}
	set := &FieldSet{paths: make([]Path, 0, len(roles)), roles: make([]role, 0, len(roles))}
	var add func(parent Path)
	add = func(parent Path) {
		slices.SortFunc(children[parent], func(a, b Path) int { return strings.Compare(a.Key(), b.Key()) })
		for _, path := range children[parent] {
			if len(children[path]) == 0 {
				roles[path] |= leaf
			}
			set.paths, set.roles = append(set.paths, path), append(set.roles, roles[path])
			add(path)
		}
	}
	add(Path{})
	return set.indexed()
}

func (s *FieldSet) indexed() *FieldSet {
	if len(s.paths) > largestScannedSet {
		s.index = make([]int32, 2*len(s.paths))
		for i, path := range s.paths {
			s.index[s.slotOf(path)] = int32(i + 1)
		}
	}
	return s
}

// slotOf returns the slot of the index that holds the path, or the empty one where it belongs.
func (s *FieldSet) slotOf(path Path) int {
	slot := int(maphash.Comparable(seeds[0], path) % uint64(len(s.index)))
	for s.index[slot] != 0 && s.paths[s.index[slot]-1] != path {
		slot = (slot + 1) % len(s.index)
	}
	return slot
}
