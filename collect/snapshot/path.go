package snapshot

import (
	"slices"
	"strings"
)

// Path is the place of a field in an object. Equal paths are ==, and each takes one word.
// The zero Path is the object itself.
type Path struct{ at *step }

type step struct {
	parent Path
	// key is a canonical FieldsV1 key: "f:name", `k:{"name":"app"}`, `v:"x"` or "i:0".
	key string
}

// PathOf returns the path through the named fields.
func PathOf(names ...string) Path {
	var path Path
	for _, name := range names {
		path = path.Field(name)
	}
	return path
}

// Child returns the path one canonical FieldsV1 key further.
func (p Path) Child(key string) Path { return Path{intern(p, key)} }

// Field returns the path of a named field under p.
func (p Path) Field(name string) Path { return p.Child("f:" + name) }

// IsRoot reports whether p is the object itself.
func (p Path) IsRoot() bool { return p == Path{} }

func (p Path) last() step {
	if p.IsRoot() {
		return step{}
	}
	return *p.at
}

// Parent returns the path one step shorter.
func (p Path) Parent() Path { return p.last().parent }

// Key returns the FieldsV1 key of the last step.
func (p Path) Key() string { return p.last().key }

// Name returns the last step's field name, or "" for a list item.
func (p Path) Name() string {
	if name, named := strings.CutPrefix(p.Key(), "f:"); named {
		return name
	}
	return ""
}

// IsItem reports whether the last step is an item of a list.
func (p Path) IsItem() bool { return !p.IsRoot() && p.Key()[0] != 'f' }

// Within reports whether p is other or lies beneath it.
func (p Path) Within(other Path) bool {
	for ; p != other; p = p.Parent() {
		if p.IsRoot() {
			return false
		}
	}
	return true
}

// Steps returns each path on the way from the object to p, ending with p.
func (p Path) Steps() []Path {
	var steps []Path
	for ; !p.IsRoot(); p = p.Parent() {
		steps = append(steps, p)
	}
	slices.Reverse(steps)
	return steps
}

// AppendText implements encoding.TextAppender.
func (p Path) AppendText(text []byte) ([]byte, error) { return append(text, p.String()...), nil }

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return p.AppendText(nil) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}
