package timestamp

import (
	"testing"
	"time"
)

func TestEachSpellingGivesTheSameMoment(t *testing.T) {
	want := time.Date(2026, 12, 25, 10, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-12-25T10:00:00Z", "2026-12-25T10:00:00.000Z", "2026-12-25 10:00:00+00:00", "2026-12-25T10:00:00+0000",
		"2026-12-25 11:00:00.000000000 +01:00", "2026-12-25 05:00:00-05",
	} {
		if got, err := Parse([]byte(text)); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestWhatNamesNoOneMomentIsRefused(t *testing.T) {
	for _, text := range []string{"", "2026-12-25", "2026-12-25T10:00:00", "12/25/2026 10:00:00Z"} {
		if got, err := Parse([]byte(text)); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
