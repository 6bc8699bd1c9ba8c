package rules

import (
	"slices"
	"strconv"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var exemptionIneffective = &check.Rule{
	Rule: model.Rule{
		ID: "exemption-ineffective", Family: model.Exemption, Severity: "warning; error if it was meant to stop pruning",
		Summary:     "An opt-out does nothing, or is about to be wiped.",
		Explanation: "It is misspelt, another controller's, Flux v1's, or set by hand where that cannot last or work.",
		Remedy:      "Use the finding's spelling, in the source.",
	},
	Evidence: check.Verdicts, Count: deadOptOuts, Run: checkExemptionIneffective,
}

func checkExemptionIneffective(p *check.Pass) { reportDeadMarkers(p, false) }

// ReportNewDeadMarkers reports the opt-outs that do nothing, and that only a manifest has so far.
func ReportNewDeadMarkers(p *check.Pass) { reportDeadMarkers(p, true) }

func reportDeadMarkers(p *check.Pass, onlyNew bool) {
	markers := placedMarkers(p)
	for _, m := range markers {
		if m.Flaw == optout.Unresolved || m.claim != nil && m.wiped == nil || onlyNew && m.Live {
			continue
		}
		d := check.Draft{Severity: model.Warning, Entry: m.setter, Fields: []snapshot.Path{m.Path()}, Outcome: m.wiped, Advice: respell(p, m)}
		if m.setter != nil && !m.Declared && p.IsByHand(m.setter) {
			d.Category = model.Changed
		}
		if m.wiped != nil {
			d.Summary = m.String() + " was set in a way that Flux removes"
			d.Headline = model.Headline{Verb: "set", Before: m.String() + " on ", After: " by hand"}
			d.Message = advice.WhoFirst(p.UsersOf(m.setter)) + " set " + m.String() + " with " + advice.Tool(m.setter.Manager) + ". " +
				p.Forecast(m.wiped, "this")
		} else {
			d.Summary = p.Phrase("no effect: ", m.Key, ": ", m.Value)
			d.Headline = model.Headline{Before: p.Phrase(m.Key, ": ", m.Value, " has no effect on ")}
			d.Message = p.Phrase(m.Key, ": ", m.Value, " has no effect: ", whyIneffective(p, m), ".")
		}
		protected := slices.ContainsFunc(markers, func(other placedMarker) bool {
			return other.claim != nil && other.wiped == nil && other.claim.Effect(other.Marker)&optout.StopsPrune != 0
		})
		if m.Meant != nil && (m.Meant.Effect == optout.StopsPrune || m.Flaw == optout.FluxV1) && !protected && !isKeptByHelm(p) {
			d.Severity = model.Error
			d.Summary = p.Phrase("not protected from deletion by ", m.Key, ": ", m.Value)
			d.Headline = model.Headline{Before: p.Phrase(m.Key, ": ", m.Value, " does not protect "), After: " from deletion"}
			d.Opening = "Not protected from deletion."
		}
		p.Report(d)
	}
}

func isKeptByHelm(p *check.Pass) bool {
	return p.Annotations.Get("helm.sh/resource-policy") == "keep" && len(p.Claims) == 1 && p.Claims[0].Traits().KeepMarker == verdict.HelmKeep
}

func whyIneffective(p *check.Pass, m placedMarker) string {
	switch {
	case m.Flaw == optout.FluxV1:
		return "only Flux v1 read it"
	case m.Flaw == optout.WrongKey:
		return "keys must match exactly, and this is not " + m.Meant.Key
	case m.Flaw == optout.WrongValue:
		return "the value must be " + strconv.Quote(m.Meant.Value) + ", not " + strconv.Quote(m.Value)
	case len(p.Claims) == 0:
		return "only the applier of an object reads it, and Flux does not apply this object"
	case m.Meant.Reader != p.Claims[0].Role.Manager:
		return "only " + m.Meant.Reader + " reads it, and " + p.Claims[0].String() + " applies the object"
	case m.Meant == optout.IfNotPresent:
		return "it counts only in the source, and this one was set by hand"
	}
	return "the Flux Operator does not read it on a live object up to 0.58.1; later, only as an annotation"
}

// respell gives the opt-out that does what the marker was meant to, under the object's own applier.
func respell(p *check.Pass, m placedMarker) advice.Advice {
	remove := advice.Say("Remove it.")
	if m.Meant == nil {
		return remove.Then("It asked for the default, which in Flux v2 is spelt " + optout.ReconcileKey + ": enabled.")
	}
	if len(p.Claims) == 0 {
		if field, _ := ownership.SuspendField(p.Object); field != ownership.Suspend {
			return remove.Then("To stop this object's own reconciliation, annotate it with " + field.Name() + ": disabled.")
		}
		return remove.Then("To stop this object's own reconciliation, use `flux suspend`; under a Kustomization, the marker would be " +
			m.Meant.String() + ".")
	}
	claim := p.Claims[0]
	var working string
	switch traits := claim.Traits(); {
	case m.Meant.Effect == optout.StopsPrune:
		working = traits.KeepMarker
	case traits.Freeze == nil:
		return remove.Then(traits.WithoutFreeze)
	case m.Meant.Reader == claim.Role.Manager:
		working = m.Meant.String()
	default:
		working = traits.Freeze.String()
	}
	return p.InSource(p.Phrase("In its place, write ", working, " in "), claim.Applier, ".")
}
