package rules

import (
	"slices"
	"strconv"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

const helmByHandID = "helm-by-hand"

var helmByHand = &check.Rule{
	Rule: model.Rule{
		ID: helmByHandID, Family: model.Contested, Severity: "warning",
		Summary:     "Someone upgraded, rolled back or uninstalled a HelmRelease's release with Helm itself.",
		Explanation: "helm-controller undoes that at its next turn. The objects' own findings name this one in `partOf`.",
		Remedy:      "Make the change in the HelmRelease.",
	},
	Evidence: check.Object | check.HelmStorage, Count: notCounted, Run: checkHelmByHand,
}

func checkHelmByHand(p *check.Pass) {
	release := p.AsApplier()
	if release == nil || release.HelmByHand() == nil {
		return
	}
	byHand, outcome := release.HelmByHand(), release.ReleasingAgain()
	verb, how := describeHelmByHand(byHand)
	did := verb + " the release" + how
	d := check.Draft{
		Severity: model.Warning, Category: model.Changed, Outcome: &outcome, Managers: []string{"helm"}, Users: byHand.Users, Time: byHand.Time.UTC(),
		Headline: model.Headline{Verb: verb, Before: "the release of ", After: how},
		Summary:  advice.Who(byHand.Users) + " " + did, Opening: advice.WhoFirst(byHand.Users) + " " + did + ".",
		Message: describeRevisions(release.Spec.Helm, byHand) + p.Forecast(&outcome, "this"),
		Advice:  advice.Say("To keep the change, make it in the values or the chart version of the HelmRelease, in its source."),
	}
	if outcome.Verdict == model.Reverted {
		d.Undo = p.Undo(&outcome, nil)
	}
	switch {
	case byHand.Uninstalled:
		d.Category, d.Advice = model.Outage, advice.Say("If the release should stay away, remove the HelmRelease from its source.")
		if d.Undo != "" {
			d.Advice = advice.Say("Bring it back, if it should run.").Then(d.Advice.Sentences()).Then("To install it now, reconcile.").Run(d.Undo)
		}
	case byHand.Unstored:
		d.Advice = advice.Say("Check that no one is moving the release, and let Flux install it again over its objects.")
	case outcome.Verdict == model.Reverted && p.Judge(verdict.By("flux", ownership.Suspend)).Verdict == model.Sticks:
		d.Advice = d.Advice.Then("Until the HelmRelease has it, you can suspend it. The audit reports that until you resume it.").
			Run(p.Flux("suspend"))
	}
	if d.Undo != "" && !byHand.Uninstalled && !byHand.Unstored {
		d.Advice = d.Advice.Next("To undo it now, run `" + d.Undo + "`.")
	}
	d.Advice.Caveat = p.Undelivered(release)
	p.Report(d)
}

var helmVerbs = map[snapshot.HelmAction]string{
	snapshot.HelmInstall: "reinstalled", snapshot.HelmUpgrade: "upgraded", snapshot.HelmRollback: "rolled back",
	snapshot.HelmUninstall: "uninstalled",
}

func describeHelmByHand(byHand *verdict.HelmByHand) (did, how string) {
	var verbs []string
	for _, revision := range byHand.Revisions {
		if verb := helmVerbs[revision.Action]; !slices.Contains(verbs, verb) {
			verbs = append(verbs, verb)
		}
	}
	switch {
	case len(verbs) > 0:
		return words.List(verbs), " with Helm"
	case byHand.Uninstalled:
		return "uninstalled", " with Helm"
	case byHand.Unstored:
		return "uninstalled", " with Helm, or deleted its Secrets"
	}
	return "upgraded or rolled back", " with Helm"
}

// describeRevisions reads "Flux made revision 2, and Helm then made revision 3 (upgrade, failed) and 4 (rollback). ".
func describeRevisions(helm *snapshot.Helm, byHand *verdict.HelmByHand) string {
	var later []string
	for _, revision := range byHand.Revisions {
		action := string(revision.Action)
		if revision.Failed {
			action += ", failed"
		}
		if revision.Version != helm.Version {
			later = append(later, strconv.Itoa(revision.Version)+" ("+action+")")
		}
	}
	switch own := "Flux made revision " + strconv.Itoa(helm.Version); {
	case len(later) > 0:
		return own + ", and Helm then made revision " + words.List(later) + ". "
	case helm.Version > 0:
		return own + ". "
	}
	return ""
}

// helmCommandBehind returns the id of the helm-by-hand finding that explains an entry or, with none, a missing object. It may be empty.
func helmCommandBehind(p *check.Pass, entry *snapshot.Entry) string {
	for _, claim := range p.Claims {
		byHand := claim.HelmByHand()
		if byHand == nil {
			continue
		}
		if entry != nil && claim.IsReleasedByHand(entry) || entry == nil && (byHand.Uninstalled || p.WasRemovedByHelm()) {
			return check.FindingID(claim.Cluster.Name, helmByHandID, claim.Ref(), "")
		}
	}
	return ""
}
