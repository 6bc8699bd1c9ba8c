package render

import (
	"encoding/binary"
	"strings"
	"time"
	"unicode/utf8"
)

// These repeat a byte, or its high bit, through a word, so that eight bytes are tested at once.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// survey reports whether the text is all printable ASCII, and whether it holds a separator or a quote.
func survey(text string) (printable, special bool) {
	var odd, found uint64
	has := func(word, c uint64) uint64 { return (word ^ c*ones) - ones }
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		// A term sets a high bit if the byte is past ASCII, a control or DEL; and in ASCII, if it is the one sought.
		odd |= word | (word - ' '*ones) | (word + ones)
		found |= has(word, ',') | has(word, ';') | has(word, '"')
	}
	printable, special = odd&highs == 0, found&highs != 0
	for i := range len(text) {
		c := text[i]
		printable = printable && c-' ' < 0x7f-' '
		special = special || c == ',' || c == ';' || c == '"'
	}
	return printable, special
}

// appendCell adds a cell and the comma after it.
func appendCell(line []byte, text string) []byte {
	printable, special := survey(text)
	if !printable || len(text) > cellLimit {
		text = cellText(text)
		special = strings.ContainsAny(text, `,;"`)
	}
	if special || startsFormula(text) {
		text = inert(text)
	}
	if !special {
		return append(append(line, text...), ',')
	}
	line = append(line, '"')
	for quote := strings.IndexByte(text, '"'); quote >= 0; quote = strings.IndexByte(text, '"') {
		line, text = append(append(line, text[:quote+1]...), '"'), text[quote+1:]
	}
	return append(append(line, text...), `",`...)
}

func appendDate(line []byte, t time.Time) []byte {
	if t.IsZero() {
		return line
	}
	return t.UTC().AppendFormat(line, time.RFC3339)
}

// inert puts an apostrophe wherever a spreadsheet would begin a formula: at the start of the cell,
// and after a semicolon, which starts a new cell in many locales.
func inert(text string) string {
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
	return shortened(strings.Join(parts, ";"), cellLimit)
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
