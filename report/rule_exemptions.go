package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var exemptionActive = Rule{
	ID: "exemption-active", Family: Exemption, Severity: "info if declared, warning if set by hand",
	Summary: "An opt-out works.",
	Explanation: "The finding says what it stops, who set it, and since when. A label counts as well as an annotation, and values " +
		"match in any letter case. An opt-out that stops the apply never reaches the object if it was added in the source, so only " +
		"--source shows that one.",
	Remedy: "Remove an opt-out that was set by hand once its work is done, or declare it.",
	check: func(p *pass) {
		for _, m := range p.markers() {
			if m.claim != nil && m.wiped == nil {
				p.reportActive(m)
			}
		}
	},
}

var exemptionIneffective = Rule{
	ID: "exemption-ineffective", Family: Exemption, Severity: "warning; error if it was meant to stop pruning",
	Summary: "An opt-out does nothing, or is about to be wiped.",
	Explanation: "It is a near miss in its key or value, another controller's, Flux v1's, `ssa: IfNotPresent` set by hand, or one set " +
		"with kubectl that the next apply removes.",
	Remedy: "Use the spelling that the finding gives, in the source.",
	check: func(p *pass) {
		markers := p.markers()
		for _, m := range markers {
			if m.Flaw == verdict.Unresolved || m.claim != nil && m.wiped == nil {
				continue
			}
			d := draft{severity: Warning, entry: m.setter, fields: []snapshot.Path{m.Path()}, outcome: m.wiped, advice: p.respell(m)}
			if m.wiped != nil {
				d.summary = m.String() + " will be wiped"
				d.message = m.String() + " was set by " + words.Clip(m.setter.Manager) + ", so it " + p.fate(m.wiped) + "."
			} else {
				d.summary = p.phrase(m.Key, ": ", m.Value, " does nothing")
				d.message = p.phrase(d.summary, ": ", p.whyIneffective(m), ".")
			}
			protected := slices.ContainsFunc(markers, func(other placedMarker) bool {
				return other.claim != nil && other.wiped == nil && other.claim.Effect(other.Marker)&verdict.StopsPrune != 0
			})
			if m.Meant != nil && (m.Meant.Effect == verdict.StopsPrune || m.Flaw == verdict.FluxV1) && !protected && !p.isKeptByHelm() {
				d.severity = Error
				d.message = d.message + " The object is not protected from pruning."
			}
			p.report(d)
		}
	},
}

// placedMarker is a marker with how it stands on one object.
type placedMarker struct {
	verdict.Marker
	// claim is the applier that honours it, if any.
	claim  *verdict.Claim
	setter *snapshot.Entry
	// wiped is set if it works now, but the takeover will remove it.
	wiped *verdict.Outcome
}

func (p *pass) markers() (placed []placedMarker) {
	// What an applier left behind is the stale-applier rule's, and what a controller copies to its children is normal.
	if !p.IsAudited() || len(p.Claims) == 0 && (len(p.Abandoned) > 0 || p.Kind == "HelmChart") {
		return nil
	}
	for _, marker := range p.Markers() {
		if !p.isOwnSwitch(marker) {
			placed = append(placed, p.place(marker))
		}
	}
	return placed
}

// isOwnSwitch reports whether the marker is the operator's suspension of its own kinds, or a stamp of a FluxInstance.
func (p *pass) isOwnSwitch(marker verdict.Marker) bool {
	if field, isSuspended := verdict.SuspendField(p.Object); marker.Path() == field && isSuspended {
		return true
	}
	return marker.Flaw == verdict.Sound && marker.Declared && (marker.Meant == verdict.SSAIgnore || marker.Meant == verdict.PruneDisabled) &&
		slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Role == snapshot.FluxInstance })
}

func (p *pass) place(marker verdict.Marker) placedMarker {
	m := placedMarker{Marker: marker}
	if owners := verdict.Owners(p.Object, marker.Path()); len(owners) > 0 && marker.Live {
		m.setter = owners[max(0, slices.IndexFunc(owners, func(e *snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) }))]
	}
	for _, claim := range p.Claims {
		// Each applier has its own view of whether the marker is declared.
		i := slices.IndexFunc(claim.Markers, func(seen verdict.Marker) bool { return seen.Pair == marker.Pair && seen.Label == marker.Label })
		if i >= 0 && claim.Honours(claim.Markers[i]) {
			m.claim, m.Marker = claim, claim.Markers[i]
			break
		}
	}
	if m.claim != nil && !m.Declared && m.setter != nil && m.Meant.Effect == verdict.StopsPrune && m.claim.TakesOver(m.setter.Writer) {
		if outcome := p.Judge(verdict.Made(m.setter, m.Path())); outcome.Verdict != verdict.Sticks &&
			(outcome.Cause == verdict.TakenOver || outcome.Cause == verdict.Declared) {
			m.wiped = &outcome
		}
	}
	return m
}

func (p *pass) isKeptByHelm() bool {
	return p.Annotations.Get("helm.sh/resource-policy") == "keep" && len(p.Claims) == 1 && p.Claims[0].Role == snapshot.HelmRelease
}

func stops(effect verdict.Effect) string {
	switch effect {
	case verdict.StopsApply | verdict.StopsPrune:
		return "applying and pruning the object"
	case verdict.StopsApply:
		return "applying the object again, though not pruning it"
	case verdict.StopsPrune:
		return "pruning the object; it protects no field"
	case verdict.StopsTakeover:
		return "removing fields that kubectl added; declared fields are still forced"
	default:
		return "correcting the object's drift; an upgrade still applies it"
	}
}

func (p *pass) reportActive(m placedMarker) {
	d := draft{
		severity: Info, entry: m.setter, fields: []snapshot.Path{m.Path()}, applier: m.claim.Applier,
		summary: p.phrase(m.Key, ": ", m.Value, " is declared"),
	}
	d.message = p.phrase(m.Key, ": ", m.Value, " stops ", m.claim.String(), " from ", stops(m.claim.Effect(m.Marker)), ".")
	d.advice.prose = p.phrase("When it is no longer needed, remove it from ", p.sourceOf(m.claim.Applier), ".")
	verb := "annotate"
	if m.Label {
		verb = "label"
	}
	remove := p.kubectl(verb, m.Key+"-")
	switch {
	case !m.Live:
		d.summary = m.String() + " is in the source only"
		d.message = d.message + " It is in the source, and not on the live object."
	case !m.Declared:
		by, at := "", ""
		if m.setter != nil {
			by = p.phrase(", by ", words.Clip(m.setter.Manager))
			if m.setter.Time != 0 {
				at = p.phrase(", at ", words.Time(m.setter.Time.UTC()), " or earlier")
			}
		}
		d.severity = Warning
		d.summary = p.phrase(m.Key, ": ", m.Value, " was set by hand")
		d.message = p.phrase(d.message, " It was set by hand", by, at, ".")
		d.advice = advice{
			p.phrase("If it is meant to last, declare it in ", p.sourceOf(m.claim.Applier),
				". If not, bring that source up to date and remove the marker."), remove,
		}
	case m.Meant == verdict.ReconcileDisabled || m.Meant == verdict.SSAIgnore:
		d.advice = advice{d.advice.prose + " It blocks that very apply, so then remove it from the object too.", remove}
	}
	p.report(d)
}

func (p *pass) whyIneffective(m placedMarker) string {
	switch {
	case m.Flaw == verdict.FluxV1:
		return "only Flux v1 read it"
	case m.Flaw == verdict.WrongKey:
		return "keys must match exactly, and this is not " + m.Meant.Key
	case m.Flaw == verdict.WrongValue:
		return "the value must be " + m.Meant.Value + ", in any letter case and with no spaces"
	case len(p.Claims) == 0:
		return "it speaks to the object's applier, and none of Flux's applies the object"
	case m.Meant.Reader != p.Claims[0].Role.Manager:
		return "only " + m.Meant.Reader + " reads it, and " + p.Claims[0].String() + " applies the object"
	case m.Meant == verdict.IfNotPresent:
		return "it counts only in the source, and this one was set by hand"
	}
	return "the Flux Operator does not read it on a live object up to 0.58.1; later, only as an annotation"
}

// respell gives the opt-out that does what the marker was meant to, under the object's own applier.
func (p *pass) respell(m placedMarker) advice {
	if m.Meant == nil {
		return advice{prose: "Remove it. It asked for the default, which in Flux v2 is spelt " + verdict.ReconcileKey + ": enabled."}
	}
	if len(p.Claims) == 0 {
		if field, _ := verdict.SuspendField(p.Object); field != verdict.Suspend {
			return advice{prose: "Remove it. To stop this object's own reconciliation, annotate it with " + verdict.OperatorDisabled.String() + "."}
		}
		return advice{
			prose: "Remove it. To stop this object's own reconciliation, use `flux suspend`; under a Kustomization, the marker would be " +
				m.Meant.String() + ".",
		}
	}
	claim, pruning := p.Claims[0], m.Meant.Effect == verdict.StopsPrune
	working := verdict.ReconcileDisabled.String()
	switch {
	case claim.Role == snapshot.HelmRelease && pruning:
		working = helmKeep
	case claim.Role == snapshot.HelmRelease:
		working = verdict.DriftDisabled.String()
	case claim.Role != snapshot.Kustomization && pruning:
		working = verdict.OperatorNoPrune.String()
	case claim.Role != snapshot.Kustomization:
		return advice{prose: "Remove it. No marker freezes one object of this operator, and " + verdict.OperatorDisabled.String() +
			" in a template deletes it. To freeze them all, put that annotation on " + claim.String() + " itself."}
	case m.Meant.Reader == claim.Role.Manager:
		working = m.Meant.String()
	case pruning:
		working = verdict.PruneDisabled.String()
	}
	return advice{prose: p.phrase("In its place, write ", working, " in ", p.sourceOf(claim.Applier), ".")}
}
