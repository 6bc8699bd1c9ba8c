package jsonstream

import (
	"bytes"
	"fmt"
)

// stops marks the bytes that scan must look at: outside a string, and inside one.
var stopsOutside, stopsInside = byteSet("\"{}[],\n"), byteSet("\"\\\n")

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// scan moves to the end of the value that is open at the given depth. With mayEnvelop it stops
// instead just inside an envelope's array, and reports so.
func (s *Splitter) scan(depth int, mayEnvelop bool) (enveloping bool, err error) {
	firstLine, quoted := s.line, false
	for {
		stops := &stopsOutside
		if quoted {
			stops = &stopsInside
		}
		buffer, at := s.buffer, s.at
		for at < len(buffer) && !stops[buffer[at]] {
			at++
		}
		// One byte of lookahead serves escapes and line ends.
		if s.at = at; at+1 >= len(buffer) && s.fill() {
			continue
		}
		if s.at == len(s.buffer) {
			return false, s.earlyEnd()
		}
		c := s.buffer[s.at]
		if depth == 0 && !quoted && s.at > s.start && c != '"' {
			return false, nil // The end of a bare item, such as null.
		}
		s.at++
		switch c {
		case '"':
			quoted = !quoted
		case '\\':
			if s.at < len(s.buffer) && s.buffer[s.at] != '\n' {
				s.at++
			}
		case '\n':
			if s.line++; s.line == firstLine+1 && s.breaksOff(quoted) {
				return false, nil
			}
			quoted = false // No string spans lines, so a lost quote spoils one value and no more.
		case '{', '[':
			if depth++; depth > MaxDepth {
				return false, fmt.Errorf("line %d: nested deeper than the limit of %d levels", s.line, MaxDepth)
			}
			if mayEnvelop && depth == 2 && c == '[' && s.atEnvelope() {
				return true, nil
			}
		case '}', ']':
			if depth--; depth > 0 {
				continue
			}
			if s.at-s.start > s.MaxSize {
				return false, s.tooLarge()
			}
			return false, nil
		}
	}
}

// breaksOff reports whether a value's first line ended unfinished and the next line starts afresh,
// as happens to a damaged record in a file with one record a line.
func (s *Splitter) breaksOff(quoted bool) bool {
	if s.at == len(s.buffer) || s.buffer[s.at] != '{' || s.buffer[s.start] != '{' {
		return false
	}
	return quoted || !bytes.HasSuffix(bytes.TrimSpace(s.buffer[s.start:s.at]), []byte("["))
}

func (s *Splitter) atEnvelope() bool {
	name := bytes.TrimRight(s.buffer[s.start:s.at-1], " \t\r\n:")
	for _, envelope := range s.Envelopes {
		if bytes.HasSuffix(name, []byte(`"`+envelope+`"`)) {
			return true
		}
	}
	return false
}
