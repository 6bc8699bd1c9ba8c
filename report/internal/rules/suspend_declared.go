package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var suspendDeclared = &check.Rule{
	Rule: model.Rule{
		ID: "suspend-declared", Family: model.Contested, Severity: "warning",
		Summary:     "An applier declares spec.suspend, so a manual suspend or resume is undone.",
		Explanation: "Even `suspend: false` owns the field, as does a suspending annotation declared as `enabled`.",
		Remedy:      "Remove it from the source, or change it only there.",
	},
	Evidence: check.Verdicts, Count: byVerdict, Run: checkSuspendDeclared,
}

func checkSuspendDeclared(p *check.Pass) {
	field, isSuspended := ownership.SuspendField(p.Object)
	if field == ownership.Suspend && !advice.HasSuspend(p.Object) {
		return
	}
	managers := declarersOf(p, field)
	if len(managers) == 0 {
		return
	}
	outcome := p.Judge(verdict.By(suspendsWith(field), field))
	if outcome.Verdict == model.Sticks {
		return
	}
	applying := slices.DeleteFunc(ownership.Owners(p.Object, field), func(e *snapshot.Entry) bool {
		return e.Operation != snapshot.Apply
	})
	managers = check.SortedOnce(append(managers, check.ManagersOf(applying)...))
	name := p.FieldName(field)
	manual, others := "suspension", ""
	if len(managers) > 1 {
		others = ", and from the other appliers' manifests"
	}
	next := p.InDeclarer("Remove "+name+" from ", &outcome, others+", so that a suspension by hand holds.").
		Then("Until then, suspend the object in that source.")
	if isSuspended {
		manual = "change to it"
		if slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Owns(field) }) || len(applying) > 0 {
			next = liftDeclared(p, name, &outcome)
		}
	}
	p.Report(check.Draft{
		Severity: model.Warning, Fields: []snapshot.Path{field}, Managers: managers, Outcome: &outcome,
		Headline: model.Headline{Before: "The source declares " + name + " for "},
		Summary:  name + " is declared",
		Opening:  name + " is declared by " + words.List(advice.Clipped(managers)) + ".",
		Message:  p.Forecast(&outcome, "a manual "+manual),
		Advice:   next,
	})
}

func liftDeclared(p *check.Pass, what string, outcome *verdict.Outcome) advice.Advice {
	return advice.Say("The suspension is declared.").
		Then(p.InDeclarer("To lift it, remove "+what+" from ", outcome, "; lifting it by hand would not last.").Sentences())
}

// suspendsWith is the manager of the usual way to suspend through that field.
func suspendsWith(field snapshot.Path) string {
	if field == ownership.Suspend {
		return "flux"
	}
	return advice.KeptManager
}
