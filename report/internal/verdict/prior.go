package verdict

import (
	"iter"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// PriorDeclaration is what a baseline showed of a field before someone changed it. The next baseline has the change too,
// and so cannot show that again. It holds until the applier next writes the object.
type PriorDeclaration struct {
	Field snapshot.Path
	// Manager is the applier's, and Applied the time of its latest entry.
	Manager  string
	Applied  snapshot.Time
	Declared bool
}

func (d declarer) lastWrote(object *snapshot.Object) (latest snapshot.Time) {
	for i := range object.Entries {
		if d.wrote(&object.Entries[i]) {
			latest = max(latest, object.Entries[i].Time)
		}
	}
	return latest
}

// priorDeclarations yields the subject's prior declarations of the applier that still hold.
func (d declarer) priorDeclarations(s *Subject) iter.Seq[PriorDeclaration] {
	return func(yield func(PriorDeclaration) bool) {
		if len(s.Cluster.PriorDeclarations) == 0 {
			return
		}
		applied := d.lastWrote(s.Object)
		for _, r := range s.Cluster.PriorDeclarations[s.Ref()] {
			if r.Manager == d.manager && r.Applied == applied && !yield(r) {
				return
			}
		}
	}
}

func (d declarer) declaredBefore(s *Subject, field snapshot.Path) (declared, known bool) {
	for r := range d.priorDeclarations(s) {
		if r.Field == field {
			return r.Declared, true
		}
	}
	return false, false
}

// PriorDeclarations returns what the next run must be told to judge the subject's changes as well as this one.
func (s *Subject) PriorDeclarations() (all []PriorDeclaration) {
	if len(s.Claims) == 0 || s.Before == nil || s.Is(snapshot.Damaged) {
		return nil
	}
	edits, kept := s.edits(), map[PriorDeclaration]bool{}
	for _, claim := range s.Claims {
		d := declarers[claim.Role]
		applied := d.lastWrote(s.Object)
		if applied == 0 {
			continue
		}
		for _, edit := range edits {
			found := d.declares(s, &edit)
			r := PriorDeclaration{edit.Field, d.manager, applied, found.certainty == yes}
			if found.fromBaseline && !kept[r] && (!r.Declared || claim.leavesForNow(edit)) {
				kept[r] = true
				all = append(all, r)
			}
		}
	}
	return all
}

// leavesForNow reports whether a change to a declared field can be expected to be there still at the next run.
// If one that should have been undone is, the field is most likely declared no longer.
func (c *Claim) leavesForNow(edit Edit) bool {
	outcome := c.Judge(edit)
	return outcome.Verdict == model.Deferred || outcome.Verdict == model.Sticks && outcome.Basis != Outlived
}

// edits returns what others than Flux's appliers have set on the subject, or are known to have removed.
func (s *Subject) edits() (edits []Edit) {
	for i := range s.Entries {
		entry := &s.Entries[i]
		if snapshot.IsApplierManager(entry.Manager) {
			continue
		}
		for field := range ownership.Substantial(entry) {
			edits = append(edits, Made(entry, field))
		}
	}
	for _, removal := range s.Removals() {
		if removal.Verdict != model.Unknown {
			edits = append(edits, removalOf(removal.Field))
		}
	}
	return edits
}
