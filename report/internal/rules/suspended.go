package rules

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var suspended = &check.Rule{
	Rule: model.Rule{
		ID: "suspended", Family: model.Exemption, Severity: "info; warning after 7 days, or if it holds up its parent",
		Summary:     "A Flux object is suspended.",
		Explanation: "The time is that of the manager's last write, so the suspension may be older.",
		Remedy:      "Lift it where it was made.",
	},
	Evidence: check.Object, Count: notCounted, Run: checkSuspended,
}

func checkSuspended(p *check.Pass) {
	field, isSuspended := ownership.SuspendField(p.Object)
	if !isSuspended || !p.IsFlux() {
		return
	}
	owners, outcome := ownership.Owners(p.Object, field), p.Suspension()
	d := check.Draft{
		Severity: model.Info, Fields: []snapshot.Path{field}, Managers: check.ManagersOf(owners), Outcome: &outcome,
		Advice: liftSuspension(p, field, &outcome),
	}
	d.Time, d.Users = earliest(owners), p.UsersOf(owners...)
	if outcome.Basis != verdict.Declared || outcome.Verdict != model.Sticks {
		d.Category = categoryOfSuspension(p, owners)
	}
	who := d.Users
	if name := p.Annotations.Get(optout.SuspendedByKey); name != "" && len(who) == 0 {
		who = []string{name}
	}
	tools, when := "", ""
	if len(owners) > 0 {
		tools = p.Phrase(" with ", words.List(mapped(d.Managers, advice.Tool)))
	}
	d.Summary = p.Phrase(advice.Who(who), " suspended it", tools)
	d.Headline = model.Headline{Verb: "suspended", After: tools}
	if !d.Time.IsZero() {
		when = p.Phrase(" at ", p.Time(d.Time), " or earlier")
		if p.Now.Sub(d.Time) > longSuspension {
			d.Severity, d.Summary = model.Warning, p.Phrase(d.Summary, " over 7 days ago")
		}
	}
	d.Opening, d.Message = p.Phrase(advice.WhoFirst(who), " suspended it", tools, when, "."), p.Forecast(&outcome, "the suspension")
	if parent := p.WaitingParent(); parent != nil {
		d.Severity, d.Summary = model.Warning, p.Phrase(d.Summary, ", and its parent waits for it")
		d.Headline.After = p.Phrase(tools, ", which holds up a parent")
		d.Message += " It holds up " + parent.String() + ", whose health check waits for it, and so all that depends on that."
	}
	if stall := p.Cluster.StallOf(p.Object); stall != nil {
		describeStarved(&d, stall)
	}
	p.Report(d)
}

// categoryOfSuspension calls it a change if someone made it by hand, and an applier that it stops stopped.
func categoryOfSuspension(p *check.Pass, owners []*snapshot.Entry) model.Category {
	switch {
	case !slices.ContainsFunc(owners, p.IsByHand):
		return model.Hazard
	case snapshot.ApplierKindOf(p.GroupKind) != nil:
		return model.Stopped
	case len(p.Claims) > 0:
		return model.Hazard // out-of-band-change has it.
	}
	return model.Changed
}

func mapped(texts []string, convert func(string) string) []string {
	converted := make([]string, len(texts))
	for i, text := range texts {
		converted[i] = convert(text)
	}
	return converted
}

func earliest(entries []*snapshot.Entry) time.Time {
	var first snapshot.Time
	for _, entry := range entries {
		if entry.Time != 0 && (first == 0 || entry.Time < first) {
			first = entry.Time
		}
	}
	return first.UTC()
}

// liftSuspension never advises lifting by hand what an applier would put back.
func liftSuspension(p *check.Pass, field snapshot.Path, suspension *verdict.Outcome) advice.Advice {
	if suspension.Verdict == model.Reverted {
		return p.Remedy(suspension, field)
	}
	declared := suspension.Verdict == model.Sticks && suspension.Basis == verdict.Declared || p.LastApplies(field) ||
		slices.ContainsFunc(ownership.Owners(p.Object, field), p.IsOtherApplier)
	if declared {
		if lifted := p.Judge(verdict.By("flux", field)); lifted.Verdict != model.Sticks {
			return liftDeclared(p, "it", &lifted)
		}
	}
	return advice.Say("When the work is done, resume it.").Run(p.ResumeCommand())
}

const longSuspension = 7 * 24 * time.Hour
