package preview

import (
	"reflect"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// upgrade is why a HelmRelease writes its objects again.
type upgrade struct {
	// reason ends a sentence that begins with the HelmRelease.
	reason string
	isSure bool
	// onlyCorrects is set if there is no new release, and only drift correction runs.
	onlyCorrects bool
	// mayBeNoChange is set if nothing shows that the change touches the release at all.
	mayBeNoChange bool
}

// differs says whether a manifest changes a field that feeds a release.
func (c *change) differs(a *applier, manifest *snapshot.Manifest) snapshot.Comparison {
	age, result := c.ageOf(a, manifest), snapshot.Same
	switch {
	case age == unchanged || manifest.Change == nil || len(schema.UpgradeInputs(manifest.GroupKind)) == 0:
		return snapshot.Same
	case a.Was != nil && manifest.IsSecret():
		return snapshot.Different
	case !manifest.Change.Compared:
		return snapshot.Unsure
	}
	for _, field := range schema.UpgradeInputs(manifest.GroupKind) {
		if is := differenceAt(manifest.Change, field); is == snapshot.Unsure {
			result = is
		} else if is != "" && (is != snapshot.Removed || c.ownedByApplier(manifest.Ref, field)) {
			return snapshot.Different
		}
	}
	return result
}

func (c *change) ownedByApplier(ref snapshot.Ref, field snapshot.Path) bool {
	object := c.today.Find(ref)
	return object != nil && slices.ContainsFunc(ownership.Owners(object, field),
		func(e *snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) })
}

// upgradeOf returns the zero upgrade for a HelmRelease that the change leaves alone.
func (c *change) upgradeOf(a *applier, manifest *snapshot.Manifest, before, after *verdict.Applier) (found upgrade) {
	consider := func(is snapshot.Comparison, age age, reason string) {
		if is != snapshot.Same && !found.isSure && (found.reason == "" || is == snapshot.Different || found.mayBeNoChange) {
			found = upgrade{reason: reason, isSure: is == snapshot.Different, mayBeNoChange: is != snapshot.Different && age != changed}
		}
	}
	consider(c.differs(a, manifest), c.ageOf(a, manifest), "upgrades to a new chart or new values")
	for _, input := range after.Spec.Inputs {
		for _, declarer := range c.declarers[place{c.home, input}] {
			declared := manifestIn(declarer.Spec.Build, input)
			consider(c.differs(declarer, declared), c.ageOf(declarer, declared), "upgrades for the change to "+input.String())
		}
	}
	applied, _, _ := strings.Cut(before.Spec.Revision, "+")
	if version, _, _ := strings.Cut(manifest.Change.ChartVersion, "+"); version != "" && applied != "" && version != applied {
		consider(snapshot.Different, changed, "upgrades to the chart version "+words.Clip(version))
	} else if version != "" && after.Spec.Helm.FollowsRevision {
		consider(snapshot.Unsure, mayBeUnchanged, "upgrades at each new commit")
	}
	corrects := after.Spec.Helm.DriftMode == "enabled"
	switch resumes := before.Is(snapshot.Suspended) && !after.Is(snapshot.Suspended); {
	case after.Is(snapshot.Suspended):
		return upgrade{}
	case found.isSure:
	case resumes && corrects:
		return upgrade{reason: "resumes, and corrects drift", isSure: true, onlyCorrects: true}
	case corrects && before.Spec.Helm.DriftMode != "enabled":
		return upgrade{reason: "begins to correct drift", isSure: true, onlyCorrects: true}
	case corrects && !reflect.DeepEqual(before.Spec.Ignore, after.Spec.Ignore):
		return upgrade{reason: "changes what its drift correction ignores", isSure: true, onlyCorrects: true}
	case resumes:
		return upgrade{reason: "resumes, and upgrades if anything changed while it was suspended"}
	}
	return found
}

// reportUpgrade says what a HelmRelease undoes when the change makes it write its objects again.
func (c *change) reportUpgrade(a *applier, manifest *snapshot.Manifest) {
	before, after := c.today.Applier(manifest.Ref), c.home.Applier(manifest.Ref)
	if before == nil || before.Spec.Helm == nil || c.deletions[place{c.home, manifest.Ref}] != nil {
		return
	}
	u := c.upgradeOf(a, manifest, before, after)
	if u.reason == "" {
		return
	}
	if u.isSure && !u.onlyCorrects {
		c.reportUpgraded(a, after, u)
	}
	target := c.targetOf(after)
	for _, ref := range listedBy(after, target) {
		if c.deletions[place{target, ref}] == nil && (target.Find(ref) != nil || target.FindMissing(ref) != nil) {
			c.reportWiped(target, ref, after, u)
		}
	}
}

func (c *change) reportUpgraded(a *applier, release *verdict.Applier, u upgrade) {
	p := c.passOver(c.home, release.Object, a.Applier)
	d := check.Draft{
		Summary: "upgrades", Message: "It " + u.reason + ".", Advice: advice.Say("Check that this is meant."),
	}
	if !slices.ContainsFunc(c.Releases, func(r *snapshot.ProposedRelease) bool { return r.Ref == release.Ref() && r.Is != nil }) {
		d.Message += " Its chart was not rendered, so what that changes was not examined."
	}
	if c.Against != snapshot.TheCluster {
		d.Message += " The upgrade may wipe manual changes. Listing them needs " + p.ask(inputs.LiveValues) + "."
	} else if !release.HasSource() {
		d.Message += " A field that someone removed comes back too. Seeing that needs " + p.ask(inputs.HelmReleases) + "."
	}
	p.add(releaseUpgraded, d)
}

// manualChanges returns what an audit finds of people's changes to one object.
func (c *change) manualChanges(cluster *verdict.Cluster, ref snapshot.Ref) (found []check.Found) {
	p := check.NewPass(cluster.Name, c.now, c.names)
	if object := cluster.Find(ref); object != nil {
		p.Reset(cluster, object)
	} else if missing := cluster.FindMissing(ref); missing != nil {
		p.ResetToMissing(cluster, missing)
	} else {
		return nil
	}
	return slices.DeleteFunc(p.Run(rules.All), func(f check.Found) bool {
		return f.Rule != "out-of-band-change" && f.Rule != "object-missing" || f.Verdict == model.Sticks
	})
}

func (c *change) reportWiped(target *verdict.Cluster, ref snapshot.Ref, release *verdict.Applier, u upgrade) {
	var drafts []check.Draft
	p := c.passOver(target, objectOrStandIn(target, ref, ""), release)
	for _, f := range c.manualChanges(target, ref) {
		undoneAnyway := slices.ContainsFunc(c.manualChanges(c.todayOf(target), ref), func(now check.Found) bool {
			return now.ID == f.ID && now.Verdict == model.Reverted && slices.Equal(now.Fields, f.Fields)
		})
		if undoneAnyway || u.onlyCorrects && f.Verdict == model.Deferred {
			continue
		}
		d := check.Draft{
			Entry: f.Entry, Users: f.Users, Fields: f.Paths, Values: f.Values, Evidence: f.Evidence, Assumptions: f.Assumptions,
			Summary: "wiped when " + release.String() + " " + u.reason, Message: "A manual change is undone: " + f.Summary + ".",
			Advice: advice.Say("To keep the change, put it in the values of " + release.String() + " with this merge."),
		}
		if f.Verdict == model.Unknown || !u.isSure {
			d.Severity, d.Summary = model.Warning, "may be wiped if "+release.String()+" "+u.reason
			d.Message = "A manual change may be undone: " + f.Summary + "."
		}
		if len(f.Values) > 0 {
			d.Message += " " + p.Compared(p.Previewed, f.Values)
		}
		if f.Verdict == model.Unknown {
			d.Message += " Telling needs " + p.ask(inputs.HelmReleases) + "."
		}
		if u.mayBeNoChange {
			d.Severity = model.Info
		}
		drafts = append(drafts, d)
	}
	for _, d := range drafts {
		p.add(changeWiped, d)
	}
}
