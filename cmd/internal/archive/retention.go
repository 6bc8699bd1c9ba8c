package archive

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
)

// abandonedAfter is how long a run without a manifest is left alone, in case it is still running.
const abandonedAfter = 24 * time.Hour

// Retention bounds the runs that are kept. A zero bound is none.
type Retention struct {
	Count int
	Age   time.Duration
}

// Prune removes the runs beyond either bound, and returns their ids. It spares the run just saved,
// any newer one, and the newest that read every cluster.
func (a Archive) Prune(ctx context.Context, keep Retention, saved string) (removed []string, err error) {
	ids, err := a.runs(ctx)
	if err != nil {
		return nil, err
	}
	count, haveComplete := 0, false
	for _, id := range ids {
		m, unreadable := a.manifestOf(ctx, id)
		age := timeOf(saved).Sub(timeOf(id))
		if unreadable != nil && !errors.Is(unreadable, fs.ErrNotExist) && !errors.Is(unreadable, errNoManifest) {
			continue // It is a newer fluxaudit's, or could not be fetched just now, and may be the last good run.
		}
		expired := age > abandonedAfter
		if !errors.Is(unreadable, fs.ErrNotExist) {
			count++
			expired = keep.Count > 0 && count > keep.Count || keep.Age > 0 && age > keep.Age
		}
		if unreadable != nil {
			m = manifest{}
		}
		if m.Complete && !haveComplete {
			haveComplete, expired = true, false
		}
		if expired && id < saved {
			err = errors.Join(err, a.removeRun(ctx, id, m.Files))
			if !errors.Is(unreadable, fs.ErrNotExist) {
				removed = append(removed, id)
			}
		}
	}
	return removed, err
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
		return name == SnapshotFile || !atomicfile.IsPending(name) && !slices.Contains(listed, name) && (!byName || !isOwn(name))
	})
	for _, name := range slices.Concat([]string{ManifestFile}, ours, []string{SnapshotFile}) {
		if err := a.Remove(ctx, path.Join(id, name)); err != nil {
			return err
		}
	}
	return nil
}
