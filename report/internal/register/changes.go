package register

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Changes brings the changes of a range of objects up to date, one object after another in their order. One goroutine uses it.
type Changes struct {
	*Recorder
	// earlier are those of the objects that it has not come to, and next those of the others.
	earlier, next []*ledger.SeenChange
	open          []*ledger.SeenChange
}

// Updated are the changes of a range of objects, with what the logged writes need to know of them.
type Updated struct {
	packed stored.Parts
	// seen are the logged objects that had a change, and longOpen those with one that is older than the ledger's life and stays.
	seen, longOpen []snapshot.Ref
}

// Changes begins with a range of the cluster's objects.
func (r *Recorder) Changes(objects stored.Range) *Changes {
	return &Changes{Recorder: r, earlier: ledger.ToFollow(r.kept.Packed, objects)}
}

// Observe sets the changes on the pass's object beside those that the register has.
func (c *Changes) Observe(p *check.Pass, found []check.Found, team string) {
	object, subject := p.Ref(), p.Subject
	for len(c.earlier) > 0 && c.earlier[0].Ref().Compare(object) < 0 {
		c.passOver()
	}
	if p.Missing {
		subject = nil
	}
	c.followAll(object, subject)
	c.next = append(c.next, c.observe(p, found, team, c.open)...)
}

// passOver follows the changes of the next object, which the rules do not look at.
func (c *Changes) passOver() {
	var subject *verdict.Subject
	ref := c.earlier[0].Ref()
	if object := c.cluster.Find(ref); object != nil {
		subject = c.cluster.Subject(object)
	}
	c.followAll(ref, subject)
}

// followAll closes an object's changes that are gone. subject is nil if the reading lacks the object.
func (c *Changes) followAll(object snapshot.Ref, subject *verdict.Subject) {
	for c.open = c.open[:0]; len(c.earlier) > 0 && c.earlier[0].Ref() == object; c.earlier = c.earlier[1:] {
		change := c.earlier[0]
		if change.Status == ledger.StatusOpen {
			c.follow(change, subject)
		}
		if change.Status == ledger.StatusOpen {
			c.waive(change)
			c.open = append(c.open, change)
		}
		c.next = append(c.next, change)
	}
}

// Finish goes through the rest of the range.
func (c *Changes) Finish() (updated Updated) {
	for len(c.earlier) > 0 {
		c.passOver()
	}
	for _, change := range c.next {
		if !c.logged[change.Ref()] {
			continue
		}
		updated.seen = append(updated.seen, change.Ref())
		if c.lifetime.isOld(change.Time) && !c.lifetime.hasEnded(change) {
			updated.longOpen = append(updated.longOpen, change.Ref())
		}
	}
	updated.packed = ledger.Pack(slices.DeleteFunc(c.next, c.lifetime.hasEnded))
	return updated
}
