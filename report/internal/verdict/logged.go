package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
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

// LastApplied returns when one of Flux's appliers last wrote the object, or zero.
func LastApplied(object *snapshot.Object) (latest snapshot.Time) {
	for i := range object.Entries {
		if entry := &object.Entries[i]; snapshot.IsApplierManager(entry.Manager) && IsSubstantial(entry) {
			latest = max(latest, entry.Time)
		}
	}
	return latest
}

// LoggedRemoval returns the person's write that removed the fields or, with none, deleted the object. Neither leaves an entry.
// sinceBaseline is set if the baseline still had one of the fields.
func (s *Subject) LoggedRemoval(fields []snapshot.Path, sinceBaseline bool) (write snapshot.LoggedWrite, found bool) {
	log := s.Cluster.AuditLog
	writes := log.WritesTo(s.Ref())
	if len(writes) == 0 {
		return write, false
	}
	var from time.Time
	if before := s.Cluster.Baseline; sinceBaseline || s.Missing && before != nil && before.Find(s.Ref()) != nil {
		from = before.ReadAt
	}
	between := func(fits func(snapshot.LoggedWrite) bool) []snapshot.LoggedWrite {
		return WritesBetween(writes, func(w snapshot.LoggedWrite) time.Time { return w.Time }, from, s.Cluster.ReadAt, fits)
	}
	var direct []snapshot.LoggedWrite
	if s.Missing {
		direct = between(func(w snapshot.LoggedWrite) bool { return w.Action == snapshot.Deleted })
	} else if !sinceBaseline {
		from = LastApplied(s.Object).UTC()
	}
	if len(fields) == 1 && fields[0] == Replicas {
		direct = between(func(w snapshot.LoggedWrite) bool { return w.Subresource == "scale" })
	}
	if len(direct) > 0 {
		write = direct[len(direct)-1]
		return write, !write.ByProgram && !s.mayBeRedone(write)
	}
	if s.Missing || !sinceBaseline && log.From.After(from) || log.HasGapBetween(from, s.Cluster.ReadAt) {
		return write, false // The removal may be older than the log, or in a gap of it.
	}
	all := between(func(w snapshot.LoggedWrite) bool {
		return w.Subresource == "" && (!sinceBaseline || !slices.ContainsFunc(s.Before.Entries, func(e snapshot.Entry) bool {
			return w.WroteAs(*e.Writer) && w.Time.Unix() <= int64(e.Time)
		}))
	})
	if len(all) == 0 || slices.ContainsFunc(all, func(w snapshot.LoggedWrite) bool { return w.ByProgram || w.User != all[0].User }) {
		return write, false
	}
	write = all[len(all)-1]
	return write, !s.mayBeRedone(write)
}

// mayBeRedone reports whether an applier may have undone the write, and someone else may have made it again after the log ends.
func (s *Subject) mayBeRedone(write snapshot.LoggedWrite) bool {
	log, readAt := s.Cluster.AuditLog, s.Cluster.ReadAt
	return (log.To.Add(ReadingSlack).Before(readAt) || log.HasGapBetween(write.Time, readAt)) && s.LastRun().UTC().After(write.Time)
}

// LastRun returns when an applier is last known to have applied to the object, or zero.
func (s *Subject) LastRun() (latest snapshot.Time) {
	for _, claim := range s.Claims {
		latest = max(latest, claim.lastRun())
	}
	return latest
}

func (c *Claim) lastRun() snapshot.Time {
	latest := LastApplied(c.Subject.Object)
	for _, run := range c.Spec.History {
		if slices.Contains(appliedReasons, run.Status) {
			latest = max(latest, run.Ended)
		}
	}
	return latest
}

// RanSince reports whether the applier is known to have applied to the object at or after that time.
func (c *Claim) RanSince(since time.Time) bool { return c.lastRun() >= snapshot.Time(since.Unix()) }

// ManifestsChangedSince reports whether the applier may have other manifests than it had at that time and revision.
func (a *Applier) ManifestsChangedSince(since time.Time, revision string) bool {
	history := a.Spec.History
	if len(history) == 0 {
		return a.Spec.Revision != revision
	}
	then := slices.IndexFunc(history, func(run snapshot.Reconciliation) bool { return int64(run.First) <= since.Unix() })
	return then < 0 || history[then].Digest != history[0].Digest
}

// ListedBy returns the cluster's own appliers that list an object, whether or not that was read.
func (c *Cluster) ListedBy(ref snapshot.Ref) []*Applier { return c.index().listedBy[ref.InventoryID()] }

// UnmanagedCreator returns the entry of the person's tool that made an object which nothing applies or owns, or nil.
func (s *Subject) UnmanagedCreator() *snapshot.Entry {
	if len(s.Claims) > 0 || len(s.Abandoned) > 0 || s.IsView() {
		return nil
	}
	maker, creator := s.Cluster.Fleet.Catalogue.MakerOf(s.Object)
	if maker != catalogue.ByPerson || slices.ContainsFunc(s.Entries, func(e snapshot.Entry) bool {
		return e.Subresource == "" && s.Class(&e).IsApplier() && IsSubstantial(&e)
	}) || s.Namespace != "" && !s.Cluster.AppliesIn(s.Namespace) {
		return nil
	}
	return creator
}
