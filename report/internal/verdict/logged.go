package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// LoggedRemoval returns the person's write that removed the fields or, with none, deleted the object. Neither leaves an entry.
// sinceBaseline is set if the baseline still had one of the fields.
func (s *Subject) LoggedRemoval(fields []snapshot.Path, sinceBaseline bool) (write snapshot.LoggedWrite, found bool) {
	log := s.Cluster.AuditLog
	writes := log.WritesTo(s.Ref())
	if len(writes) == 0 {
		return write, false
	}
	removal := blame.Removal{
		Deleted: s.Missing, OnlyReplicas: len(fields) == 1 && fields[0] == ownership.Replicas,
		To: s.Cluster.ReadAt, LogEnd: log.To, LastRun: s.LastRun().UTC(),
	}
	switch before := s.Cluster.Baseline; {
	case sinceBaseline:
		removal.From, removal.Earlier = before.ReadAt, s.Before.Entries
	case !s.Missing:
		removal.From = ownership.LastApplied(s.Object).UTC()
	case before != nil && before.Find(s.Ref()) != nil:
		removal.From = before.ReadAt
	}
	removal.Logged = (sinceBaseline || !log.From.After(removal.From)) && !log.HasGapBetween(removal.From, removal.To)
	if by, _ := blame.Remover(removal, writes, func(w snapshot.LoggedWrite) snapshot.LoggedWrite { return w }); len(by) > 0 {
		return by[len(by)-1], true
	}
	return write, false
}

// LastRun returns when an applier is last known to have applied to the object, or zero.
func (s *Subject) LastRun() (latest snapshot.Time) {
	for _, claim := range s.Claims {
		latest = max(latest, claim.lastRun())
	}
	return latest
}

func (c *Claim) lastRun() snapshot.Time {
	latest := ownership.LastApplied(c.Subject.Object)
	for _, run := range c.Spec.History {
		if reconcile.HasApplied(run.Status) {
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
		return e.Subresource == "" && s.Class(&e).IsApplier() && ownership.IsSubstantial(&e)
	}) || s.Namespace != "" && !s.Cluster.AppliesIn(s.Namespace) {
		return nil
	}
	return creator
}
