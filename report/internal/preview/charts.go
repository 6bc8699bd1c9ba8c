package preview

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

func isBuilt(build *snapshot.Build) bool { return build != nil && build.Failure == "" }

// leavingChart returns the objects that a release has, and that its new rendering lacks. An upgrade deletes them.
func (c *change) leavingChart(r *snapshot.ProposedRelease) []snapshot.Ref {
	today := c.today.Applier(r.Ref)
	if today == nil || !isBuilt(r.Is) || c.deletions[place{c.home, r.Ref}] != nil {
		return nil
	}
	return slices.DeleteFunc(listedBy(today, c.today), func(ref snapshot.Ref) bool {
		// What the old rendering lacks too comes from a value or a folder that was not rendered.
		return manifestIn(r.Is, ref) != nil || isBuilt(r.Was) && manifestIn(r.Was, ref) == nil
	})
}

// mayHideObjects reports whether the rendering may lack objects that Flux's own would have, with no old rendering to tell them by.
func mayHideObjects(r *snapshot.ProposedRelease) bool {
	if isBuilt(r.Was) {
		return r.Is.Unnamed > r.Was.Unnamed
	}
	return r.LacksValues || r.Is.Unnamed > 0
}

// pruneChart follows what an upgrade deletes.
func (c *change) pruneChart(r *snapshot.ProposedRelease) {
	release, leaving := c.home.Applier(r.Ref), c.leavingChart(r)
	switch {
	case release == nil || slices.ContainsFunc(c.uninstalls, func(d *deletion) bool { return d.Ref == r.Ref }):
	case r.IsRenamed:
		c.deleteApplied(&deletion{place: place{c.home, r.Ref}, by: release, isUninstall: true, why: anotherChart}, "")
	case len(leaving) > 0 && !mayHideObjects(r):
		for _, ref := range leaving {
			c.remove(&deletion{place: place{c.home, ref}, by: release, why: "leaves the chart of " + release.String()})
		}
	}
}

func (c *change) chartGaps(r *snapshot.ProposedRelease) []snapshot.Gap {
	switch {
	case r.Unbuilt != nil:
		return []snapshot.Gap{{Reason: "its chart was not rendered: " + r.Unbuilt.Reason, Needs: r.Unbuilt.Needs}}
	case r.Was != nil && r.Was.Failure != "" && c.Against == snapshot.ABase && (r.Is == nil || isBuilt(r.Is)):
		return []snapshot.Gap{{Reason: "what leaves its chart is not known, because that fails in the base: " + r.Was.Failure}}
	case len(c.leavingChart(r)) > 0 && mayHideObjects(r):
		return []snapshot.Gap{{Reason: "a value that is not at hand decides whether it deletes " + words.Count(len(c.leavingChart(r)), "object")}}
	}
	return nil
}

// reportChart says what a release's new rendering does.
func (c *change) reportChart(r *snapshot.ProposedRelease) {
	release := c.home.Applier(r.Ref)
	if release == nil || r.Is == nil || c.deletions[place{c.home, r.Ref}] != nil {
		return
	}
	own := c.passOver(c.home, release.Object, release)
	if r.Is.Failure != "" {
		d := check.Draft{Summary: "its chart fails", Message: "The release fails: " + r.Is.Failure + ".",
			Advice: advice.Say("Fix the values or the chart.")}
		if r.Was != nil && r.Was.Failure == r.Is.Failure {
			d.Severity, d.Message = model.Info, d.Message+" It was so before this change."
		}
		own.add(applyFails, d)
		return
	}
	if keys := words.Some(advice.Clipped(r.IgnoredValues), 10); len(r.IgnoredValues) > 0 {
		own.add(valueIgnored, check.Draft{
			Summary: "its chart ignores " + keys, Message: "The chart's values and schema do not have " + keys +
				", and it renders the same without that.",
			Advice: advice.Say("Check the spelling, and whether the chart has renamed the key."),
		})
	}
	if r.LacksValues {
		c.note(release.String(), "its chart was rendered without the values that are not at hand")
	}
	for i := range r.Is.Manifests {
		c.reportChartObject(r, release, &r.Is.Manifests[i])
	}
}

func (c *change) reportChartObject(r *snapshot.ProposedRelease, release *verdict.Applier, manifest *snapshot.Manifest) {
	was := manifestIn(r.Was, manifest.Ref)
	if manifest.Change.IsUnsure || was != nil && was.Change.Fingerprint == manifest.Change.Fingerprint ||
		c.deletions[place{c.home, manifest.Ref}] != nil {
		return
	}
	p := c.passOver(c.home, objectOrStandIn(c.home, manifest.Ref, manifest.Version), release)
	p.manifest = manifest
	isNew := c.today.Applier(r.Ref) == nil
	switch {
	case c.Against == snapshot.Nothing:
	case !c.exists(place{c.home, manifest.Ref}) && (isNew || isBuilt(r.Was) || c.Against == snapshot.TheCluster):
		p.add(objectCreated, check.Draft{
			Summary: "creates the object", Message: "The chart of " + release.String() + " newly renders the object.",
			Advice: advice.Say("Check that this is meant."),
		})
	default:
		p.reportChartChanges(r, was)
	}
	// A chart may choose a version by what the cluster serves, which only a live one tells it.
	if c.Against == snapshot.TheCluster && c.home.Origin == snapshot.Live {
		c.reportVersion(release, c.home, manifest, was == nil || was.Version != manifest.Version)
	}
	for _, refusal := range manifest.Change.Refusals {
		if p.failsUpgrade(r, refusal, was) {
			d := p.describeRefusal(refusal)
			d.Fields, d.Message = []snapshot.Path{refusal.Field}, p.inFile()+d.Message+" The release of "+release.String()+" fails."
			p.add(applyFails, d)
		}
	}
}

// reportChartChanges leaves out the differences from the cluster that the old rendering has too. They come from values that are not at hand.
func (p *effectPass) reportChartChanges(r *snapshot.ProposedRelease, was *snapshot.Manifest) {
	changed := p.manifest.Change.Changed
	if was != nil && p.Against == snapshot.TheCluster {
		changed = slices.DeleteFunc(slices.Clone(changed), func(v snapshot.Value) bool { return slices.Contains(was.Change.Changed, v) })
	}
	if was != nil {
		changed = append(slices.Clip(changed), versionChange(p.manifest, was.Version)...)
	}
	if len(changed) > 0 && (was != nil || !r.LacksValues) {
		p.add(objectChanged, p.describeChanges(changed))
	}
	if was == nil {
		return
	}
	if removed := slices.DeleteFunc(slices.Collect(was.Fields.Leaves()), p.manifest.Fields.Touches); len(removed) > 0 {
		p.add(fieldRemoved, p.describeRemoval(removed))
	}
}

func (p *effectPass) failsUpgrade(r *snapshot.ProposedRelease, refusal snapshot.Refusal, was *snapshot.Manifest) bool {
	isSame := func(old snapshot.Refusal) bool { return old.Cause == refusal.Cause && old.Field == refusal.Field }
	switch {
	case was != nil && slices.ContainsFunc(was.Change.Refusals, isSame), was == nil && r.LacksValues:
		return false // The old rendering is no better, or a value that is not at hand may mend it.
	case refusal.Cause == snapshot.ImmutableDropped:
		return slices.ContainsFunc(refusal.Dropped, p.ownsAlone) && (was != nil || p.Previewed.Owns(refusal.Field) && p.isAppliedServerSide())
	}
	// A client-side upgrade clears the old strategy, and only warns of a field that it does not know.
	return !slices.Contains([]snapshot.RefusalCause{snapshot.RollingUpdateStays, snapshot.NoSuchField, snapshot.NoSuchFluxField}, refusal.Cause)
}

// isAppliedServerSide reports whether the applier's entry holds only what it declared.
func (p *effectPass) isAppliedServerSide() bool {
	own := p.EntryOf(p.Previewed.Role)
	return own != nil && own.Operation == snapshot.Apply
}
