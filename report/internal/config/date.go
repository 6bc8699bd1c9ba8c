package config

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	momentLayouts = []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 Z0700",
		"2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04",
	}
	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	}
	// eitherWay are written day first in some places and month first in others.
	eitherWay = [][2]string{{"2/1/2006", "1/2/2006"}, {"2-1-2006", "1-2-2006"}}
	ordinal   = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)
)

// parseExpiry returns the last moment that a waiver holds. A day holds to its end, and a time with no zone is UTC.
func parseExpiry(typed string) (time.Time, error) {
	plain := strings.Join(strings.Fields(strings.ReplaceAll(ordinal.ReplaceAllString(typed, "$1"), ",", " ")), " ")
	plain = strings.TrimSuffix(strings.ToUpper(plain), " UTC")
	for _, layout := range momentLayouts {
		if moment, err := time.Parse(layout, plain); err == nil {
			return moment.UTC(), nil
		}
	}
	endOf := func(day time.Time) time.Time { return day.Add(24*time.Hour - time.Second) }
	for _, layout := range dayLayouts {
		if day, err := time.Parse(layout, plain); err == nil {
			return endOf(day), nil
		}
	}
	for _, layouts := range eitherWay {
		dayFirst, dayErr := time.Parse(layouts[0], plain)
		monthFirst, monthErr := time.Parse(layouts[1], plain)
		switch {
		case dayErr == nil && monthErr == nil && !dayFirst.Equal(monthFirst):
			return time.Time{}, fmt.Errorf("%q could be %s or %s; write it as one of those", typed, dayFirst.Format(time.DateOnly),
				monthFirst.Format(time.DateOnly))
		case dayErr == nil:
			return endOf(dayFirst), nil
		case monthErr == nil:
			return endOf(monthFirst), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.100q is not a date; write it as 2027-03-31", typed)
}
