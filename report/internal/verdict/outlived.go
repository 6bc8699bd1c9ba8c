package verdict

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// weighTime overrules a verdict if the change has already survived an apply.
func (c *Claim) weighTime(edit *Edit, outcome *Outcome) {
	entry := edit.Entry
	if entry == nil || outcome.Verdict == model.Sticks || c.previewed {
		return
	}
	// With the source in hand no hidden opt-out can have spared a kubectl entry, so one that has since been lifted did.
	if began, outlived := c.outlivedBy(entry); outlived && (c.Manifest == nil || !c.TakesOver(entry.Writer) || outcome.Verdict == model.Unknown) {
		*outcome = sticks(Outlived, c.String()+" began a successful apply at "+words.Time(began.UTC())+", after the change, and left it in place")
		outcome.assuming("the source, and the object's opt-outs, are as they were at that apply")
		return
	}
	own := c.Subject.EntryOf(c.Role)
	if outcome.Verdict == model.Unknown && own != nil && own.Operation == snapshot.Apply && entry.Time != 0 && own.Time > entry.Time+1 &&
		!c.TakesOver(entry.Writer) {
		*outcome = sticks(Outlived, c.Role.Manager+" applied the object at "+words.Time(own.Time.UTC())+", after the change, and left it in place")
		outcome.assuming("the source has not declared the field since")
	}
}

// outlivedBy returns the start of a successful apply that began after the entry was written.
func (c *Claim) outlivedBy(entry *snapshot.Entry) (snapshot.Time, bool) {
	if entry.Time == 0 || !c.Listed {
		return 0, false
	}
	cluster := c.Subject.Cluster
	for _, run := range c.Spec.History {
		// An apply that ended after the object was read may have removed the entry since.
		seen := cluster.Origin != snapshot.Live || !run.Ended.UTC().After(cluster.ReadAt)
		if seen && run.Began > entry.Time && reconcile.HasApplied(run.Status) {
			return run.Began, true
		}
	}
	return 0, false
}
