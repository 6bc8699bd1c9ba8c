package rules

import (
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var objectMissing = &check.Rule{
	Rule: model.Rule{
		ID: "object-missing", Family: model.Contested, Severity: "error if Flux will create it again, else warning",
		Summary: "An inventory or a release lists an object that is not there.",
		Explanation: "From files it needs " + inputs.WholeCluster +
			". Hooks, Jobs that may have a TTL, opted-out objects and what a failed release " +
			"never made do not count.",
		Remedy: "Let Flux create it again, or remove it from the source.",
	},
	Evidence: check.Verdicts | check.Presence, Count: byVerdict, OfMissing: true, Run: checkObjectMissing,
}

func checkObjectMissing(p *check.Pass) {
	outcome, deleted := p.Recreation()
	if !deleted {
		return
	}
	claim := outcome.Claim
	users, at := p.Remover(nil)
	d := check.Draft{
		Headline: model.Headline{Verb: "deleted"},
		Severity: model.Warning, Category: model.Outage, Outcome: &outcome, Users: users, Time: at, Summary: advice.Who(users) + " deleted it",
		Opening: advice.WhoFirst(users) + " deleted it: " + claim.String() + " lists it, and it is not there.",
		Message: p.Forecast(&outcome, "the deletion"),
		Advice:  p.InSource("If it should stay deleted, remove it from ", claim.Applier, "."), PartOf: helmCommandBehind(p, nil),
	}
	if outcome.Verdict == model.Reverted {
		d.Severity = model.Error
	}
	bringBack := advice.Say("Bring it back, if it should be there.").Then(d.Advice.Sentences())
	d.Undo = p.Undo(&outcome, nil)
	switch helm := claim.Spec.Helm; {
	case d.Undo != "" && outcome.Verdict == model.Reverted:
		d.Advice = bringBack.Then("To have Flux create it now, reconcile.").Run(d.Undo)
	case d.Undo != "":
		d.Advice = bringBack.Then("To have it now, force an upgrade, which undoes the release's other manual changes too.").Run(d.Undo)
	case outcome.Verdict != model.Deferred:
	case helm != nil && helm.DriftMode == "warn" && claim.Spec.Ready != "False" && !ownership.IsSuspended(claim.Object):
		d.Advice = d.Advice.Then("To bring it back, set spec.driftDetection.mode to enabled or change the values, in the source of " +
			claim.String() + ". Either undoes the release's other manual changes too.")
	default:
		d.Advice = d.Advice.Then("It comes back when " + outcome.Until + ".")
	}
	rankDeletion(p, &d)
	p.Report(d)
}
