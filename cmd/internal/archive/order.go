package archive

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"time"
)

// clockSlack is how far ahead of the present a run may be dated before its date is taken for wrong.
const clockSlack = time.Hour

// entry is a run's folder. Its manifest is empty unless err is nil.
type entry struct {
	manifest
	folder string
	err    error
}

func (e entry) isFuture(now time.Time) bool { return timeOf(e.folder).After(now.Add(clockSlack)) }

// isFault reports whether the manifest could not be fetched just now.
func (e entry) isFault() bool {
	return e.err != nil && !errors.Is(e.err, fs.ErrNotExist) && !errors.Is(e.err, errDamaged)
}

// runs yields the run folders, newest first. Those dated in the future are placed by their sequence numbers.
func (a Archive) runs(ctx context.Context, now time.Time) (iter.Seq[entry], error) {
	_, folders, err := a.List(ctx, "")
	folders = slices.DeleteFunc(folders, func(name string) bool { return !runID.MatchString(name) })
	return func(yield func(entry) bool) {
		var future []entry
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
			e := entry{folder: folder}
			if m, err := a.manifestOf(ctx, folder); err == nil {
				e.manifest = m
			} else {
				e.err = err
			}
			if e.isFuture(now) && !e.isFault() {
				future = append(future, e)
				slices.SortStableFunc(future, func(x, y entry) int { return y.Sequence - x.Sequence })
			} else if e.err == nil && !flush(e.Sequence) || !yield(e) {
				return
			}
		}
		flush(-1)
	}, err
}
