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

// Reader sets objects beside their past, one after another in their order. One goroutine uses it.
type Reader struct {
	*Cluster
	within  stored.Range
	earlier *stored.Cursor
	// present is the past of the object that the reader is at.
	present objectPast
}

// Reader returns a reader for a range of the cluster's objects.
func (c *Cluster) Reader(objects stored.Range) *Reader {
	return &Reader{Cluster: c, within: objects, earlier: c.last.Objects.Within(objects)}
}

func (r *Reader) moveTo(object snapshot.Ref) { r.unpack(object, r.earlier.Of(object)) }

// RecordsOf returns what the last run knew of one object's findings. c may be nil.
func (c *Cluster) RecordsOf(object snapshot.Ref) []stored.FindingRecord {
	if c == nil {
		return nil
	}
	r := c.Reader(stored.Range{From: object})
	r.moveTo(object)
	return r.present.Records
}

// Enter moves to the pass's object, and gives the pass what is known of it.
func (r *Reader) Enter(p *check.Pass) {
	r.moveTo(p.Ref())
	p.Records, p.OwnerChanges = r.present.Records, advanceOwnerChanges(p, r.present.OwnerChanges)
}

// Age is how a finding stands to earlier runs.
type Age struct {
	// LastNew is the time of the run at which it was last new.
	LastNew time.Time
	state   stored.FindingState
}

// Date sets a finding's FirstSeen, and corrects its Change if it has one. retries is set if the last run did not finish.
func (r *Reader) Date(f check.Found, retries bool) Age {
	now, earlier := r.past.now, stored.WithID(r.present.Records, f.ID)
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
