package helmrelease

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
)

// MaxSize bounds one release, unpacked. It holds the whole chart.
const MaxSize = 64 << 20

// Content is what is used of a release. Its chart and its values are skipped.
type Content struct {
	Manifest  string `json:"manifest"`
	Namespace string `json:"namespace"`
	Hooks     []struct {
		Kind     string `json:"kind"`
		Manifest string `json:"manifest"`
	} `json:"hooks"`
	Info struct {
		Description string `json:"description"`
	} `json:"info"`
}

var (
	errDamaged  = errors.New("its Secret is damaged")
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
)

// Reader keeps its buffers from one release to the next. One goroutine uses it.
type Reader struct {
	gzip gzip.Reader
	text bytes.Buffer
}

// Open unpacks a release. Its errors quote nothing.
func (r *Reader) Open(s *Stored) (c Content, err error) {
	text := s.packed
	if bytes.HasPrefix(text, []byte{0x1f, 0x8b}) {
		r.text.Reset()
		if err = r.gzip.Reset(bytes.NewReader(text)); err == nil {
			_, err = r.text.ReadFrom(io.LimitReader(&r.gzip, MaxSize+1))
		}
		text = r.text.Bytes()
	}
	switch {
	case len(text) > MaxSize:
		return c, errTooLarge
	case err != nil || json.Unmarshal(text, &c, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil || c.Namespace == "":
		return c, errDamaged
	}
	return c, nil
}

// Documents splits the manifest at each line that starts with three dashes.
func (c Content) Documents() iter.Seq[string] {
	manifest := c.Manifest
	return func(yield func(string) bool) {
		start := 0
		for at := 0; ; at += len("---") {
			i := strings.Index(manifest[at:], "---")
			if i < 0 {
				break
			}
			at += i
			if at == 0 || manifest[at-1] == '\n' {
				if !yield(manifest[start:at]) {
					return
				}
				start = at + len("---")
			}
		}
		yield(strings.TrimSuffix(manifest[start:], "\n") + "\n")
	}
}
