// Package history compares an audit with its baseline, and hands what it learnt to the next archived run.
package history

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Comparison judges a cluster's baseline again, where no history has what its findings said. One goroutine uses it.
type Comparison struct {
	cluster *verdict.Cluster
	// then runs the rules on the baseline, under the ids that findings would have now.
	then *check.Pass
}

// NewComparison returns the comparison for a cluster, which need not have a baseline.
func NewComparison(cluster *verdict.Cluster, cache *advice.StringCache) Comparison {
	c := Comparison{cluster: cluster}
	if cluster.Baseline != nil {
		c.then = check.NewPass(cluster.Name, cluster.Baseline.ReadAt, cache)
	}
	return c
}

// Compare marks an object's findings as new or unchanged, and returns those that are resolved.
func (c Comparison) Compare(now *verdict.Subject, found []check.Found, rules []*check.Rule) (resolved []Resolved) {
	var before []check.Found
	if now.Before != nil {
		c.then.Reset(c.cluster.Baseline, now.Before)
		before = c.then.Run(rules)
	} else if missing := c.missingBefore(now.Ref()); missing != nil {
		c.then.ResetToMissing(c.cluster.Baseline, missing)
		before = c.then.Run(rules)
	}
	among := func(list []check.Found, id string) bool {
		return slices.ContainsFunc(list, func(f check.Found) bool { return f.ID == id })
	}
	for _, f := range found {
		var earlier []stored.FindingState
		for _, then := range before {
			if then.ID == f.ID {
				earlier = append(earlier, stateOf(then.Finding))
			}
		}
		f.Change = model.New
		if earlier != nil && !isRenewed(f, stateOf(f.Finding), earlier) {
			f.Change = model.Unchanged
		}
	}
	for _, f := range before {
		if !among(found, f.ID) && check.WasReadAgain(f.RestsOn(c.then.Subject), check.Missing(now, c.then.Subject, f.Manager)) {
			resolved = append(resolved, resolvedSince(*f.Finding, c.then.Ref(), c.then.Now))
		}
	}
	return resolved
}

func (c Comparison) missingBefore(ref snapshot.Ref) *snapshot.Object {
	if c.cluster.Baseline == nil {
		return nil
	}
	return c.cluster.Baseline.FindMissing(ref)
}

// Gone returns the baseline's findings on the objects that are known to be gone, or to be listed no longer.
func (c Comparison) Gone(rules []*check.Rule) (resolved []Resolved) {
	if c.cluster.Baseline == nil {
		return nil
	}
	for _, object := range c.cluster.Baseline.Objects {
		resolved = append(resolved, c.vanished(object, rules)...)
	}
	for _, object := range c.cluster.Baseline.Missing() {
		resolved = append(resolved, c.unlisted(object, rules)...)
	}
	return resolved
}

// unlisted returns the findings of an object that was missing in the baseline, if its appliers are known to list it no longer.
func (c Comparison) unlisted(object *snapshot.Object, rules []*check.Rule) (resolved []Resolved) {
	ref := object.Ref()
	if c.cluster.Find(ref) != nil || c.cluster.FindMissing(ref) != nil || !c.cluster.ShowsAbsence(ref) {
		return nil
	}
	c.then.ResetToMissing(c.cluster.Baseline, object)
	if slices.ContainsFunc(c.then.Claims, func(claim *verdict.Claim) bool {
		return !c.cluster.Fleet.WasReadAgain(claim.Applier) || claim.Spec.Inventory == nil // It was listed by a release, which may be unread.
	}) {
		return nil
	}
	for _, f := range c.then.Run(rules) {
		resolved = append(resolved, resolvedSince(*f.Finding, c.then.Ref(), c.then.Now))
	}
	return resolved
}

// vanished returns the findings of one of the baseline's objects, if it is known to be gone.
func (c Comparison) vanished(object *snapshot.Object, rules []*check.Rule) (resolved []Resolved) {
	if c.cluster.Find(object.Ref()) != nil || !c.cluster.Shows(object.Ref()) {
		return nil
	}
	c.then.Reset(c.cluster.Baseline, object)
	for _, f := range c.then.Run(rules) {
		resolved = append(resolved, resolvedSince(*f.Finding, c.then.Ref(), c.then.Now))
	}
	return resolved
}

// Carried returns the objects of the cluster's baseline that this reading does not show, or nil.
func Carried(cluster *verdict.Cluster) *snapshot.Context {
	if cluster.Baseline == nil || cluster.Failure != "" {
		return nil
	}
	carried := &snapshot.Context{Name: cluster.Name, Origin: cluster.Origin, ReadAt: cluster.Baseline.ReadAt}
	for _, object := range cluster.Baseline.Objects {
		if !cluster.Shows(object.Ref()) {
			copied := *object
			copied.Flags |= snapshot.Carried
			carried.Objects = append(carried.Objects, &copied)
		}
	}
	if len(carried.Objects) == 0 {
		return nil
	}
	return carried
}
