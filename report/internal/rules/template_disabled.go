package rules

import (
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

var templateDisabled = &check.Rule{
	Rule: model.Rule{
		ID: "template-disabled", Family: model.Exemption, Severity: "warning",
		Summary:     "A ResourceSet's template marks an object `reconcile: disabled`, which deletes it.",
		Explanation: "The object leaves the set, so the operator prunes it.",
		Remedy:      "To keep it, first give it `fluxcd.controlplane.io/prune: disabled`.",
	},
	Evidence: check.Object | check.Templates, Count: notCounted, Run: checkTemplateDisabled,
}

func checkTemplateDisabled(p *check.Pass) {
	applier := p.Details().Applier
	if applier == nil || applier.Templates == nil || len(applier.Templates.Disabled) == 0 {
		return
	}
	var names []string
	for _, ref := range applier.Templates.Disabled {
		names = append(names, words.Clip(ref.String()))
	}
	p.Report(check.Draft{
		Headline: model.Headline{Before: "A template of ", After: " disables objects, which deletes them"},
		Severity: model.Warning, Evidence: names, Summary: "a template disables objects, which deletes them",
		Message: "Its templates mark " + words.Some(names, 3) + " with " + optout.OperatorDisabled.String() +
			". That leaves them out of the set, so they are deleted and not frozen.",
		Advice: advice.Say("If they should not exist, nothing needs doing.").Then("To keep one, remove the marker from the templates of " +
			p.Ref().String() + ", add " + optout.OperatorNoPrune.String() + ", let that apply, and only then disable it."),
	})
}
