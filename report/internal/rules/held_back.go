package rules

import (
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

var heldBack = &check.Rule{
	Rule: model.Rule{
		ID: "held-back", Family: model.Exemption, Severity: "info",
		Summary:     "An opt-out or a suspension keeps a declared value from the cluster.",
		Explanation: "The source is ahead, so copying the live value would take a commit back.",
		Remedy:      "Check the declared value. Then remove the opt-out, or resume.",
	},
	Evidence: check.Verdicts, Count: notCounted, Run: checkHeldBack,
}

func checkHeldBack(p *check.Pass) {
	for _, claim := range p.Claims {
		if hold := claim.HeldBack(); len(hold.Fields) > 0 {
			reportHeldFields(p, claim, hold)
		}
	}
	if applier := p.AsApplier(); applier != nil {
		reportHeldRevision(p, applier)
	}
}

func reportHeldFields(p *check.Pass, claim *verdict.Claim, hold verdict.Hold) {
	var cause, brief, lift string
	if hold.OptOut != nil {
		cause, brief, lift = hold.OptOut.String(), "an opt-out", "remove the opt-out"
	} else {
		cause, brief, lift = "The suspension of "+hold.Suspended.Ref().String(), "a suspension", "resume "+hold.Suspended.Ref().String()
	}
	d := check.Draft{
		Severity: model.Info, Applier: claim.Applier, Fields: hold.Fields, Values: p.ValuesIn(hold.Manifest, hold.Fields),
		Evidence: []string{"the source differs from the object in fields that no one else has written"},
		Headline: model.Headline{Before: brief + " holds back a change to "},
		Summary:  brief + " holds back a change to " + p.Briefly(hold.Fields),
		Message:  cause + " holds back a change to " + p.FieldList(hold.Fields) + " that the source has.",
		Advice:   advice.Say("To apply it, " + lift + ".").Then("Do not copy the live value into the source: that would take the change back."),
	}
	if len(d.Values) > 0 {
		d.Message += " " + p.Compared(claim, d.Values)
	}
	if claim.Manifest == nil {
		d.Assumptions = []string{"the checkout is ahead of the cluster: " + claim.SourceMismatch()}
	}
	p.Report(d)
}

// reportHeldRevision is for a suspended applier whose objects cannot be compared with what it would apply.
func reportHeldRevision(p *check.Pass, applier *verdict.Applier) {
	var held []string
	if revision := applier.WaitingRevision(); revision != "" && (applier.Spec.Helm != nil || !applier.HasSource()) {
		held = append(held, "revision "+words.Clip(revision)+" (it has applied "+words.Clip(applier.Spec.Revision)+")")
	}
	if applier.Spec.SpecChanged {
		held = append(held, "a change to its own spec")
	}
	if len(held) > 0 {
		p.Report(check.Draft{
			Headline: model.Headline{Before: "The suspension of ", After: " holds back a change"},
			Severity: model.Info, Applier: applier, Summary: "its suspension holds back a change",
			Message: "Its suspension holds back " + words.List(held) + ".",
			Advice:  advice.Say("Check what has changed before you resume it: a resume applies all of it at once."),
		})
	}
}
