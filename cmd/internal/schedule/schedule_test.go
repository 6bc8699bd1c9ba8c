package schedule

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"
)

var friday = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func TestSchedulesFireInTheirZone(t *testing.T) {
	for spec, want := range map[string]string{
		"0 2 * * *": "2026-12-26T01:00:00Z", "CRON_TZ=UTC 0 2 * * *": "2026-12-26T02:00:00Z", "0 2 * * 7": "2026-12-27T01:00:00Z",
		"0 2 * * 6-7": "2026-12-26T01:00:00Z", "@daily": "2026-12-25T23:00:00Z",
	} {
		if s, err := Parse(spec, "Europe/Berlin", friday); err != nil || s.next(friday).UTC().Format(time.RFC3339) != want {
			t.Errorf("%q gave %v, want %s", spec, err, want)
		}
	}
}

func TestSchedulesThatCannotWorkAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		"": "malformed", "TZ=UTC": "malformed", "TZ=UTC TZ=UTC": "malformed", "nightly": "malformed", "61 * * * *": "malformed",
		"@every 0s":  "malformed",
		"0 0 30 2 *": "never fires", "TZ=Mars/Olympus 0 2 * * *": "not a time zone",
	} {
		if _, err := Parse(spec, "UTC", friday); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", spec, err, want)
		}
	}
}

func TestRunsNeverOverlapAndAPanicEndsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := Parse("0 * * * *", "UTC", friday)
		ctx, stop := context.WithCancel(t.Context())
		var hours []int
		s.Loop(ctx, slog.New(slog.DiscardHandler), func(context.Context) error {
			hours = append(hours, time.Now().UTC().Hour())
			if len(hours) == 3 {
				stop()
			}
			time.Sleep(90 * time.Minute)
			panic("a fault")
		})
		if !slices.Equal(hours, []int{1, 3, 5}) {
			t.Errorf("it ran at %v", hours)
		}
	})
}
