// Package preview says what a change to the sources would do before it happens.
package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/coverage"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// Run says what one change would do to several clusters. Each finding's rule is one of Effects.
func Run(previews []snapshot.Preview, options api.Options) (*api.Report, error) {
	first := previews[max(0, slices.IndexFunc(previews, func(p snapshot.Preview) bool { return p.Against != snapshot.Nothing }))]
	r := &api.Report{
		Title: "Preview of a change, compared with " + string(first.Against), Preview: true, TakenAt: first.Snapshot.TakenAt,
		Scope: options.Filter.String(),
	}
	if first.Only != nil {
		r.Title = "Preview of " + first.Only.String()
	}
	totals, waivers := findings.NewTotals(r, &options), policy.New(&options, r.TakenAt)
	for _, preview := range previews {
		c, err := newChange(preview.Snapshot, preview.Proposal, &options)
		if err == nil && c.Only != nil {
			err = c.checkOnly()
		}
		if err != nil {
			return nil, err
		}
		c.results, c.policy = map[*verdict.Cluster]*findings.ChunkResult{}, waivers
		c.findEffects()
		for _, cluster := range c.concerned() {
			covered := coverage.OfReading(cluster)
			c.describe(&covered, cluster)
			if result := c.results[cluster]; result != nil {
				result.Seal()
				totals.Add(cluster, &covered, []*findings.ChunkResult{result})
			}
			r.Coverage = append(r.Coverage, covered)
		}
	}
	totals.Finish()
	r.Waivers = nil // They are the audit's, so most are unused here.
	return r, nil
}

func (c *change) findEffects() {
	c.followDeletions()
	c.reportDeletions()
	for _, a := range c.appliers {
		if c.survives(a) {
			c.reportApplies(a)
		}
	}
	for _, release := range c.Releases {
		c.reportChart(release)
	}
	c.reportForcedDeletions()
	c.reportReferences()
}

// checkOnly refuses a preview of one applier that can say nothing.
func (c *change) checkOnly() error {
	switch a := c.appliers[0]; {
	case a.Unbuilt != nil:
		return fmt.Errorf("%s was not built: %w", a, a.Unbuilt)
	case a.Spec.Build != nil && a.Spec.Build.Failure != "":
		return fmt.Errorf("the build of %s failed: %s", a, strings.Join(append([]string{failureOf(a.Spec.Build)}, a.Spec.Build.Lacks...), "; "))
	case a.target == c.elsewhere:
		return fmt.Errorf("%s applies to another cluster, which is not among the contexts read: add that context, or its snapshot", a)
	}
	return nil
}

// concerned returns the clusters that the change applies to.
func (c *change) concerned() []*verdict.Cluster {
	return slices.DeleteFunc(slices.Clone(c.home.Fleet.Clusters), func(cluster *verdict.Cluster) bool {
		return cluster != c.home && c.results[cluster] == nil &&
			!slices.ContainsFunc(c.appliers, func(a *applier) bool { return a.target == cluster && cluster != c.elsewhere })
	})
}

// effectPass is what an effect sees: an object, and the applier that would write it or delete it.
type effectPass struct {
	*check.Pass
	*change
	// Previewed is that applier's claim.
	Previewed *verdict.Claim
	// manifest is what it would apply, or nil.
	manifest *snapshot.Manifest
	// isOld is set if the manifest may be the one that Flux already applies.
	isOld bool
}

func (c *change) passOver(target *verdict.Cluster, object *snapshot.Object, by *verdict.Applier) *effectPass {
	p := &effectPass{Pass: check.NewPass(target.Name, c.now, c.names), change: c}
	p.Subject = target.Subject(object)
	p.Previewed = p.PreviewClaim(by)
	p.manifest = p.Previewed.Manifest
	return p
}

// run runs effects, and keeps what they find.
func (p *effectPass) run(effects ...*effect) {
	rules := make([]*check.Rule, len(effects))
	for i, e := range effects {
		rules[i] = e.rule(func(*check.Pass) { e.run(p) })
	}
	for _, f := range p.Run(rules) {
		f.Check = effects[slices.Index(rules, f.Check)].Rule
		if p.results[p.Cluster] == nil {
			p.results[p.Cluster] = findings.NewChunkResult()
		}
		f.Category = ""
		if p.isOld && slices.Contains(standing, f.Rule) {
			f.Severity, f.Message = model.Info, f.Message+" It may have been so before this change."
		}
		p.results[p.Cluster].Add(f, p.policy, policy.Circumstances{ContextName: p.Cluster.Name, MadeBy: cmp.Or(f.Time, p.now)})
	}
}

// add keeps one finding of an effect.
func (p *effectPass) add(e *effect, d check.Draft) {
	p.run(&effect{e.Rule, func(p *effectPass) { p.report(d) }})
}

// standing are the effects that a manifest has whether or not it has changed.
var standing = []string{"dropped-field", "exemption-ineffective", "field-pinned", "multiple-appliers"}

// report reports an effect of the previewed apply.
func (p *effectPass) report(d check.Draft) {
	d.Severity, d.Applier = cmp.Or(d.Severity, model.Severity(p.Rule.Severity)), p.Previewed.Applier
	p.Report(d)
}

// isLive reports whether the object was seen in the cluster.
func (p *effectPass) isLive() bool { return p.Cluster.Find(p.Ref()) != nil }

// isApplied reports whether the apply would write the object.
func (p *effectPass) isApplied() bool {
	marker, stopped := p.Previewed.OptOut(optout.StopsApply)
	return p.Previewed.Manifest != nil && (!stopped || marker.Meant == optout.IfNotPresent && !p.isLive() && !p.Previewed.Listed)
}

// objectOrStandIn returns an object of the cluster, or one that only names it.
func objectOrStandIn(cluster *verdict.Cluster, ref snapshot.Ref, version string) *snapshot.Object {
	if object := cluster.Find(ref); object != nil {
		return object
	}
	return &snapshot.Object{Type: &snapshot.Type{GroupKind: ref.GroupKind, Version: cmp.Or(version, "v1")}, Namespace: ref.Namespace, Name: ref.Name}
}
