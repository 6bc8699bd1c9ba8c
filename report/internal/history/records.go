package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Records are what the next run must know of some objects. One goroutine fills them.
type Records struct {
	// ClusterHistory has the latest. The earlier ones are packed.
	stored.ClusterHistory
	packed stored.Frames
	said   findingLines
}

// Prepare gives the pass its object's owner changes, and records what the next run must know of the object's fields.
func (c *Cluster) Prepare(p *check.Pass, next *Records) {
	const inAPart = 512
	if len(next.Records)+len(next.OwnerChanges)+len(next.Declarations) >= inAPart {
		next.packLatest()
	}
	p.OwnerChanges = advanceOwnerChanges(p, c.ownerChanges.of(key{object: p.Ref()}))
	next.OwnerChanges = append(next.OwnerChanges, p.OwnerChanges...)
	if len(p.OwnerChanges) > 0 {
		c.ownerChanges.supersede(key{object: p.Ref()})
	}
	declarations := p.PriorDeclarations()
	if len(declarations) > 0 {
		c.declarations.supersede(key{object: p.Ref()})
	}
	for _, d := range declarations {
		next.Declarations = append(next.Declarations, stored.Declaration{
			Object: p.Ref(), Field: d.Field, Declared: d.Declared, Manager: d.Manager, Applied: d.Applied, Last: c.past.now,
		})
	}
}

// Age is how a finding stands to earlier runs.
type Age struct {
	// LastNew is the time of the run at which it was last new.
	LastNew time.Time
	state   stored.FindingState
}

// Date sets a finding's FirstSeen, and corrects its Change if it has one. retries is set if the last run did not finish.
func (c *Cluster) Date(object snapshot.Ref, f check.Found, retries bool) Age {
	now, earlier := c.past.now, c.records.supersede(key{object, f.ID})
	f.FirstSeen = now
	age := Age{LastNew: now, state: stateOf(f.Finding)}
	if len(earlier) == 0 {
		return age
	}
	if earlier[0].First.Before(now) {
		f.FirstSeen = earlier[0].First
	}
	change, states := model.Unchanged, stored.StatesOf(earlier)
	age.state.Changed = states[0].Changed
	if isRenewed(f, age.state, states) {
		change, age.state.Changed = model.New, snapshot.Time(now.Unix())
	} else if slices.ContainsFunc(states, func(s stored.FindingState) bool { return s.Unreported || retries && s.New }) {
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
	record := stored.FindingRecord{
		ID: f.ID, Object: p.Ref(), First: f.FirstSeen, Last: p.Now, Manager: f.Manager, Evidence: uint16(f.RestsOn(p.Subject)), State: &age.state,
	}
	if p.Missing {
		record.ListedBy = f.Applier
	} else if f.Entry == nil && f.Category.IsChange() {
		record.Removed = f.Paths
	}
	r.Records = append(r.Records, record)
	r.said.addFinding(f.Finding)
}

// Seal ends the filling. The records wait for the whole cluster, and so are packed now.
func (r *Records) Seal() {
	r.packLatest()
	r.ClusterHistory, r.said = stored.ClusterHistory{}, findingLines{frames: r.said.finish()}
}

func (r *Records) packLatest() {
	r.packed = append(r.packed, pack(&r.ClusterHistory))
	r.Records, r.OwnerChanges, r.Declarations = r.Records[:0], r.OwnerChanges[:0], r.Declarations[:0]
}
