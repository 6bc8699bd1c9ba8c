package redact

import (
	"regexp"
	"strings"
)

// URL returns an address without its user, password, query and fragment. It works on text, since a bad URL does not parse.
func URL(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if found && !strings.ContainsAny(scheme, "@?#:") {
		scheme += "://"
	} else {
		scheme, rest = "", address
	}
	at, query := strings.LastIndexByte(rest, '@'), strings.IndexAny(rest, "?#")
	switch {
	case query < 0:
		query = len(rest)
	case query < at:
		return scheme + "..." // A password with a ? in it looks like a query with an @ in it.
	}
	return scheme + rest[at+1:query]
}

var anyURL = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*:/{1,2}[^\s"']*[@?#][^\s"']*`)

// URLs applies URL to every address in a message.
func URLs(message string) string {
	return anyURL.ReplaceAllStringFunc(message, func(address string) string {
		if !strings.Contains(address, "://") {
			address = strings.Replace(address, ":/", "://", 1) // It was cleaned as a path.
		}
		return URL(address)
	})
}
