package report

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var sharedField = Rule{
	ID: "shared-field", Family: Contested, Severity: "warning",
	Summary: "Two appliers declare the same field.",
	Explanation: "They agree on its value today, or they would not both own it. When one source changes they take turns to overwrite " +
		"each other, and neither can remove the field. Appliers other than Flux's are taken to be running.",
	Remedy: "Declare the field in one place.",
	check: func(p *pass) {
		appliers := p.entries(func(entry *snapshot.Entry) bool {
			return p.IsOtherApplier(entry) && !p.Class(entry).IsRoutine() ||
				slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return verdict.WrittenBy(c.Role, entry) })
		})
		if len(appliers) < 2 || !p.IsAudited() {
			return
		}
		var fields []snapshot.Path
		var sharing []*snapshot.Entry
		seen := map[snapshot.Path]bool{}
		for _, entry := range appliers {
			for _, field := range substantialFields(entry, func(field snapshot.Path) bool {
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
		managers := managersOf(sharing)
		d := draft{severity: Warning, fields: fields, managers: managers, summary: words.List(clipped(managers)) + " declare the same fields"}
		d.message = words.List(clipped(managers)) + " each declare " + p.fieldList(fields) +
			". When one changes a value they will overwrite each other, and none can remove these fields alone."
		d.advice.prose = "Choose one applier, and remove these fields from the others' manifests."
		if len(p.Claims) > 0 {
			d.advice.prose = "Keep these fields in " + p.sourceOf(p.Claims[0].Applier) +
				" and remove them from the other appliers' manifests, or the other way round."
		}
		if slices.ContainsFunc(sharing, p.IsOtherApplier) {
			d.assumptions = []string{"the appliers that are not Flux's are still in use"}
		}
		p.report(d)
	},
}

var multipleAppliers = Rule{
	ID: "multiple-appliers", Family: Contested, Severity: "error",
	Summary: "Two inventories list the object.",
	Explanation: "Each applier rewrites the object on its own interval, and either may prune it from under the other. Two " +
		"Kustomizations share one manager name, so their fight does not show in managedFields.",
	Remedy: "Keep the object in one source. Protect it from pruning before you remove it from the other.",
	check: func(p *pass) {
		if len(p.Claims) < 2 {
			return
		}
		var names, places, managers, evidence []string
		for _, claim := range p.Claims {
			if claim.Listed {
				names = append(names, claim.String())
				places = append(places, p.named(claim.Applier))
				managers = append(managers, claim.Role.Manager)
				evidence = append(evidence, "the inventory of "+claim.String()+" lists the object")
			}
		}
		if len(names) < 2 {
			return
		}
		p.report(draft{
			severity: Error, managers: sortedOnce(managers), evidence: evidence,
			summary: "applied by " + words.List(names),
			message: words.List(names) + " each apply the object, so they overwrite each other and one may prune it.",
			advice: advice{prose: "Keep the object in one of these: " + strings.Join(places, "; ") +
				". Before you remove it from another, protect it there from pruning (" +
				verdict.PruneDisabled.String() + ", " + verdict.OperatorNoPrune.String() + ", or " + helmKeep + " in a chart)."},
		})
	},
}

const helmKeep = "helm.sh/resource-policy: keep"

var autoscalerConflict = Rule{
	ID: "autoscaler-conflict", Family: Contested, Severity: "warning",
	Summary: "An autoscaler scales a workload whose replicas an applier declares.",
	Explanation: "Each apply sets the count back, and the HorizontalPodAutoscaler or KEDA ScaledObject then scales it again. Once the " +
		"autoscaler holds the field, only --source or --baseline shows that it is declared. It is not raised where scaling would " +
		"stick.",
	Remedy: "Remove spec.replicas from the source, or cover it with an ignore rule.",
	check: func(p *pass) {
		if len(p.Claims) == 0 {
			return
		}
		autoscalers := p.Cluster.Autoscalers(p.Ref())
		if len(autoscalers) == 0 {
			return
		}
		managers, outcome := p.declarersOf(verdict.Replicas), p.Judge(scaling)
		if len(managers) == 0 || outcome.Verdict == verdict.Sticks {
			return
		}
		var names []string
		for _, autoscaler := range autoscalers {
			names = append(names, autoscaler.Ref().String())
		}
		p.report(draft{
			severity: Warning, fields: []snapshot.Path{verdict.Replicas}, managers: managers, outcome: &outcome,
			summary: "spec.replicas is declared and autoscaled",
			message: "The workload is scaled by " + words.List(names) + ", but spec.replicas is declared by " + words.List(clipped(managers)) +
				". Each scaling " + p.fate(&outcome) + ".",
			advice: advice{
				prose: "Remove spec.replicas from " + p.declarer(&outcome) +
					". If the autoscaler does not hold the field at that moment, the count drops to 1 until it next acts.",
			},
		})
	},
}

var scaling = verdict.Change{
	Field: verdict.Replicas, Writer: &snapshot.Writer{Manager: "kube-controller-manager", Operation: snapshot.Update, Subresource: "scale"},
}
