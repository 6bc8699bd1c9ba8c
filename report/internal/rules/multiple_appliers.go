package rules

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

var multipleAppliers = &check.Rule{
	Rule: model.Rule{
		ID: "multiple-appliers", Family: model.Contested, Severity: "error",
		Summary:     "Two inventories list the object.",
		Explanation: "Each applier rewrites it, and either may prune it. One that only lists it, as under an opt-out, does not count.",
		Remedy:      "Protect it from pruning, then keep it in one source.",
	},
	Evidence: check.Object | check.Appliers | check.Source, Count: twoOwners, Run: checkMultipleAppliers,
}

func checkMultipleAppliers(p *check.Pass) {
	if len(p.Claims) < 2 {
		return
	}
	var names, places, managers, evidence []string
	for _, claim := range p.Claims {
		if claim.Listed && claim.Writes() {
			names = append(names, claim.String())
			places = append(places, p.Named(claim.Applier))
			managers = append(managers, claim.Role.Manager)
			evidence = append(evidence, "the inventory of "+claim.String()+" lists the object")
		}
	}
	if len(names) < 2 {
		return
	}
	p.Report(check.Draft{
		Severity: model.Error, Managers: check.SortedOnce(managers), Evidence: evidence,
		Headline: model.Headline{Before: words.List(names) + " each apply "},
		Summary:  "applied by " + words.List(names),
		Message:  words.List(names) + " each apply the object, so they overwrite each other and one may prune it.",
		Advice: advice.Say("Keep the object in one of these: " + strings.Join(places, "; ") + ".").
			Then("Before you remove it from another, protect it there from pruning (" +
				optout.PruneDisabled.String() + ", " + optout.OperatorNoPrune.String() + ", or " + verdict.HelmKeep + " in a chart)."),
	})
}
