package archive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"time"
)

// clockSlack is how far ahead of the present a run may be dated before its date is taken for wrong.
const clockSlack = time.Hour

// Run is a run's folder. Its ID is always set.
type Run struct {
	Manifest
	// Err is why its manifest could not be read.
	Err error
	// OnlyInLatest is set if someone removed the folder, and the manifest is the copy in latest.
	OnlyInLatest bool

	isLatest bool
}

// Link returns what a later run records of this one.
func (r Run) Link() Link { return Link{r.ID, r.Sequence, r.digest} }

// Has reports whether the run has a file.
func (r Run) Has(name string) bool { return slices.Contains(r.Files, name) }

// isCommitted is false for a run that was killed, or is still running.
func (r Run) isCommitted() bool { return !errors.Is(r.Err, fs.ErrNotExist) }

// folders yields the run folders, newest first. Those dated in the future are placed by their sequence numbers.
func (a Archive) folders(ctx context.Context, now time.Time) (iter.Seq[Run], error) {
	_, folders, err := a.List(ctx, "")
	folders = slices.DeleteFunc(folders, func(name string) bool { return !runID.MatchString(name) })
	return func(yield func(Run) bool) {
		var future []Run
		// flush yields the future runs that came after the one with that sequence number.
		flush := func(after int) bool {
			for ; len(future) > 0 && future[0].Sequence > after; future = future[1:] {
				if !yield(future[0]) {
					return false
				}
			}
			return true
		}
		for _, folder := range slices.Backward(folders) {
			run := a.runIn(ctx, folder)
			if TimeOf(folder).After(now.Add(clockSlack)) && !mayPass(run.Err) {
				future = append(future, run)
				slices.SortStableFunc(future, func(x, y Run) int { return y.Sequence - x.Sequence })
			} else if run.Err == nil && !flush(run.Sequence) || !yield(run) {
				return
			}
		}
		flush(-1)
	}, err
}

func (a Archive) runIn(ctx context.Context, folder string) Run {
	m, err := a.ManifestOf(ctx, folder)
	m.ID = folder
	return Run{Manifest: m, Err: err}
}

// Runs are committed runs, newest first.
type Runs []Run

// Runs lists the runs that count. One whose manifest is damaged has the files that are there, and what latest knows of it.
func (a Archive) Runs(ctx context.Context, now time.Time) (Runs, error) {
	// Latest is read first, so that the run of which it is a copy is in the list.
	copied, _ := a.ManifestOf(ctx, latestFolder) // A fault there must not stop a run. Updating or verifying latest reports it.
	folders, err := a.folders(ctx, now)
	if err != nil {
		return nil, err
	}
	runs := Runs(slices.DeleteFunc(slices.Collect(folders), func(run Run) bool { return !run.isCommitted() }))
	for i := range runs {
		run := &runs[i]
		run.isLatest = run.ID == copied.ID
		if errors.Is(run.Err, errNoManifest) {
			if run.isLatest {
				run.Manifest = copied
			}
			if run.Files, _, err = a.List(ctx, run.ID); err != nil {
				return nil, err
			}
		}
	}
	return runs.with(copied), ctx.Err()
}

// Steadily calls use with the runs. If use is not satisfied, and another run has changed the archive meanwhile, it calls it again.
func (a Archive) Steadily(ctx context.Context, now time.Time, use func(Runs) (satisfied bool, err error)) error {
	const attempts = 5
	var before Runs
	for attempt := range attempts {
		runs, err := a.Runs(ctx, now)
		if err != nil || attempt > 0 && runs.equal(before) {
			return err
		}
		if satisfied, err := use(runs); satisfied || err != nil {
			return err
		}
		before = runs
	}
	return nil
}

// with adds the run of which latest is a copy, if that is missing.
func (runs Runs) with(copied Manifest) Runs {
	gone := Run{Manifest: copied, OnlyInLatest: true}
	if copied.ID == "" || runs.Index(copied.ID) >= 0 || runs.retentionRemoved(gone.Link()) {
		return runs
	}
	if copied.Format < 3 {
		gone.digest = "" // Its manifest in latest lists fewer files.
	}
	older := slices.IndexFunc(runs, func(run Run) bool { return cmp.Or(run.Sequence-gone.Sequence, cmp.Compare(run.ID, gone.ID)) < 0 })
	if older < 0 {
		older = len(runs)
	}
	return slices.Insert(runs, older, gone)
}

// Index returns the position of a run, or -1.
func (runs Runs) Index(id string) int {
	return slices.IndexFunc(runs, func(run Run) bool { return run.ID == id })
}

// equal reports whether no run has come, gone or changed between two listings.
func (runs Runs) equal(other Runs) bool {
	return slices.EqualFunc(runs, other, func(a, b Run) bool { return a.Link() == b.Link() && a.isLatest == b.isLatest })
}

// Absent returns the runs that another run or latest names and that are not there: those that retention removed, and the others.
func (runs Runs) Absent() (removed, missing []string) {
	named := map[string]bool{}
	for _, run := range runs {
		named[run.ID] = true
		if run.OnlyInLatest {
			missing = append(missing, run.ID)
		}
	}
	for _, run := range runs {
		for _, earlier := range run.Follows {
			switch {
			case named[earlier.ID] || !runID.MatchString(earlier.ID):
			case runs.retentionRemoved(earlier):
				removed = append(removed, earlier.ID)
			default:
				missing = append(missing, earlier.ID)
			}
			named[earlier.ID] = true
		}
	}
	return removed, missing
}

// retentionRemoved reports whether the retention of one of the later runs accounts for a run that is gone.
func (runs Runs) retentionRemoved(gone Link) bool {
	// Runs that overlapped share a sequence number, so those that are known to be newer are counted too.
	newer := map[string]bool{}
	for _, run := range slices.Backward(runs) {
		for _, known := range append(slices.Clip(run.Follows), run.Link()) {
			if known.ID > gone.ID || gone.Sequence > 0 && known.Sequence > gone.Sequence {
				newer[known.ID] = true
			}
		}
		count := len(newer)
		if gone.Sequence > 0 {
			count = max(count, run.Sequence-gone.Sequence)
		}
		if run.Keep > 0 && count >= run.Keep || run.KeepFor > 0 && TimeOf(run.ID).Sub(TimeOf(gone.ID)) > time.Duration(run.KeepFor)*time.Second {
			return true
		}
	}
	return false
}
