// Package blame finds the logged write behind a change that left no entry.
package blame

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// ReadingSlack is how long after its time a reading may still show a write: a cluster takes time to read, and a removal does not date a dump.
const ReadingSlack = 5 * time.Minute

// WritesBetween returns the writes that one reading can show and the one before it cannot, if they fit. It prefers those that surely came in time.
func WritesBetween[W any](writes []W, timeOf func(W) time.Time, from, to time.Time, fits func(W) bool) (between []W) {
	for _, end := range []time.Time{to.Add(time.Second), to.Add(ReadingSlack)} {
		for _, write := range writes {
			if at := timeOf(write); !at.Before(from) && at.Before(end) && fits(write) {
				between = append(between, write)
			}
		}
		if len(between) > 0 {
			break
		}
	}
	return between
}

// Removal is a field that was removed, or an object that was deleted, between two times.
type Removal struct {
	Deleted, OnlyReplicas bool
	From, To              time.Time
	// Logged is set if the logs lack nothing from From on, and LogEnd is their last event.
	Logged bool
	LogEnd time.Time
	// LastRun is when an applier last applied to the object.
	LastRun time.Time
	// Earlier are the object's entries from before the removal. The writes behind them removed nothing.
	Earlier []snapshot.Entry
}

// Remover returns the writes, all by one person, that made a removal. It names no one rather than guess:
// doubtful is set if there are such writes, and someone else may have made it.
func Remover[W any](r Removal, writes []W, logged func(W) snapshot.LoggedWrite) (by []W, doubtful bool) {
	between := func(fits func(snapshot.LoggedWrite) bool) []W {
		return WritesBetween(writes, func(w W) time.Time { return logged(w).Time }, r.From, r.To, func(w W) bool { return fits(logged(w)) })
	}
	by = between(func(w snapshot.LoggedWrite) bool {
		return r.Deleted && w.Action == snapshot.Deleted || r.OnlyReplicas && w.Subresource == "scale"
	})
	if len(by) > 0 {
		by = by[len(by)-1:]
	} else if r.Logged && !r.Deleted {
		by = between(r.mayBeMadeBy)
	}
	if len(by) == 0 {
		return nil, false
	}
	last := logged(by[len(by)-1])
	// An applier may have undone the write, and someone else may have made it again after the logs end.
	mayBeRedone := r.LastRun.After(last.Time) && r.LogEnd.Add(ReadingSlack).Before(r.To)
	if mayBeRedone || slices.ContainsFunc(by, func(w W) bool { return logged(w).ByProgram || logged(w).User != last.User }) {
		return nil, true
	}
	return by, false
}

func (r Removal) mayBeMadeBy(w snapshot.LoggedWrite) bool {
	return w.Subresource == "" && w.Action == snapshot.Updated &&
		!slices.ContainsFunc(r.Earlier, func(e snapshot.Entry) bool { return w.WroteAs(*e.Writer) && w.Time.Unix() <= int64(e.Time) })
}
