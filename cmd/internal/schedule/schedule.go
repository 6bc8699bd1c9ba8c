// Package schedule runs a job on a cron schedule, one run at a time.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is when to run.
type Schedule struct {
	times cron.Schedule
	zone  *time.Location
}

// Parse reads five cron fields, or a descriptor such as @daily, in the named zone. A CRON_TZ= prefix overrides the zone.
func Parse(spec, zoneName string, now time.Time) (*Schedule, error) {
	fields := strings.Fields(spec)
	// The library panics on a zone with nothing after it, so it never sees one.
	if len(fields) > 0 && (strings.HasPrefix(fields[0], "TZ=") || strings.HasPrefix(fields[0], "CRON_TZ=")) {
		_, zoneName, _ = strings.Cut(fields[0], "=")
		fields = fields[1:]
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin", zoneName)
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	times, err := parseFields(fields)
	if err != nil {
		return nil, fmt.Errorf("the schedule %q is malformed: %w; write five fields, as in \"0 2 * * *\"", spec, err)
	}
	s := &Schedule{times, zone}
	if s.next(now).IsZero() {
		return nil, fmt.Errorf("the schedule %q never fires", spec)
	}
	return s, nil
}

func parseFields(fields []string) (cron.Schedule, error) {
	if len(fields) > 0 && strings.Contains(fields[0], "=") {
		return nil, errors.New("it has two time zones")
	}
	if len(fields) == 2 && fields[0] == "@every" {
		if every, err := time.ParseDuration(fields[1]); err == nil && every <= 0 {
			return nil, errors.New("the interval is not positive")
		}
	}
	return cron.ParseStandard(strings.Join(fields, " "))
}

var toSeven = regexp.MustCompile(`^([0-6])-7$`)

// sundayAsZero allows crontab's other number for Sunday, which the library refuses.
func sundayAsZero(days string) string {
	parts := strings.Split(days, ",")
	for i, part := range parts {
		parts[i] = toSeven.ReplaceAllString(part, "$1-6,0")
		if part == "7" {
			parts[i] = "0"
		}
	}
	return strings.Join(parts, ",")
}

func (s *Schedule) next(after time.Time) time.Time { return s.times.Next(after.In(s.zone)) }

// Loop runs the job at each time until ctx ends. Times that pass during a run are skipped, and a run that fails or panics ends nothing.
func (s *Schedule) Loop(ctx context.Context, log *slog.Logger, job func(context.Context) error) {
	for ctx.Err() == nil {
		next := s.next(time.Now())
		log.Info("waiting for the next run", "at", next.Format(time.RFC3339))
		// Short sleeps keep to the wall clock across a suspended machine.
		for ctx.Err() == nil && (next.IsZero() || time.Now().Before(next.Round(0))) {
			select {
			case <-ctx.Done():
			case <-time.After(min(time.Until(next).Abs(), time.Minute)):
			}
		}
		if ctx.Err() != nil {
			break
		}
		if err := guarded(ctx, job); err != nil && ctx.Err() == nil {
			log.Error("the run failed", "error", err.Error())
		}
	}
	log.Info("stopped")
}

func guarded(ctx context.Context, job func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return job(ctx)
}
