package verdict

import (
	"iter"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Recollection is what a baseline showed of a field before someone changed it. The next baseline has the change too,
// and so cannot show that again. It holds until the applier next writes the object.
type Recollection struct {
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

// recalled yields the subject's recollections of the applier that still hold.
func (d declarer) recalled(s *Subject) iter.Seq[Recollection] {
	return func(yield func(Recollection) bool) {
		if len(s.Cluster.Recollections) == 0 {
			return
		}
		applied := d.lastWrote(s.Object)
		for _, r := range s.Cluster.Recollections[s.Ref()] {
			if r.Manager == d.manager && r.Applied == applied && !yield(r) {
				return
			}
		}
	}
}

func (d declarer) recalls(s *Subject, field snapshot.Path) (declared, known bool) {
	for r := range d.recalled(s) {
		if r.Field == field {
			return r.Declared, true
		}
	}
	return false, false
}

// Recollections returns what the next run must be told to judge the subject's changes as well as this one.
func (s *Subject) Recollections() (all []Recollection) {
	if len(s.Claims) == 0 || s.Before == nil || s.Is(snapshot.Damaged) {
		return nil
	}
	changes, kept := s.changes(), map[Recollection]bool{}
	for _, claim := range s.Claims {
		d := declarers[claim.Role]
		applied := d.lastWrote(s.Object)
		if applied == 0 {
			continue
		}
		for _, change := range changes {
			found := d.declares(s, &change)
			r := Recollection{change.Field, d.manager, applied, found.certainty == yes}
			if found.fromBaseline && !kept[r] && (!r.Declared || claim.leavesForNow(change)) {
				kept[r] = true
				all = append(all, r)
			}
		}
	}
	return all
}

// leavesForNow reports whether a change to a declared field can be expected to be there still at the next run.
// If one that should have been undone is, the field is most likely declared no longer.
func (c *Claim) leavesForNow(change Change) bool {
	outcome := c.Judge(change)
	return outcome.Verdict == Deferred || outcome.Verdict == Sticks && outcome.Cause != Outlived
}

// changes returns what others than Flux's appliers have set on the subject, or are known to have removed.
func (s *Subject) changes() (changes []Change) {
	for i := range s.Entries {
		entry := &s.Entries[i]
		if snapshot.IsApplierManager(entry.Manager) {
			continue
		}
		for field := range Substantial(entry) {
			changes = append(changes, Made(entry, field))
		}
	}
	for _, removal := range s.Removals() {
		if removal.Verdict != Unknown {
			changes = append(changes, removalOf(removal.Field))
		}
	}
	return changes
}
