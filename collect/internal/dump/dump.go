// Package dump reads what kubectl printed, as people save it.
package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamljson"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	// mostMalformed is where a file stops being a dump with some bad entries.
	mostMalformed = 1000
	howToDump     = "save it with `kubectl get KINDS -A -o json --show-managed-fields`"
)

// piece is the text of one object.
type piece struct {
	text   []byte
	line   int
	listed snapshot.Type
	// fromYAML, if set, converts the text.
	fromYAML func(text []byte) ([]byte, error)
	// unterminated marks the end of a file that has no final newline.
	unterminated bool
	// mayHideObjects marks a line that stands for objects which are missing.
	mayHideObjects bool
}

type reader struct {
	name    string
	ordinal int
	into    *decode.Builder

	workers *workers
	// lists counts the List wrappers, which tell an empty answer from an empty file.
	lists int

	mu               sync.Mutex
	objects, tracked int
	malformed        int
	// missed are the pieces that could not be read. damaged is set if one of them may have been an object.
	missed  []snapshot.Unread
	damaged bool
	// first is the earliest malformed piece, and fatal the earliest reason to refuse the file.
	first, fatal lineError
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) keepEarliest(line int, err error) {
	if e.err == nil || line < e.line {
		*e = lineError{line, err}
	}
}

// Errors for a file that is sound, and of no use as a dump.
var (
	ErrNoObjects       = errors.New("no Kubernetes object could be read")
	ErrNoManagedFields = errors.New("no object in it has managedFields, which kubectl hides by default; " + howToDump)
)

// Read adds a dump's objects to the builder. Of equal copies of an object, the file with the higher ordinal wins.
func Read(text *bufio.Reader, name string, ordinal int, newDecoder func() *decode.Decoder, into *decode.Builder) error {
	r := &reader{name: name, ordinal: ordinal, into: into}
	r.workers = startWorkers(newDecoder, r.decodePiece)
	err := r.split(text)
	r.workers.finish()
	switch {
	case r.fatal.err != nil:
		return fmt.Errorf("line %d: %w", r.fatal.line, r.fatal.err)
	case err != nil:
		return err
	case r.objects == 0 && r.damaged:
		return fmt.Errorf("%s: line %d: %w", ErrNoObjects.Error(), r.first.line, r.first.err)
	case r.objects == 0 && r.malformed > 0:
		return fmt.Errorf("%w: line %d: %w", ErrNoObjects, r.first.line, r.first.err)
	case r.objects == 0 && r.lists == 0:
		return errors.New("it is empty; " + howToDump)
	}
	for _, unread := range r.missed {
		into.Miss(unread)
	}
	if r.objects > 0 && r.tracked == 0 {
		return ErrNoManagedFields
	}
	return nil
}

var manifestKey = regexp.MustCompile(`(?m)(^[ -]*|[{,]\s*)"?(apiVersion|items)"?\s*:`)

// MayBeOne tells by its start whether a file of a support bundle is worth reading.
func MayBeOne(text *bufio.Reader) bool {
	start, _ := text.Peek(4096) // A read error comes again when the file is read.
	return manifestKey.Match(start) || bytes.Contains(start, []byte(`"metadata":`))
}

// unquotedKey tells YAML in flow style from JSON.
var unquotedKey = regexp.MustCompile(`^\s*{\s*\w+\s*:`)

// split skips what precedes the first object, and goes on in that object's syntax.
func (r *reader) split(text *bufio.Reader) error {
	for line := 1; ; line++ {
		ahead, err := text.Peek(4096)
		first, _, complete := bytes.Cut(ahead, []byte("\n"))
		trimmed := bytes.TrimSpace(first)
		if len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') && !unquotedKey.Match(ahead) {
			return r.splitJSON(text, line)
		}
		if len(trimmed) > 0 && trimmed[0] != '#' {
			if skip, err := r.remark(first, line); err != nil {
				return err
			} else if !skip {
				return r.splitYAML(text, line)
			}
		}
		if !complete && err != nil {
			return ignoreEOF(err)
		}
		for more := true; more; {
			if _, more, err = text.ReadLine(); err != nil {
				return ignoreEOF(err)
			}
		}
	}
}

func (r *reader) stopped() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fatal.err
}

func (r *reader) emit(p piece) error {
	if r.workers.add(p) {
		return r.stopped()
	}
	return nil
}

func (r *reader) decodePiece(decoder *decode.Decoder, p piece) {
	var item decode.Item
	var err error
	text := p.text
	if p.fromYAML != nil {
		text, err = p.fromYAML(text)
		if text == nil && err == nil {
			return
		}
	}
	if err == nil {
		item, err = decoder.Decode(text, p.listed)
	}
	if err != nil {
		if !errors.Is(err, decode.ErrEmptyList) {
			r.reject(p, item.Object, err)
		}
		return
	}
	r.into.Add(item, int64(r.ordinal)<<40|int64(p.line))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects++
	if len(item.Object.Entries) > 0 || len(item.Problems) > 0 || item.Release != nil {
		r.tracked++
	}
}

// objectKey tells a damaged object from other text.
var objectKey = regexp.MustCompile(`apiVersion|metadata`)

func (r *reader) reject(p piece, object *snapshot.Object, err error) {
	unread := decode.Malformed(object, fmt.Sprintf("%s, line %d", r.name, p.line), err.Error())
	unread.Anything = object == nil && !errors.Is(err, decode.ErrNoObject) && (p.mayHideObjects || objectKey.Match(p.text))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.missed, r.damaged = append(r.missed, unread), r.damaged || unread.Anything || object != nil
	r.first.keepEarliest(p.line, err)
	r.malformed++
	switch {
	case errors.Is(err, yamljson.ErrLimit):
		r.fatal.keepEarliest(p.line, err)
	case p.unterminated && p.line > 1:
		r.fatal.keepEarliest(p.line, errors.New("the file is cut off: it ends inside a YAML document"))
	case r.malformed > mostMalformed:
		r.fatal.keepEarliest(r.first.line, fmt.Errorf("%w, and over %d more entries cannot be read; %s", r.first.err, mostMalformed, howToDump))
	}
}
