package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var autoscalerConflict = &check.Rule{
	Rule: model.Rule{
		ID: "autoscaler-conflict", Family: model.Contested, Severity: "warning",
		Summary:     "An autoscaler scales a workload whose replicas an applier declares.",
		Explanation: "Each apply sets the count back. Once the autoscaler holds the field, only the source or a baseline shows this.",
		Remedy:      "Remove spec.replicas from the source, or add an ignore rule.",
	},
	Evidence: check.Verdicts | check.Autoscalers, Count: byVerdict, Run: checkAutoscalerConflict,
}

func checkAutoscalerConflict(p *check.Pass) {
	if len(p.Claims) == 0 {
		return
	}
	autoscalers := p.Cluster.Autoscalers(p.Ref())
	if len(autoscalers) == 0 {
		return
	}
	managers, outcome := declarersOf(p, ownership.Replicas), p.Judge(verdict.Scaling)
	if len(managers) == 0 || outcome.Verdict == model.Sticks {
		return
	}
	var names []string
	for _, autoscaler := range autoscalers {
		names = append(names, autoscaler.Ref().String())
	}
	p.Report(check.Draft{
		Severity: model.Warning, Fields: []snapshot.Path{ownership.Replicas}, Managers: managers, Outcome: &outcome,
		Headline: model.Headline{Before: "Both the source and an autoscaler set the replicas of "},
		Summary:  "spec.replicas is declared and autoscaled",
		Message: "The workload is scaled by " + words.List(names) + ", but spec.replicas is declared by " + words.List(advice.Clipped(managers)) +
			". " + p.Forecast(&outcome, "each scaling"),
		Advice: p.InDeclarer("Remove spec.replicas from ", &outcome, ".").
			Then("If the autoscaler does not hold the field at that moment, the count drops to 1 until it next acts."),
	})
}
