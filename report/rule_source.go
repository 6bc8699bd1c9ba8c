package report

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var droppedField = Rule{
	ID: "dropped-field", Family: Source, Severity: "warning",
	Summary: "A manifest declares a field that never reaches the cluster.",
	Explanation: "kustomize-controller passes built-in kinds, but for Role and ClusterRole, through their Go types, so a misplaced or " +
		"misspelt field is dropped while the Kustomization reports success. It needs --source or --source-artifacts.",
	Remedy: "Move or respell the field in the manifest.",
	check: func(p *pass) {
		for _, claim := range p.Claims {
			p.reportDropped(claim)
		}
	},
}

func (p *pass) reportDropped(claim *verdict.Claim) {
	manifest := claim.Built()
	if manifest == nil || len(manifest.Dropped) == 0 {
		return
	}
	d := draft{severity: Warning, applier: claim.Applier}
	var fixes []string
	for _, dropped := range manifest.Dropped {
		field, err := snapshot.ParsePath(dropped.Field)
		if err != nil {
			continue
		}
		d.fields = append(d.fields, field)
		if dropped.Likely != "" {
			fixes = append(fixes, "change "+words.Clip(dropped.Field)+" to "+dropped.Likely)
		} else {
			fixes = append(fixes, "remove "+words.Clip(dropped.Field))
		}
	}
	if len(d.fields) == 0 {
		return
	}
	where := p.sourceOf(claim.Applier)
	d.message = "The source"
	if manifest.File != "" {
		d.message = words.Clip(manifest.File)
		where = words.Clip(manifest.File) + ", or a patch on it, in " + where
	}
	if claim.Manifest == nil {
		d.assumptions = []string{"the applied revision has the same fault: " + claim.SourceMismatch()}
	}
	d.summary = p.briefly(d.fields) + " is silently dropped"
	d.message += " declares " + p.fieldList(d.fields) + ", which a " + p.Kind + " does not have there. Flux drops that and reports success."
	d.advice.prose = "In " + where + ", " + words.Some(fixes, 5) + "."
	p.report(d)
}
