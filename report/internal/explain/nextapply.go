package explain

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// applyRules find what an apply would undo or bring.
var applyRules = slices.DeleteFunc(slices.Clone(rules.All), func(rule *check.Rule) bool {
	return !slices.Contains([]string{"out-of-band-change", "controller-conflict", "object-missing", "held-back"}, rule.ID)
})

// nextApply lists the changes to the applier's objects that do not outlast its next apply, and what that brings from the source.
func nextApply(applier *verdict.Applier, now time.Time, cache *advice.StringCache) model.NextApply {
	next, target := model.NextApply{Applier: cache.ApplierOf(applier)}, applier.Target()
	next.Revision, next.SpecChanged = applier.WaitingRevision(), applier.Spec.SpecChanged
	if target == nil {
		next.NotRead, next.Unseen = len(applier.Spec.Inventory), "It applies to another cluster, which was not read."
		return next
	}
	p := check.NewPass(target.Name, now, cache)
	keep := func(into *[]*model.Finding) {
		if !slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Object == applier.Object }) {
			return
		}
		for _, f := range p.Run(applyRules) {
			if f.Verdict == "" && len(f.Paths) > 0 && !isOptedOut(p) {
				next.Brings = append(next.Brings, f.Kept())
			} else if f.Verdict != "" && f.Verdict != model.Sticks {
				*into = append(*into, f.Kept())
			}
		}
	}
	for _, object := range target.Objects {
		p.Reset(target, object)
		keep(&next.Undoes)
	}
	for _, object := range target.Missing() {
		p.ResetToMissing(target, object)
		keep(&next.Recreates)
	}
	added, dropped := applier.Unapplied()
	next.Creates, next.Deletes, next.NotRead = namesOf(added), namesOf(dropped), target.NotRead(applier)
	if !applier.HasSource() {
		p.Reset(applier.Cluster, applier.Object)
		next.Unseen = "A field that someone removed would come back too. Seeing that needs " + p.Needed(applier.Traits().Needs) + "."
	}
	return next
}

func isOptedOut(p *check.Pass) bool {
	return !slices.ContainsFunc(p.Claims, (*verdict.Claim).Writes)
}

func namesOf(refs []snapshot.Ref) (names []string) {
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}
