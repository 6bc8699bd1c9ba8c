package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Records are what the next run must know of some objects. One goroutine fills them.
type Records struct {
	// After Seal, packed has the ClusterHistory, and covered says what is in it.
	model.ClusterHistory
	packed  []byte
	covered covered
	said    findingLines
}

// Prepare gives the pass its object's swings, and records what the next run must know of the object's fields.
func (c *Cluster) Prepare(p *check.Pass, next *Records) {
	p.Swings = advanceSwings(p, c.swings[p.Ref()])
	next.Swings = append(next.Swings, p.Swings...)
	for _, d := range p.PriorDeclarations() {
		next.Declarations = append(next.Declarations, model.Declaration{
			Object: p.Ref(), Field: d.Field, Declared: d.Declared, Manager: d.Manager, Applied: d.Applied, Last: c.past.now,
		})
	}
}

// Age is how a finding stands to earlier runs.
type Age struct {
	// LastNew is the time of the run at which it was last new.
	LastNew time.Time
	state   model.FindingState
}

// Date sets a finding's FirstSeen, and corrects its Change if it has one. retries is set if the last run did not finish.
func (c *Cluster) Date(f check.Found, retries bool) Age {
	now, earlier := c.past.now, c.sightings[f.ID]
	f.FirstSeen = now
	age := Age{LastNew: now, state: stateOf(f.Finding)}
	if earlier == nil {
		return age
	}
	if earlier[0].First.Before(now) {
		f.FirstSeen = earlier[0].First
	}
	change, states := model.Unchanged, model.StatesOf(earlier)
	age.state.Changed = states[0].Changed
	if isRenewed(f, age.state, states) {
		change, age.state.Changed = model.New, snapshot.Time(now.Unix())
	} else if slices.ContainsFunc(states, func(s model.FindingState) bool { return s.Unreported || retries && s.New }) {
		change = model.New
	}
	if f.Change != "" {
		f.Change = change
	}
	age.LastNew = cmp.Or(age.state.Changed.UTC(), f.FirstSeen)
	return age
}

// Add records a finding, as the policy has ranked it. reported is false if a filter leaves it out.
func (r *Records) Add(p *check.Pass, f check.Found, age Age, reported bool) {
	age.state.New = f.Change != model.Unchanged
	age.state.Unreported = age.state.New && !reported
	sighting := model.Sighting{
		ID: f.ID, Object: p.Ref(), First: f.FirstSeen, Last: p.Now, Manager: f.Manager, Evidence: uint16(f.RestsOn(p.Subject)), State: &age.state,
	}
	if p.Missing {
		sighting.ListedBy = f.Applier
	} else if f.Entry == nil && f.Category.IsChange() {
		sighting.Removed = f.Paths
	}
	r.Sightings = append(r.Sightings, sighting)
	r.said.addFinding(*f.Finding)
}

// Seal ends the filling. The records wait for the whole cluster, and so are packed now.
func (r *Records) Seal() {
	r.packed, r.covered, r.said = pack(&r.ClusterHistory), coveredBy(&r.ClusterHistory), findingLines{frames: r.said.finish()}
	r.ClusterHistory = model.ClusterHistory{}
}
