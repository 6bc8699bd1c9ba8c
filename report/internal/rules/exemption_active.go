package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

var exemptionActive = &check.Rule{
	Rule: model.Rule{
		ID: "exemption-active", Family: model.Exemption, Severity: "info if declared, warning if set by hand",
		Summary:     "An opt-out works.",
		Explanation: "The finding says what it stops, who set it and when. One that only the source has needs the source.",
		Remedy:      "Remove it once its work is done, or declare it.",
	},
	Evidence: check.Verdicts, Count: notCounted, Run: checkExemptionActive,
}

func checkExemptionActive(p *check.Pass) {
	for _, m := range placedMarkers(p) {
		if m.claim != nil && m.wiped == nil {
			reportActive(p, m)
		}
	}
}

func stops(effect optout.Effect) string {
	switch effect {
	case optout.StopsApply | optout.StopsPrune:
		return "applying and pruning the object"
	case optout.StopsApply:
		return "applying the object again, though not pruning it"
	case optout.StopsPrune:
		return "pruning the object; it protects no field"
	case optout.StopsTakeover:
		return "removing fields that kubectl added; declared fields are still forced"
	default:
		return "correcting the object's drift; an upgrade still applies it"
	}
}

func reportActive(p *check.Pass, m placedMarker) {
	d := check.Draft{
		Severity: model.Info, Entry: m.setter, Fields: []snapshot.Path{m.Path()}, Applier: m.claim.Applier,
		Headline: model.Headline{Before: p.Phrase("The source sets ", m.Key, ": ", m.Value, " on ")},
		Summary:  p.Phrase(m.Key, ": ", m.Value, " is declared"),
	}
	d.Message = p.Phrase(m.Key, ": ", m.Value, " stops ", m.claim.String(), " from ", stops(m.claim.Effect(m.Marker)), ".")
	d.Advice = p.InSource("When it is no longer needed, remove it from ", m.claim.Applier, ".")
	verb := "annotate"
	if m.Label {
		verb = "label"
	}
	remove := p.Kubectl(verb, m.Key+"-")
	switch {
	case !m.Live:
		d.Summary = m.String() + " is in the source only"
		d.Opening, d.Message = d.Message, "It is in the source, and not on the live object."
	case !m.Declared:
		who, by, at := "Someone", "", ""
		if m.setter != nil {
			who, by = advice.WhoFirst(p.UsersOf(m.setter)), p.Phrase(" with ", advice.Tool(m.setter.Manager))
			if m.setter.Time != 0 {
				at = p.Phrase(", at ", p.Time(m.setter.Time.UTC()), " or earlier")
			}
		}
		d.Severity, d.Category = model.Warning, model.Changed
		d.Summary = p.Phrase(m.Key, ": ", m.Value, " was set by hand")
		d.Headline = model.Headline{Verb: "set", Before: p.Phrase(m.Key, ": ", m.Value, " on "), After: " by hand"}
		d.Opening, d.Message = d.Message, p.Phrase(who, " set it by hand", by, at, ".")
		d.Advice = p.InSource("If it is meant to last, declare it in ", m.claim.Applier, ".").Then(howToLift(p, m)).Run(remove)
	case m.Meant == optout.ReconcileDisabled || m.Meant == optout.SSAIgnore:
		d.Advice = d.Advice.Then("It blocks that very apply, so then remove it from the object too.").Run(remove)
	}
	p.Report(d)
}

// howToLift never advises copying the object into its source, which may be ahead of it.
func howToLift(p *check.Pass, m placedMarker) string {
	if held := m.claim.HeldBack(); len(held.Fields) > 0 && m.claim.Effect(m.Marker)&optout.StopsApply != 0 {
		return "It holds back the source's " + p.FieldList(held.Fields) +
			". To apply that, put any change by hand that should stay in the source, and remove the marker."
	}
	return "If not, put any change by hand that should stay in the source, and remove the marker."
}
