package archive

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// abandonedAfter is how long a run without a manifest is left alone, in case it is still running.
const abandonedAfter = 24 * time.Hour

// Retention bounds what is kept. A zero bound is none.
type Retention struct {
	// Count and Age bound the runs.
	Count int
	Age   time.Duration
	// Rows is how long a row of the register is kept after it has ended.
	Rows time.Duration
}

// Prune removes the superseded runs that are beyond either bound, and returns their ids. It spares the newest that read every cluster.
// It also removes what killed runs left.
func (w *Writer) Prune(ctx context.Context) (removed []string, err error) {
	folders, err := w.archive.folders(ctx, w.plan.At)
	if err != nil {
		return nil, err
	}
	count, haveComplete := 0, false
	if !w.committed {
		count++
	}
	for run := range folders {
		if mayPass(run.Err) || errors.Is(run.Err, errNewerFormat) {
			continue // It may be the last good run.
		}
		if !run.isCommitted() {
			err = errors.Join(err, w.removeIfAbandoned(ctx, run))
			continue
		}
		count++
		if w.isExpired(run, count) && (haveComplete || !run.Complete) {
			removed, err = append(removed, run.ID), errors.Join(err, w.archive.removeRun(ctx, run.ID, run.Files))
		}
		haveComplete = haveComplete || run.Complete
	}
	return removed, errors.Join(err, store.Sweep(ctx, w.archive, ""), store.Sweep(ctx, w.archive, latestFolder))
}

// isExpired takes the run's place among the committed ones, from 1.
func (w *Writer) isExpired(run Run, place int) bool {
	keep := w.plan.Keep
	// Until this run is committed, the runs that it follows have the only copy of its state.
	needed := !w.plan.Supersedes[run.ID] || !w.committed && slices.Contains(w.plan.Follows, run.Link())
	return !needed && (keep.Count > 0 && place > keep.Count || keep.Age > 0 && w.plan.At.Sub(TimeOf(run.ID)) > keep.Age)
}

func (w *Writer) removeIfAbandoned(ctx context.Context, run Run) error {
	if w.plan.At.Sub(TimeOf(run.ID)) <= abandonedAfter {
		return nil
	}
	return w.archive.removeRun(ctx, run.ID, nil)
}

// removeRun removes the listed files or, with no list, those with a run's own names. The manifest goes first, so that
// a run half removed is never taken for whole. The snapshot, which is written first, goes last: without it, what is left is someone else's.
func (a Archive) removeRun(ctx context.Context, id string, listed []string) error {
	present, _, err := a.List(ctx, id)
	if err != nil {
		return err
	}
	byName := listed == nil && slices.Contains(present, SnapshotFile)
	ours := slices.DeleteFunc(present, func(name string) bool {
		return name == SnapshotFile || !isBesideManifest(name) && !slices.Contains(listed, name) &&
			(!byName || !isOwn(name))
	})
	for _, name := range slices.Concat([]string{ManifestFile}, ours, []string{SnapshotFile}) {
		if err := a.Remove(ctx, path.Join(id, name)); err != nil {
			return err
		}
	}
	return nil
}
