package snapshot

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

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
	// known remembers steps by their text, which is quicker than interning each anew.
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
func (s *FieldSet) MarshalJSON() ([]byte, error) { return s.appendJSON(nil), nil }

func (s *FieldSet) appendJSON(text []byte) []byte {
	text = append(text, '{')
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
	return append(text, '}')
}
