package preview

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// effect is one thing that a change can do.
type effect struct {
	*check.Rule
	// run is nil for an effect that is found by following the change, and not by looking at a manifest.
	run func(*effectPass)
}

func newEffect(id, severity, summary string, run func(*effectPass)) *effect {
	rule := &check.Rule{Rule: model.Rule{ID: id, Family: model.Previewed, Severity: severity, Summary: summary}}
	if i := slices.IndexFunc(rules.All, func(audited *check.Rule) bool { return audited.ID == id }); i >= 0 {
		rule.Count = rules.All[i].Count
	}
	return &effect{rule, run}
}

func (e *effect) rule(run func(*check.Pass)) *check.Rule {
	return &check.Rule{Rule: e.Rule.Rule, Run: run}
}

const bySeverityOfKind = "warning; error for a Namespace, a claim, a volume, a CRD or a StatefulSet"

var (
	changeWiped  = newEffect("change-wiped", "error", "The apply, or the upgrade of a HelmRelease, undoes a manual change.", wipedChanges)
	applyFails   = newEffect("apply-fails", "error", "The build fails, or the apply will be refused.", refusedApply)
	objectPruned = newEffect("object-pruned", bySeverityOfKind,
		"The object is deleted: it leaves the source, or goes with its applier, its Namespace or its CRD.", recreatedObject)
	objectMoved = newEffect("object-moved", bySeverityOfKind+"; info if it is protected",
		"The object leaves one applier and joins another, and may be deleted on the way.", nil)
	objectProtected = newEffect("object-protected", "info", "The object leaves the source and is not deleted.", nil)
	releaseUpgraded = newEffect("release-upgraded", "info", "A HelmRelease upgrades.", nil)
	objectChanged   = newEffect("object-changed", "info", "A declared field gets another value.", changedFields)
	objectCreated   = newEffect("object-created", "info", "The object was not seen in the cluster.", createdObject)
	fieldRemoved    = newEffect("field-removed", "info", "A field leaves the source, and the object.", removedFields)
	valueIgnored    = newEffect("value-ignored", "warning", "The new chart does not use a key of a HelmRelease's values.", nil)
	brokenReference = newEffect("broken-reference", "error if the target is deleted or the circle is new; else warning",
		"An applier needs what nothing provides, or dependsOn goes in a circle.", nil)

	// ofManifests need no cluster, and ofObjects look at the object that is there.
	ofManifests = []*effect{
		newEffect("suspend-declared", "warning", "The manifests newly declare spec.suspend.", newSuspend),
		newEffect("autoscaler-conflict", "warning",
			"The manifests newly declare the replicas of an autoscaled workload, or newly autoscale declared ones.",
			newConflict),
		newEffect("multiple-appliers", "error", "Another applier has the object too.", rivalAppliers),
		newEffect("dropped-field", "warning", "A manifest's field would be dropped silently.",
			func(p *effectPass) { rules.ReportDropped(p.Pass, p.Previewed) }),
		newEffect("exemption-ineffective", "warning; error if it was meant to stop pruning", "A manifest has a new opt-out that does nothing.",
			func(p *effectPass) { rules.ReportNewDeadMarkers(p.Pass) }),
		newEffect("variable-emptied", "warning", "Substitution newly replaces a variable that has no value with nothing.", emptiedVariables),
		applyFails,
	}
	ofObjects = []*effect{
		newEffect("field-taken", "warning", "The manifests declare a field that another manager holds.", takenFields),
		changeWiped,
		newEffect("field-pinned", "warning", "A field leaves the source, but stays because another manager owns it too.", pinnedFields),
		fieldRemoved, objectChanged,
		objectPruned,
		newEffect("object-skipped", "info", "An opt-out keeps the manifest from being applied.", skippedObject),
		objectCreated,
	}
)

// Effects lists the rules of a preview.
func Effects() (all []*check.Rule) {
	for _, e := range slices.Concat(ofObjects, ofManifests, []*effect{objectMoved, objectProtected, releaseUpgraded, valueIgnored, brokenReference}) {
		all = append(all, e.Rule)
	}
	return all
}

// reportApplies says what one applier's next apply does.
func (c *change) reportApplies(a *applier) {
	c.reportBuild(a)
	if !a.isBuilt() {
		return
	}
	_, staysSuspended := ownership.SuspendField(a.Object)
	resumes := false
	if today := c.today.Applier(a.Ref()); today != nil {
		_, resumes = ownership.SuspendField(today.Object)
		resumes = resumes && !staysSuspended
	}
	for i := range a.Spec.Build.Manifests {
		manifest := &a.Spec.Build.Manifests[i]
		age, effects := c.ageOf(a, manifest), ofManifests
		if c.Against != snapshot.Nothing && (!staysSuspended || c.Only != nil) {
			effects = slices.Concat(ofObjects, ofManifests)
		}
		if newlyScaled := c.scaled[place{a.target, manifest.Ref}] && len(a.target.Autoscalers(manifest.Ref)) == 0; age != unchanged || resumes ||
			newlyScaled {
			p := c.passOver(a.target, objectOrStandIn(a.target, manifest.Ref, manifest.Version), a.Applier)
			p.isOld = age != changed
			p.run(effects...)
		}
		c.reportVersion(a.Applier, a.target, manifest, age == changed)
		if manifest.IsFlux() && manifest.Change != nil && a.target == c.home {
			c.reportUpgrade(a, manifest)
		}
	}
}
