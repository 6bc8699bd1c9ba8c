package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible spells out the characters that would act on a terminal, end a line or reorder text.
func Visible(text string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' < 0x7f-' ' {
		plain++
	}
	if plain == len(text) {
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

// shortened cuts a text to at most that many bytes, and says so.
func shortened(text string, limit int) string {
	const mark = "… (cut)"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// cellLimit is under a spreadsheet's 32,767 UTF-16 units, which no text has more of than it has bytes.
const cellLimit = 32_000

func cellText(text string) string { return shortened(Visible(text), cellLimit) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
