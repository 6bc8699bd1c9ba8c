package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

var suspendDeclared = &check.Rule{
	Rule: model.Rule{
		ID: "suspend-declared", Family: model.Contested, Severity: "warning",
		Summary: "An applier declares spec.suspend, so a manual suspend or resume is undone.",
		Explanation: "Even `suspend: false` in a manifest makes the applier own the field, and `flux suspend` then holds only until its " +
			"next apply. The finding lists every manager that applies the field. It is not raised where a manual change would stick.",
		Remedy: "Remove spec.suspend from the source, or change it only there.",
	},
	Evidence: check.Verdicts, Count: byVerdict, Run: checkSuspendDeclared,
}

func checkSuspendDeclared(p *check.Pass) {
	if !advice.HasSuspend(p.Object) {
		return
	}
	managers := declarersOf(p, verdict.Suspend)
	if len(managers) == 0 {
		return
	}
	outcome := p.Judge(verdict.By("flux", verdict.Suspend))
	if outcome.Verdict == model.Sticks {
		return
	}
	applying := slices.DeleteFunc(verdict.Owners(p.Object, verdict.Suspend), func(e *snapshot.Entry) bool {
		return e.Operation != snapshot.Apply
	})
	managers = check.SortedOnce(append(managers, check.ManagersOf(applying)...))
	source, manual := p.Declarer(&outcome), "suspension"
	next := "Remove spec.suspend from " + source
	if len(managers) > 1 {
		next += ", and from the other appliers' manifests"
	}
	next += ", so that `flux suspend` holds. Until then, suspend the object in that source."
	if p.Is(snapshot.Suspended) {
		manual = "change to it"
		if slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Owns(verdict.Suspend) }) || len(applying) > 0 {
			next = "The suspension is declared. To lift it, remove spec.suspend from " + source + "; lifting it by hand would not last."
		}
	}
	p.Report(check.Draft{
		Severity: model.Warning, Fields: []snapshot.Path{verdict.Suspend}, Managers: managers, Outcome: &outcome,
		Summary: "spec.suspend is declared",
		Message: "spec.suspend is declared by " + words.List(advice.Clipped(managers)) + ". " + p.Forecast(&outcome, "a manual "+manual),
		Advice:  advice.Advice{Prose: next},
	})
}
