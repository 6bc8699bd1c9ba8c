// Package timestamp reads RFC 3339 times, also as YAML libraries and log exporters rewrite them.
package timestamp

import (
	"errors"
	"strings"
	"time"
)

// Parse takes a space for the T, and an offset in any ISO 8601 form. A time with no zone is refused, since it could be any of a day's hours.
func Parse(text []byte) (time.Time, error) {
	var t time.Time
	if t.UnmarshalText(text) == nil {
		return t, nil
	}
	day, clock, _ := strings.Cut(strings.Replace(string(text), "T", " ", 1), " ")
	plain := day + "T" + strings.ReplaceAll(clock, " ", "")
	for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, plain); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("its time is not an RFC 3339 timestamp")
}
