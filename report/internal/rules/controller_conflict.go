package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var controllerConflict = &check.Rule{
	Rule: model.Rule{
		ID: "controller-conflict", Family: model.Contested, Severity: "warning",
		Summary:     "A controller keeps rewriting a field that an applier declares.",
		Explanation: "A webhook's caBundle is an example. It needs the same evidence as autoscaler-conflict.",
		Remedy:      "Remove the field from the source, or add an ignore rule.",
	},
	Evidence: check.Verdicts, Count: byVerdict, Run: checkControllerConflict,
}

func checkControllerConflict(p *check.Pass) {
	if len(p.Claims) == 0 {
		return
	}
	for _, entry := range p.EntriesWhere(func(e *snapshot.Entry) bool { return p.Class(e).IsRoutine() && !snapshot.IsApplierManager(e.Manager) }) {
		var groups check.ByVerdict
		for _, field := range check.SubstantialFields(entry, func(field snapshot.Path) bool {
			return field != ownership.Replicas && isChangedBy(p, entry, field) &&
				slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Declares(field) })
		}) {
			if outcome := p.Judge(verdict.Made(entry, field)); outcome.Verdict != model.Sticks {
				groups.Add(field, outcome)
			}
		}
		for i := range groups {
			group, name := &groups[i], words.Clip(entry.Manager)
			next := p.InDeclarer("Remove "+p.FieldList(group.Fields)+" from ", &group.Outcome, ", and leave that to "+name+".")
			if group.Claim != nil && group.Claim.IgnoreSetting() != "" {
				next = next.Then("If it cannot be left out, list it under " + group.Claim.IgnoreSetting() + " of " + group.Claim.String() + ".")
			}
			p.Report(check.Draft{
				Severity: model.Warning, Entry: entry, Fields: group.Fields, Values: p.Values(group.Claim, group.Fields),
				Outcome: &group.Outcome, Advice: next,
				Headline: model.Headline{Before: name + " and Flux overwrite each other in "},
				Summary:  name + " and Flux overwrite each other's " + p.Briefly(group.Fields),
				Message: name + " has rewritten " + p.FieldList(group.Fields) + ", which the source declares. " +
					p.Forecast(&group.Outcome, "that") + " " + name + " then writes it again.",
			})
		}
	}
}
