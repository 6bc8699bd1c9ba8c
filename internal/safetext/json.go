package safetext

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// SchemaVersion is that of every JSON document that fluxaudit prints.
const SchemaVersion = 1

// WriteJSON keeps every text exactly, and escapes what would act on a terminal.
func WriteJSON[T any](out io.Writer, document T) error {
	return json.MarshalEncode(jsontext.NewEncoder(terminalSafe{out}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true)), &document)
}

// terminalSafe escapes the characters that JSON allows as they are but that act on a terminal or reorder text.
// The encoder writes whole tokens, so no character is split between calls.
type terminalSafe struct{ io.Writer }

func actsOnTerminal(r rune) bool {
	return unicode.IsControl(r) && r > ' ' || unicode.Is(unicode.Bidi_Control, r)
}

func (w terminalSafe) Write(text []byte) (int, error) {
	// Nearly all text has neither of the bytes that those characters begin with.
	if bytes.IndexByte(text, 0xc2) < 0 && bytes.IndexByte(text, 0xe2) < 0 {
		return w.Writer.Write(text)
	}
	safe := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if actsOnTerminal(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := w.Writer.Write(safe)
	return len(text), err
}
