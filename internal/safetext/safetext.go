// Package safetext keeps text from a cluster from acting on whatever shows it.
package safetext

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible spells out the characters that would act on a terminal, end a line or reorder text.
func Visible(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsGraphic(r):
			safe.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

// isPrintableASCII tests eight bytes at once. One outside ' ' to '~' has its high bit set, or gets it from one of the two sums.
func isPrintableASCII(text string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		if word := binary.LittleEndian.Uint64([]byte(text[:8])); (word|(word-' '*ones)|(word+ones))&highs != 0 {
			return false
		}
	}
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Shortened cuts a text to at most that many bytes, and says so.
func Shortened(text string, limit int) string {
	const mark = "… (cut)"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// TicketLimit leaves room in a Jira field of 32,767 characters for what conversion from Markdown adds.
const TicketLimit = 28_000

// CellLimit is under a spreadsheet's 32,767 UTF-16 units, which no text has more of than it has bytes.
const CellLimit = 32_000

// Cell makes a text fit for a cell of a spreadsheet.
func Cell(text string) string { return Shortened(Visible(text), CellLimit) }

// NoFormula puts an apostrophe wherever a spreadsheet would begin a formula in a CSV cell: at its start,
// and after a semicolon, which starts a new cell in many locales.
func NoFormula(text string) string {
	rest, more := text, true
	for more && !startsFormula(rest) {
		_, rest, more = strings.Cut(rest, ";")
	}
	if !more {
		return text
	}
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if startsFormula(part) {
			parts[i] = "'" + part
		}
	}
	return Shortened(strings.Join(parts, ";"), CellLimit)
}

func startsFormula(text string) bool {
	for text != "" && (text[0] == ' ' || text[0] == '"') {
		text = text[1:]
	}
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return true
	}
	return false
}
