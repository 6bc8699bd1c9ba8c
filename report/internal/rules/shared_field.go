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

var sharedField = &check.Rule{
	Rule: model.Rule{
		ID: "shared-field", Family: model.Contested, Severity: "warning",
		Summary:     "Two appliers declare the same field.",
		Explanation: "They agree today. When one source changes, they overwrite each other.",
		Remedy:      "Declare the field in one place.",
	},
	Evidence: check.Object | check.Appliers, Count: twoOwners, Run: checkSharedField,
}

func checkSharedField(p *check.Pass) {
	appliers := p.EntriesWhere(func(entry *snapshot.Entry) bool {
		return p.IsOtherApplier(entry) && !p.Class(entry).IsRoutine() ||
			slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return ownership.WrittenBy(c.Role, entry) && c.Writes() })
	})
	if len(appliers) < 2 || !p.IsAudited() {
		return
	}
	var fields []snapshot.Path
	var sharing []*snapshot.Entry
	seen := map[snapshot.Path]bool{}
	for _, entry := range appliers {
		for _, field := range check.SubstantialFields(entry, func(field snapshot.Path) bool {
			return !p.IsMarkerField(field) &&
				slices.ContainsFunc(appliers, func(e *snapshot.Entry) bool { return e.Manager != entry.Manager && e.Fields.HasLeaf(field) })
		}) {
			sharing = append(sharing, entry)
			if !seen[field] {
				fields, seen[field] = append(fields, field), true
			}
		}
	}
	if len(fields) == 0 {
		return
	}
	managers := check.ManagersOf(sharing)
	d := check.Draft{Severity: model.Warning, Fields: fields, Managers: managers,
		Headline: model.Headline{Before: words.List(advice.Clipped(managers)) + " declare the same fields of "},
		Summary:  words.List(advice.Clipped(managers)) + " declare the same fields"}
	d.Opening = words.List(advice.Clipped(managers)) + " each declare " + p.FieldList(fields) + "."
	d.Message = "When one changes a value they will overwrite each other, and none can remove these fields alone."
	d.Advice = advice.Say("Choose one applier, and remove these fields from the others' manifests.")
	if len(p.Claims) > 0 {
		d.Advice = p.InSource("Keep these fields in ", p.Claims[0].Applier,
			" and remove them from the other appliers' manifests, or the other way round.")
	}
	if slices.ContainsFunc(sharing, p.IsOtherApplier) {
		d.Assumptions = []string{"the appliers that are not Flux's are still in use"}
	}
	p.Report(d)
}
