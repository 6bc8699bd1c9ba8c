package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// unreadFor is how long a finding keeps its age while its evidence cannot be read.
const unreadFor = 90 * 24 * time.Hour

const everything = ^check.Evidence(0)

// carryRecords hands on each of the object's records that this run lacks, if its evidence is missing. If not, its finding has ended.
func (w *Writer) carryRecords() {
	past, fresh := &w.present, len(w.next.Records)
	var ended []int
	for i, record := range past.Records {
		// A record of format 1 does not say what it rests on.
		switch restsOn := cmp.Or(check.Evidence(record.Evidence), check.Object|check.Appliers); {
		case stored.WithID(w.next.Records[:fresh], record.ID) != nil:
		case check.WasReadAgain(restsOn, w.missingFor(past.object, record)):
			ended = append(ended, i)
		case w.past.now.Sub(record.Last) < unreadFor:
			w.next.add(record, past.said[i])
		}
	}
	for _, i := range ended {
		if record := past.Records[i]; len(past.said[i]) > 0 && w.cluster.Baseline != nil && stored.WithID(w.next.Records, record.ID) == nil {
			w.resolved = append(w.resolved, resolvedFrom(past.object, record, past.said[i]))
		}
	}
}

// isUnjudged reports whether this reading lacks an object or its appliers.
func (w *Writer) isUnjudged(object snapshot.Ref) bool {
	return w.missingFor(object, stored.FindingRecord{})&(check.Object|check.Appliers) != 0
}

func (w *Writer) carryOwnerChanges() {
	if len(w.next.OwnerChanges) > 0 {
		return
	}
	for _, change := range w.present.OwnerChanges {
		if w.past.now.Sub(change.Changed) <= ownerChangeLife && w.isUnjudged(w.present.object) {
			w.next.OwnerChanges = append(w.next.OwnerChanges, change)
		}
	}
}

func (w *Writer) carryDeclarations() {
	for object, texts := range w.last.Declarations.Within(w.within).Before(nil) {
		if w.declared[object] == nil && w.isUnjudged(object) {
			isOld := func(d stored.Declaration) bool { return w.past.now.Sub(d.Last) >= unreadFor }
			w.declared[object] = slices.DeleteFunc(declarationsIn(texts), isOld)
		}
	}
}

// missingFor returns the evidence that this reading lacks to tell whether a finding on an object has ended.
func (w *Writer) missingFor(ref snapshot.Ref, s stored.FindingRecord) check.Evidence {
	if !w.judged(ref) || !w.cluster.Shows(ref) {
		return everything
	}
	object := w.cluster.Find(ref)
	switch {
	case object != nil:
	case !w.cluster.ShowsAbsence(ref):
		return check.Presence
	case s.ListedBy != nil && w.cluster.FindMissing(ref) == nil && !w.cluster.Fleet.NoLongerLists(s.ListedBy, ref):
		return check.Appliers
	default:
		return 0
	}
	now := w.cluster.Subject(object)
	if slices.ContainsFunc(s.Removed, func(field snapshot.Path) bool { return isStillRemoved(now, field) }) {
		return everything
	}
	var then *verdict.Subject
	if now.Before != nil {
		then = w.cluster.Baseline.Subject(now.Before)
	}
	return check.Missing(now, then, s.Manager)
}

// isStillRemoved reports whether no one has put a field back, and an applier may still declare it.
func isStillRemoved(s *verdict.Subject, field snapshot.Path) bool {
	return len(ownership.Owners(s.Object, field)) == 0 && slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool {
		return c.Manifest == nil || c.Manifest.Fields.Touches(field) && !c.IsAsDeclared(field)
	})
}
