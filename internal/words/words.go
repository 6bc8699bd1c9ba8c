// Package words holds the small pieces of English and shell that findings are made of.
package words

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// List reads "a", "a and b" or "a, b, and c".
func List(items []string) string {
	switch last := len(items) - 1; last {
	case -1:
		return ""
	case 0:
		return items[0]
	case 1:
		return items[0] + " and " + items[1]
	default:
		return strings.Join(items[:last], ", ") + ", and " + items[last]
	}
}

// Some is List, cut short after the first few.
func Some(items []string, few int) string {
	listed := Listed(items, few)
	if more := len(items) - len(listed); more > 0 {
		return List(append(listed, strconv.Itoa(more)+" more"))
	}
	return List(items)
}

// Listed returns the items that Some names.
func Listed(items []string, few int) []string {
	if len(items) <= few+1 {
		return items
	}
	return items[:few:few]
}

// Count reads "1 field" or "2 fields".
func Count(n int, noun string) string { return CountOf(n, noun, noun+"s") }

// CountOf is Count for a noun with another plural.
func CountOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Duration reads "30m" or "1h30m", and is empty for zero.
func Duration(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// ParseAge reads a duration, which may also be given in days.
func ParseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		age = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, errors.New("it must be a time such as 36h or 90d")
	}
	return age, nil
}

// Time reads "2026-12-25 10:31 UTC".
func Time(t time.Time) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// Clip keeps a name from a cluster from swamping the sentence that it stands in.
func Clip(name string) string {
	const longest = 256
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%.*s…", longest, name)
}

// Command joins words into a line that a POSIX shell splits into the same words.
func Command(words ...string) string {
	var line strings.Builder
	size := len(words)
	for _, word := range words {
		size += len(word)
	}
	line.Grow(size)
	for i, word := range words {
		if i > 0 {
			line.WriteByte(' ')
		}
		switch {
		case word != "" && word[0] != '=' && isPlain(word):
			line.WriteString(word)
		case strings.IndexFunc(word, func(r rune) bool { return !unicode.IsPrint(r) }) < 0:
			line.WriteString("'" + strings.ReplaceAll(word, "'", `'\''`) + "'")
		default:
			writeEscaped(&line, word)
		}
	}
	return line.String()
}

// isPlain reports whether a shell takes the word as it is.
func isPlain(word string) bool {
	for i := range len(word) {
		if c := word[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '+' || c > ':') && c != '_' && c != '=' {
			return false
		}
	}
	return true
}

// writeEscaped uses $'...', since a control character would not survive being printed and pasted.
func writeEscaped(line *strings.Builder, word string) {
	line.WriteString("$'")
	for i := range len(word) {
		if c := word[i]; c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(line, `\%03o`, c)
		} else {
			line.WriteByte(c)
		}
	}
	line.WriteByte('\'')
}
