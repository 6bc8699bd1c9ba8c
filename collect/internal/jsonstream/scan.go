package jsonstream

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode"
)

// structural marks the bytes that matter outside a string.
var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true, '\n': true}

// These repeat a byte, or its high bit, through a word, so that eight bytes are tested at once.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// specials sets the high bit of the word's first quote, backslash or line end, and of none before it.
// A byte that equals the one sought becomes zero, and subtracting one then borrows into its high bit.
func specials(word uint64) uint64 {
	return (((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones) | ((word ^ '\n'*ones) - ones)) &^ word & highs
}

// nextInString returns where the next quote, backslash or line end is, or len(text).
func nextInString(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := specials(binary.LittleEndian.Uint64(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] != '\n' {
		at++
	}
	return at
}

// PlainString returns the content of the string that text begins with, if that is ASCII with no escape.
// It may also decline a string at the very end of the text.
func PlainString(text []byte) ([]byte, bool) {
	for at := 1; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		if found := specials(word) | word&highs; found != 0 {
			end := at + bits.TrailingZeros64(found)/8
			return text[1:end], text[end] == '"'
		}
	}
	return nil, false
}

// SkipIndent moves over spaces, four at a time as kubectl writes them. It may leave a few.
func SkipIndent(text []byte, at int) int {
	for at+4 <= len(text) && string(text[at:at+4]) == "    " {
		at += 4
	}
	return at
}

// Skip returns where the value that begins at text[at] ends, or -1 if it does not. It checks only that quotes and brackets pair up.
func Skip(text []byte, at int) int {
	for depth := 0; at < len(text); {
		c := text[at]
		at++
		switch {
		case c == '"':
			at = endOfString(text, at)
		case c|0x20 == '{':
			depth++
		case c|0x20 == '}':
			depth--
		case depth > 0:
			if c == '\n' {
				at = SkipIndent(text, at)
			}
			continue
		default:
			for at < len(text) && !structural[text[at]] && text[at] > ' ' {
				at++
			}
		}
		if depth < 0 || at < 0 {
			return -1
		} else if depth == 0 {
			return at
		}
	}
	return -1
}

// endOfString returns where the string whose content begins at text[at] ends, or -1 if it does not on that line.
func endOfString(text []byte, at int) int {
	for at = nextInString(text, at); at+1 < len(text) && text[at] == '\\'; {
		at = nextInString(text, at+2)
	}
	if at == len(text) || text[at] != '"' {
		return -1
	}
	return at + 1
}

// skipPlain moves over the text and whole strings that change nothing for scan, which is most of the input.
func skipPlain(text []byte, at int) int {
	for at < len(text) {
		switch c := text[at]; {
		case c == '"':
			end := nextInString(text, at+1)
			if end == len(text) || text[end] != '"' {
				return at
			}
			at = end + 1
		case structural[c] && c != ',':
			return at
		default:
			at++
		}
	}
	return at
}

// next moves to the next byte that matters, and reports whether there is one. One byte of lookahead serves escapes and line ends.
func (s *Splitter) next(quoted bool, depth int) bool {
	for {
		switch {
		case quoted:
			s.at = nextInString(s.buffer, s.at)
		case depth > 0:
			s.at = skipPlain(s.buffer, s.at)
		default:
			for s.at < len(s.buffer) && !structural[s.buffer[s.at]] {
				s.at++
			}
		}
		if s.at+1 < len(s.buffer) || !s.fill() {
			return s.at < len(s.buffer)
		}
	}
}

// scan moves to the end of the value that is open at the given depth. With mayEnvelop it stops
// instead just inside an envelope's array, and reports so.
func (s *Splitter) scan(depth int, mayEnvelop bool) (enveloping bool, err error) {
	firstLine, quoted := s.line, false
	for s.next(quoted, depth) {
		c := s.buffer[s.at]
		if depth == 0 && !quoted && s.at > s.start && c != '"' {
			return false, nil // The end of a bare item, such as null.
		}
		s.at++
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\' && s.at < len(s.buffer) && s.buffer[s.at] != '\n':
			s.at++
		case c == '\n':
			s.line++
			if s.line == firstLine+1 && s.breaksOff(quoted) {
				return false, nil
			}
			s.at = SkipIndent(s.buffer, s.at)
			quoted = false // No string spans lines, so a lost quote spoils one value and no more.
		case c|0x20 == '{' && depth == MaxDepth:
			return false, fmt.Errorf("line %d: nested deeper than the limit of %d levels", s.line, MaxDepth)
		case c == '[' && mayEnvelop && depth == 1 && s.atEnvelope():
			return true, nil
		case c|0x20 == '{':
			depth++
		case c|0x20 == '}' && depth > 1:
			depth--
		case c|0x20 == '}' && s.at-s.start > s.MaxSize:
			return false, s.tooLarge()
		case c|0x20 == '}':
			return false, nil
		}
	}
	return false, s.earlyEnd()
}

// breaksOff reports whether a value's first line ended unfinished and the next line starts afresh,
// as happens to a damaged record in a file with one record a line.
func (s *Splitter) breaksOff(quoted bool) bool {
	if s.at == len(s.buffer) || s.buffer[s.start] != '{' {
		return false
	}
	if next := s.buffer[s.at]; s.IsLog {
		return next == '{' || next == 0 || unicode.IsLetter(rune(next)) || unicode.IsDigit(rune(next))
	} else if next != '{' {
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
