package snapshot

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// FieldSet is a set of fields, as FieldsV1 writes one. It never changes once made.
// Everything under status is folded into the one field status, since no rule looks inside it.
type FieldSet struct {
	// paths holds the members and every path on the way to one, parents first and siblings by key.
	paths []Path
	roles []role
	// index is made only for sets too large to scan.
	index map[Path]role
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
		return s.index[path]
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
		s.index = make(map[Path]role, len(s.paths))
		for i, path := range s.paths {
			s.index[path] = s.roles[i]
		}
	}
	return s
}

// UnmarshalJSON reads FieldsV1.
func (s *FieldSet) UnmarshalJSON(fieldsV1 []byte) error {
	p, _ := parsers.Get().(*fieldsParser)
	defer parsers.Put(p)
	p.tokens.Reset(bytes.NewBuffer(fieldsV1), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.set.paths, p.set.roles, p.unordered = p.set.paths[:0], p.set.roles[:0], false
	if _, err := p.readChildren(Path{}); err != nil {
		return err
	}
	if p.unordered {
		*s = *NewFieldSet(slices.Collect(p.set.having(member))...)
	} else {
		*s = *(&FieldSet{paths: slices.Clone(p.set.paths), roles: slices.Clone(p.set.roles)}).indexed()
	}
	return nil
}

// fieldsParser lays a set out as it reads. The API server writes keys in the set's own order, so it seldom needs sorting.
type fieldsParser struct {
	tokens    jsontext.Decoder
	set       FieldSet
	unordered bool
	// known remembers steps by their text, which is quicker than making each unique anew.
	known map[step]Path
}

const mostKnownSteps = 1 << 11

var parsers = sync.Pool{New: func() any { return &fieldsParser{known: map[step]Path{}} }}

// readChildren reads the object that describes a path, and returns the path's role.
func (p *fieldsParser) readChildren(path Path) (role, error) {
	if p.tokens.StackDepth() > deepestField {
		return 0, errors.New("fields are nested too deeply")
	}
	if token, err := p.tokens.ReadToken(); err != nil || token.Kind() != '{' {
		return 0, errors.New("a field is not a JSON object")
	}
	own, previous := onTheWay, ""
	for {
		if p.tokens.PeekKind() == '}' {
			if previous == "" {
				own = onTheWay | member | leaf
			}
			_, err := p.tokens.ReadToken()
			return own, err
		}
		child, err := p.readKey(path)
		switch {
		case err != nil:
		case child == path:
			own, err = own|member, p.tokens.SkipValue()
		default:
			previous, p.unordered = child.Key(), p.unordered || child.Key() <= previous
			err = p.readChild(child)
		}
		if err != nil {
			return 0, err
		}
	}
}

// readKey returns the path that the next key leads to, which for "." is the parent itself.
func (p *fieldsParser) readKey(parent Path) (Path, error) {
	quoted, err := p.tokens.ReadValue()
	if child, found := p.known[step{parent, string(quoted)}]; found || err != nil {
		return child, err
	}
	child := parent
	if written, _ := jsontext.AppendUnquote(make([]byte, 0, 128), quoted); string(written) != "." { // It replaces what is not valid.
		key, err := canonicalKey(string(written))
		if err != nil {
			return Path{}, err
		}
		child = parent.Child(key)
	}
	if len(p.known) == mostKnownSteps {
		clear(p.known)
	}
	p.known[step{parent, string(quoted)}] = child
	return child, nil
}

func (p *fieldsParser) readChild(child Path) (err error) {
	i, childRole := len(p.set.paths), onTheWay|member|leaf
	p.set.paths, p.set.roles = append(p.set.paths, child), append(p.set.roles, 0)
	if child == statusPath {
		err = p.tokens.SkipValue()
	} else {
		childRole, err = p.readChildren(child)
	}
	p.set.roles[i] = childRole
	return err
}

// MarshalJSON writes FieldsV1. Equal sets give equal text.
func (s *FieldSet) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	var open Path
	closeUpTo := func(parent Path) {
		for ; open != parent; open = open.Parent() {
			text = append(text, '}')
		}
	}
	for i, path := range s.paths {
		closeUpTo(path.Parent())
		if text[len(text)-1] != '{' {
			text = append(text, ',')
		}
		text = append(appendQuoted(text, path.Key()), ":{"...)
		if s.roles[i]&(member|leaf) == member {
			text = append(text, `".":{}`...)
		}
		open = path
	}
	closeUpTo(Path{})
	return append(text, '}'), nil
}
