// Package state holds what goes from run to run: the baseline, the history, the register's ledger, and what people have been told.
// It decides what each run takes over from the earlier ones. The archive only stores the files.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/report"
)

// retryWindow is how soon after an unfinished run another is taken for its retry. After that, its report has had its time in latest.
const retryWindow = 6 * time.Hour

// State is what the runs in an archive hand to the next.
type State struct {
	archive.Lineage
	Past
	Ledger *report.Ledger
	// Damaged says what is wrong with the runs that had to be read, unless an earlier run has told of it.
	Damaged []archive.Damage

	// lost are the runs that may have had rows which the ledger lacks.
	lost []loss
}

// Load reads the state, of which the ledger keeps an ended row for that long. Each part comes from the newest runs that have it sound.
// A run that cannot be fetched is an error, since going on would lose its part. keys, which may be nil, check the runs' signatures.
func Load(ctx context.Context, files archive.Archive, now time.Time, keepRows time.Duration, keys *archive.Keys) (s *State, err error) {
	err = files.Steadily(ctx, now, func(runs archive.Runs) (bool, error) {
		s, err = load(ctx, &archive.Reader{Archive: files}, runs, now, keepRows)
		if err == nil && keys != nil {
			s.SignedSince, err = files.SignedSince(ctx, slices.DeleteFunc(slices.Clone(runs), s.tookNothingFrom), keys)
		}
		return err == nil && len(runs) > 0 && len(s.Damaged) == 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("the last run cannot be fetched, so nothing was changed: %w", err)
	}
	return s, nil
}

// LoadPast reads only what a light check needs: the baseline, the history and the next run's number.
func LoadPast(ctx context.Context, files archive.Archive, now time.Time) (s *State, err error) {
	err = files.Steadily(ctx, now, func(runs archive.Runs) (bool, error) {
		reader := &archive.Reader{Archive: files}
		past, _, err := newestPast(ctx, reader, runs)
		s = &State{Past: past, Lineage: archive.Lineage{Sequence: nextSequence(runs)}}
		return len(reader.Damaged) == 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("the last run cannot be fetched: %w", err)
	}
	return s, nil
}

func nextSequence(runs archive.Runs) int {
	next := 1
	for _, run := range runs {
		next = max(next, run.Sequence+1)
	}
	return next
}

func load(ctx context.Context, files *archive.Reader, runs archive.Runs, now time.Time, keepRows time.Duration) (*State, error) {
	var merged mergedLedgers
	var ledgers errgroup.Group
	ledgers.Go(func() (err error) {
		merged, err = mergeLedgers(ctx, files, runs, keepRows, report.Options{})
		return err
	})
	past, from, err := newestPast(ctx, files, runs)
	if err := cmp.Or(err, ledgers.Wait()); err != nil {
		return nil, err
	}
	s := &State{Past: past, Ledger: merged.ledger, lost: merged.lost}
	s.Damaged = slices.DeleteFunc(files.Damaged, func(d archive.Damage) bool { return merged.ledger.Lost(d.Run) })
	s.Sequence, s.LastComplete, s.Supersedes = nextSequence(runs), from.LastComplete, merged.held
	for i, run := range runs {
		if i == 0 || run.ID == from.ID || merged.sources[run.ID] {
			s.Follows = append(s.Follows, run.Link())
		}
	}
	if from.ID != "" && now.Sub(archive.TimeOf(from.ID)) <= retryWindow {
		s.Retries, err = files.IsUnfinished(ctx, from.ID)
	}
	return s, errors.Join(err, ctx.Err())
}

func (s *State) tookNothingFrom(run archive.Run) bool {
	return !slices.Contains(s.Follows, run.Link()) && !slices.ContainsFunc(s.lost, func(l loss) bool { return l.run == run.ID })
}

// Options returns the options with which a run's audit takes the state over.
func (s *State) Options(options report.Options) report.Options {
	options.Baseline, options.History, options.Ledger, options.Retries = s.Baseline, s.History, s.Ledger, s.Retries
	return options
}
