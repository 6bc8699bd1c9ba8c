package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

var droppedField = &check.Rule{
	Rule: model.Rule{
		ID: "dropped-field", Family: model.Source, Severity: "warning",
		Summary: "A manifest declares a field that never reaches the cluster.",
		Explanation: "kustomize-controller drops unknown fields of built-in kinds, except Role and ClusterRole, and reports success. " +
			"It needs the source.",
		Remedy: "Move or respell the field.",
	},
	Evidence: check.Object | check.Appliers | check.Source | check.Variables, Count: notCounted, Run: checkDroppedField,
}

func checkDroppedField(p *check.Pass) {
	for _, claim := range p.Claims {
		ReportDropped(p, claim)
	}
}

// ReportDropped reports the fields of the claim's manifest that never reach the cluster.
func ReportDropped(p *check.Pass, claim *verdict.Claim) {
	manifest := claim.Built()
	if manifest == nil || len(manifest.Dropped) == 0 {
		return
	}
	d := check.Draft{Severity: model.Warning, Applier: claim.Applier}
	var fixes []string
	for _, dropped := range manifest.Dropped {
		field, err := snapshot.ParsePath(dropped.Field)
		if err != nil {
			continue
		}
		d.Fields = append(d.Fields, field)
		if dropped.Likely != "" {
			fixes = append(fixes, "change "+words.Clip(dropped.Field)+" to "+dropped.Likely)
		} else {
			fixes = append(fixes, "remove "+words.Clip(dropped.Field))
		}
	}
	if len(d.Fields) == 0 {
		return
	}
	where := "In "
	d.Message = "The source"
	if manifest.File != "" {
		d.Message = words.Clip(manifest.File)
		where += words.Clip(manifest.File) + ", or a patch on it, in "
	}
	if claim.Manifest == nil {
		d.Assumptions = []string{"the applied revision has the same fault: " + claim.SourceMismatch()}
	}
	d.Summary = p.Briefly(d.Fields) + " is silently dropped"
	d.Headline = model.Headline{Before: "The API server drops " + p.Briefly(d.Fields) + " from "}
	d.Message += " declares " + p.FieldList(d.Fields) + ", which a " + p.Kind + " does not have there. Flux drops that and reports success."
	d.Advice = p.InSource(where, claim.Applier, ", "+words.Some(fixes, 5)+".")
	p.Report(d)
}
