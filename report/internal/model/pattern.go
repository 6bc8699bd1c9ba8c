package model

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Pattern is a glob in which * is any text and ? any one character. Nothing else is special, so that
// an ARN's slashes and a field path's brackets need no escaping.
type Pattern string

// Matches reports whether the pattern matches all of the text.
func (p Pattern) Matches(text string) bool {
	star, resume, at := -1, 0, 0
	for i := 0; i < len(text); {
		switch {
		case at < len(p) && p[at] == '*':
			star, resume = at, i
			at++
		case at < len(p) && p[at] == '?':
			_, size := utf8.DecodeRuneInString(text[i:])
			at, i = at+1, i+size
		case at < len(p) && p[at] == text[i]:
			at, i = at+1, i+1
		case star < 0:
			return false
		default:
			_, size := utf8.DecodeRuneInString(text[resume:])
			resume += size
			at, i = star+1, resume
		}
	}
	return strings.Trim(string(p[at:]), "*") == ""
}

// MatchesAny reports whether one of the patterns matches the text.
func MatchesAny(patterns []Pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Matches(text) })
}
