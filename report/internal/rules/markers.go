package rules

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// placedMarker is a marker with how it stands on one object.
type placedMarker struct {
	optout.Marker
	// claim is the applier that honours it, if any.
	claim  *verdict.Claim
	setter *snapshot.Entry
	// wiped is set if it works now, but the takeover will remove it.
	wiped *verdict.Outcome
}

func placedMarkers(p *check.Pass) (placed []placedMarker) {
	// What an applier left behind is the stale-applier rule's, and what a controller copies to its children is normal.
	generated := p.Kind == "HelmChart" && (len(p.Claims) == 0 || p.Claims[0].Relation == verdict.Generated)
	if !p.IsAudited() || generated || len(p.Claims) == 0 && len(p.Abandoned) > 0 {
		return nil
	}
	for _, marker := range p.Markers() {
		if !isOwnSwitch(p, marker) {
			placed = append(placed, place(p, marker))
		}
	}
	return placed
}

// isOwnSwitch reports whether the marker is the operator's suspension of its own kinds, or a stamp of a FluxInstance.
func isOwnSwitch(p *check.Pass, marker optout.Marker) bool {
	if field, isSuspended := ownership.SuspendField(p.Object); marker.Path() == field && (isSuspended || strings.EqualFold(marker.Value, "enabled")) {
		return true
	}
	return marker.Flaw == optout.Sound && marker.Declared &&
		slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return slices.Contains(c.Traits().Stamps, marker.Meant) })
}

func place(p *check.Pass, marker optout.Marker) placedMarker {
	m := placedMarker{Marker: marker}
	if owners := ownership.Owners(p.Object, marker.Path()); len(owners) > 0 && marker.Live {
		m.setter = owners[max(0, slices.IndexFunc(owners, func(e *snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) }))]
	}
	for _, claim := range p.Claims {
		// Each applier has its own view of whether the marker is declared.
		i := slices.IndexFunc(claim.Markers, func(seen optout.Marker) bool { return seen.Pair == marker.Pair && seen.Label == marker.Label })
		if i >= 0 && claim.Honours(claim.Markers[i]) {
			m.claim, m.Marker = claim, claim.Markers[i]
			break
		}
	}
	if m.claim != nil && !m.Declared && m.setter != nil && m.Meant.Effect == optout.StopsPrune && m.claim.TakesOver(m.setter.Writer) {
		if outcome := p.Judge(verdict.Made(m.setter, m.Path())); outcome.Verdict != model.Sticks &&
			(outcome.Basis == verdict.TakenOver || outcome.Basis == verdict.Declared) {
			m.wiped = &outcome
		}
	}
	return m
}
