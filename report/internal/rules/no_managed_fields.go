package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var noManagedFields = &check.Rule{
	Rule: model.Rule{
		ID: "no-managed-fields", Family: model.Stale, Severity: "warning",
		Summary:     "Ownership is not tracked on the object.",
		Explanation: "Its managedFields were cleared, or it predates them.",
		Remedy:      "Apply it server-side once, and find the client that cleared them.",
	},
	Evidence: check.Object | check.Appliers, Count: notCounted, Run: checkNoManagedFields,
}

func checkNoManagedFields(p *check.Pass) {
	if len(p.Entries) > 0 || p.Is(snapshot.Damaged) || !p.IsAudited() {
		return
	}
	next := advice.Say("Apply it once with `kubectl apply --server-side` from its manifest, or add it to a source that Flux applies.")
	if len(p.Claims) > 0 {
		next = p.InSource("Make any change to it, such as a new annotation, in ", p.Claims[0].Applier, ", so that it is applied again.")
	}
	p.Report(check.Draft{
		Headline: model.Headline{Before: "There are no managedFields on "},
		Severity: model.Warning, Summary: "it has no managedFields",
		Message: "The object has no managedFields, so no write to it can be traced.",
		Advice:  next.Then("Tracking starts again with that apply."),
	})
}
