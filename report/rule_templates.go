package report

import (
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var templateDisabled = Rule{
	ID: "template-disabled", Family: Exemption, Severity: "warning",
	Summary: "A ResourceSet's template marks an object `reconcile: disabled`, which deletes it.",
	Explanation: "In a template, `fluxcd.controlplane.io/reconcile: disabled` leaves the object out of the set, so the operator prunes " +
		"it rather than freezing it. Templates are rendered with their inputs, in resources, resourcesTemplate and steps.",
	Remedy: "If the object must stay, put `fluxcd.controlplane.io/prune: disabled` on it before it leaves the set.",
	check: func(p *pass) {
		applier := p.Details().Applier
		if applier == nil || applier.Templates == nil || len(applier.Templates.Disabled) == 0 {
			return
		}
		var names []string
		for _, ref := range applier.Templates.Disabled {
			names = append(names, words.Clip(ref.String()))
		}
		p.report(draft{
			severity: Warning, evidence: names, summary: "a template disables objects, which deletes them",
			message: "Its templates mark " + words.Some(names, 3) + " with " + verdict.OperatorDisabled.String() +
				". That leaves them out of the set, so they are deleted and not frozen.",
			advice: advice{prose: "If they should not exist, nothing needs doing. To keep one, remove the marker from the templates of " +
				p.Ref().String() + ", add " +
				verdict.OperatorNoPrune.String() + ", let that apply, and only then disable it."},
		})
	},
}
