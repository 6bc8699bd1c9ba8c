// Package jsonstream cuts a stream of JSON into objects without parsing them, so that memory
// follows the largest object and not the file, and so that one broken object costs no other.
// jsontext cannot go on after a syntax error, and BenchmarkSplit shows it a third slower.
package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// MaxDepth bounds the nesting of one value.
const MaxDepth = 200

// MaxValues bounds the values in one object, each of which can take hundreds of bytes to parse. None that etcd stores has as many.
const MaxValues = 1_000_000

// HasTooManyValues estimates their number by the marks that come before a value in JSON or YAML.
func HasTooManyValues(text []byte) bool {
	if len(text) <= MaxValues {
		return false
	}
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	return max(count(",")+count("[")+count("{"), count("\n"), count("- ")) > MaxValues
}

// deepestEnvelope allows for an array of Lists, which jq --slurp makes.
const deepestEnvelope = 2

// ErrCutOff reports a stream that ends inside a value.
var ErrCutOff = errors.New("the file is cut off: it ends inside a JSON value")

// Splitter finds the values that stand at the top of a stream, in an array at the top,
// or in an array that an object at the top holds under one of the Envelopes' names.
type Splitter struct {
	Envelopes []string
	// MaxSize bounds one value, in bytes.
	MaxSize int
	// Value receives each value, which may be invalid JSON, and the line where it begins.
	// The bytes are valid only during the call.
	Value func(value []byte, line int) error
	// Envelope, if set, receives an enveloping object without its items: once before them, with the
	// members read so far, and once after them, with all its members.
	Envelope func(object []byte, whole bool) error
	// Text, if set, receives each line at the top that begins no object or array.
	Text func(text []byte, line int) error
	// Prefix, if set, returns how many bytes at the start of such a line precede a value.
	Prefix func(text []byte) int
	// IsLog is set if records may be cut anywhere, and each line may start with a time or a node's name, or be a NUL.
	IsLog bool

	reader io.Reader
	buffer []byte
	// start is where the current value begins in buffer, and at is how far it has been read.
	start, at int
	line      int
	err       error
}

// firstBuffer is all that a stream needs unless a value is larger. A cluster is a hundred streams, most of them tiny.
type firstBuffer [256 << 10]byte

var firstBuffers = sync.Pool{New: func() any { return new(firstBuffer) }}

// Split reads r to its end. The stream's first line has the given number.
func (s *Splitter) Split(r io.Reader, firstLine int) error {
	first, _ := firstBuffers.Get().(*firstBuffer)
	defer firstBuffers.Put(first)
	s.reader = r
	s.buffer = first[:0]
	s.start = 0
	s.at = 0
	s.line = firstLine
	s.err = nil
	for {
		c, more := s.skipSpace()
		var err error
		switch {
		case !more && errors.Is(s.err, io.EOF):
			return nil
		case !more:
			return s.err
		case c == '{':
			err = s.splitValue(0)
		case c == '[':
			s.at++
			err = s.splitItems(1)
		default:
			err = s.splitText()
		}
		if err != nil {
			return err
		}
	}
}

// fill reads more, keeping the current value. It reports whether there was more.
func (s *Splitter) fill() bool {
	if s.err == nil && s.at-s.start > s.MaxSize {
		s.err = s.tooLarge()
	}
	if s.start > 0 {
		s.buffer = s.buffer[:copy(s.buffer, s.buffer[s.start:])]
		s.at, s.start = s.at-s.start, 0
	}
	for size := len(s.buffer); s.err == nil; {
		s.buffer = slices.Grow(s.buffer, max(size, 64<<10))
		var n int
		n, s.err = s.reader.Read(s.buffer[size:cap(s.buffer)])
		s.buffer = s.buffer[:size+n]
		if n > 0 {
			return true
		}
	}
	return false
}

func (s *Splitter) tooLarge() error {
	return fmt.Errorf("line %d: a record is larger than the limit of %d MiB", s.line, s.MaxSize>>20)
}

func (s *Splitter) earlyEnd() error {
	if errors.Is(s.err, io.EOF) {
		return ErrCutOff
	}
	return s.err
}

// skipSpace moves to the next value, over commas and the byte order marks of joined files too.
func (s *Splitter) skipSpace() (byte, bool) {
	for ; ; s.at++ {
		s.start = s.at
		if s.at == len(s.buffer) && !s.fill() {
			return 0, false
		}
		switch c := s.buffer[s.at]; c {
		case '\n':
			s.line++
		case ' ', '\t', '\r', ',', 0x1a:
		default:
			return c, true
		}
	}
}

func (s *Splitter) splitText() error {
	for {
		if i := bytes.IndexByte(s.buffer[s.at:], '\n'); i >= 0 {
			s.at += i
			break
		}
		s.at = len(s.buffer)
		if !s.fill() {
			if !errors.Is(s.err, io.EOF) {
				return s.err
			}
			break
		}
	}
	text := s.buffer[s.start:s.at]
	if s.Prefix != nil {
		if n := s.Prefix(text); n > 0 {
			s.at = s.start + n
			return nil
		}
	}
	if s.Text == nil {
		return fmt.Errorf("line %d: not JSON", s.line)
	}
	return s.Text(text, s.line)
}

func (s *Splitter) splitValue(nesting int) error {
	line := s.line
	enveloping, err := s.scan(0, nesting < deepestEnvelope && s.buffer[s.at] == '{')
	if err != nil {
		return err
	}
	if !enveloping {
		return s.Value(s.buffer[s.start:s.at], line)
	}
	envelope := append(bytes.Clone(s.buffer[s.start:s.at]), ']')
	if s.Envelope != nil {
		if err := s.Envelope(append(slices.Clip(envelope), '}'), false); err != nil {
			return err
		}
	}
	if err := s.splitItems(nesting + 1); err != nil {
		return err
	}
	s.start = s.at
	if _, err := s.scan(1, false); err != nil || s.Envelope == nil {
		return err
	}
	return s.Envelope(append(envelope, s.buffer[s.start:s.at]...), true)
}

func (s *Splitter) splitItems(nesting int) error {
	for {
		c, more := s.skipSpace()
		switch {
		case !more:
			return s.earlyEnd()
		case c == ']':
			s.at++
			return nil
		}
		if err := s.splitValue(nesting); err != nil {
			return err
		}
	}
}
