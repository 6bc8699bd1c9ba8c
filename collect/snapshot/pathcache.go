package snapshot

import (
	"hash/maphash"
	"sync/atomic"
)

// pathText is a path with its text.
type pathText struct {
	path Path
	text string
}

// recentPaths remembers by their hash the paths that were last printed or parsed. A fleet's findings name the same few,
// and the key of a list item takes a JSON parser either way.
type recentPaths [1024]atomic.Pointer[pathText]

var printed, parsed recentPaths

func (r *recentPaths) at(hash uint64) *atomic.Pointer[pathText] { return &r[hash%uint64(len(r))] }

// String prints the path as ParsePath reads it: spec.containers[name=app].image,
// data["tls.mode"], metadata.finalizers[="x"] or spec.args[0].
func (p Path) String() string {
	slot := printed.at(maphash.Comparable(stepSeed, p))
	if known := slot.Load(); known != nil && known.path == p {
		return known.text
	}
	text := string(p.appendTo(make([]byte, 0, 128)))
	slot.Store(&pathText{p, text})
	return text
}

// AppendText implements encoding.TextAppender.
func (p Path) AppendText(text []byte) ([]byte, error) { return append(text, p.String()...), nil }

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return p.AppendText(nil) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	slot := parsed.at(maphash.Bytes(stepSeed, text))
	if known := slot.Load(); known != nil && known.text == string(text) {
		*p = known.path
		return nil
	}
	*p, err = ParsePath(string(text))
	if err == nil {
		slot.Store(&pathText{*p, string(text)})
	}
	return err
}
