package auditlog

import (
	"bytes"
	"errors"
	"io"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/text/transform"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// file is what one file showed of time.
type file struct {
	path string
	// first and last bound its events, and previous is the time of the one that was read last.
	first, last, previous time.Time
	gaps                  []snapshot.LogGap
	// isBackward is set if its newest event comes first, as in an answer to a query.
	isBackward bool
}

// Read streams one file. With an error, the events before it are kept, and the caller says with Miss whether the rest is a gap.
func (m *Matcher) Read(name string, text io.Reader) error {
	f := &file{path: name}
	unreadable, err := read(text, func(e event) {
		f.see(e.done.UTC())
		m.use(e)
	}, func() { f.lose(name + ": a part of it is NUL bytes") })
	if !errors.Is(err, ErrNoEvents) {
		m.files, m.unreadable = append(m.files, f), m.unreadable+unreadable
	}
	return err
}

// Miss records that a file could not be read, or not to its end.
func (m *Matcher) Miss(name, reason string) {
	if n := len(m.files); n == 0 || m.files[n-1].path != name {
		m.files = append(m.files, &file{path: name})
	}
	m.files[len(m.files)-1].lose(reason)
}

// lose begins a gap, unless one is open. The file's next event ends it.
func (f *file) lose(reason string) {
	if n := len(f.gaps); n == 0 || !f.gaps[n-1].To.IsZero() {
		f.gaps = append(f.gaps, snapshot.LogGap{From: f.previous, Reason: reason})
	}
}

func (f *file) see(at time.Time) {
	if n := len(f.gaps); n > 0 && f.gaps[n-1].To.IsZero() {
		gap := &f.gaps[n-1]
		gap.From, gap.To = earlier(gap.From, at), later(gap.From, at)
	}
	if f.first.IsZero() {
		f.first = at
	}
	f.isBackward = at.Before(f.first) && at.Before(f.last.Add(-time.Minute))
	f.first, f.last, f.previous = earlier(f.first, at), later(f.last, at), at
}

// gapsIn returns the files' gaps. One at a file's start or end reaches to the neighbouring file.
func gapsIn(files []*file) (gaps []snapshot.LogGap) {
	for _, f := range files {
		if len(f.gaps) == 0 {
			continue
		}
		before, after := f.neighbours(files)
		for _, gap := range f.gaps {
			switch {
			case gap.From.IsZero():
				gap.From = before
			case gap.To.IsZero() && f.isBackward:
				gap.From, gap.To = before, gap.From
			case gap.To.IsZero():
				gap.To = after
			}
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// neighbours returns when the file before this one in its folder ends, and when the one after it begins.
// Both are zero where files overlap: several servers write there, and one's files say nothing of another's.
func (f *file) neighbours(files []*file) (before, after time.Time) {
	folderOf := func(f *file) string { return path.Dir(filepath.ToSlash(f.path)) }
	folder := folderOf(f)
	for _, other := range files {
		switch {
		case other == f || f.first.IsZero() || other.first.IsZero() || folderOf(other) != folder:
		case !other.last.After(f.first):
			before = later(before, other.last)
		case other.first.Before(f.last):
			return time.Time{}, time.Time{}
		case after.IsZero() || other.first.Before(after):
			after = other.first
		}
	}
	return before, after
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// nulRuns turns each run of NULs, which a crash or logrotate's copytruncate leaves, into a line of one NUL. A run can take gigabytes.
type nulRuns struct{ inRun bool }

const nulLine = "\n\x00\n"

func (n *nulRuns) Reset() { n.inRun = false }

func (n *nulRuns) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		switch {
		case len(dst)-written < len(nulLine):
			return written, read, transform.ErrShortDst
		case rest[0] != 0:
			text, _, _ := bytes.Cut(rest, []byte{0})
			copied := copy(dst[written:], text)
			written, read, n.inRun = written+copied, read+copied, false
		case n.inRun:
			read += len(rest) - len(bytes.TrimLeft(rest, "\x00"))
		default:
			written, n.inRun = written+copy(dst[written:], nulLine), true
		}
	}
	return written, read, nil
}
