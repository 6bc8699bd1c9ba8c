package report

import (
	"strings"
)

// Pattern is a glob in which * is any text and ? any one character. Nothing else is special, so that
// an ARN's slashes and a field path's brackets need no escaping.
type Pattern string

// Matches reports whether the pattern matches all of the text.
func (p Pattern) Matches(text string) bool {
	pattern, runes := []rune(p), []rune(text)
	star, resume, at := -1, 0, 0
	for i := 0; i < len(runes); {
		switch {
		case at < len(pattern) && pattern[at] == '*':
			star, resume = at, i
			at++
		case at < len(pattern) && (pattern[at] == '?' || pattern[at] == runes[i]):
			at, i = at+1, i+1
		case star < 0:
			return false
		default:
			resume++
			at, i = star+1, resume
		}
	}
	return strings.Trim(string(pattern[at:]), "*") == ""
}
