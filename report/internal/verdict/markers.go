package verdict

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Markers returns the subject's markers, as its first applier sees them.
func (s *Subject) Markers() []optout.Marker {
	if len(s.Claims) > 0 {
		return s.Claims[0].Markers
	}
	return markersOf(s.Object, nil)
}

// markersOf gathers the markers on an object and, given a claim, those of its source and commonMetadata.
func markersOf(object *snapshot.Object, claim *Claim) []optout.Marker {
	markers := optout.AppendMarkers(nil, snapshot.Metadata{Labels: object.Labels, Annotations: object.Annotations}, true)
	switch {
	case claim == nil:
	case claim.Manifest != nil:
		markers = optout.AppendMarkers(markers, claim.Manifest.Metadata, false)
	default:
		for i := range markers {
			markers[i].Declared = claim.Owns(markers[i].Path())
		}
		if claim.Spec.Common != nil {
			markers = optout.AppendMarkers(markers, *claim.Spec.Common, false)
		}
	}
	return markers
}

// Honours reports whether the claim's controller obeys the marker where it stands.
func (c *Claim) Honours(marker optout.Marker) bool {
	return marker.Flaw == optout.Sound && marker.Meant.Reader == c.Role.Manager && c.behaviour().honours(c, marker)
}

// Effect returns what an honoured marker stops under the claim's controller.
func (c *Claim) Effect(marker optout.Marker) optout.Effect {
	if marker.Meant == optout.SSAIgnore && c.RunBy.OlderThan(ignoreStopsPruning) {
		return optout.StopsApply
	}
	if !marker.Live && marker.Meant.Effect&optout.StopsApply != 0 {
		return optout.StopsApply // Pruning looks at the live object, which this marker never reaches.
	}
	return marker.Meant.Effect
}

// OptOut returns a working marker with that effect.
func (c *Claim) OptOut(effect optout.Effect) (optout.Marker, bool) {
	for _, marker := range c.Markers {
		if c.Honours(marker) && c.Effect(marker)&effect != 0 {
			return marker, true
		}
	}
	return optout.Marker{}, false
}

// IsMarkerField reports whether the field is a marker's, which only the exemption rules report.
func (s *Subject) IsMarkerField(field snapshot.Path) bool {
	parent := field.Parent()
	if parent != ownership.Labels && parent != ownership.Annotations {
		return false
	}
	pairs := s.Annotations
	if parent == ownership.Labels {
		pairs = s.Labels
	}
	if suspendField, _ := ownership.SuspendField(s.Object); field == suspendField {
		return false // There it is a suspension.
	}
	return optout.IsMarker(snapshot.Pair{Key: field.Name(), Value: pairs.Get(field.Name())})
}

// IsStoppedBy reports whether an opt-out, set by hand, would keep the applier from undoing a change to a declared field.
func (c *Claim) IsStoppedBy(optOut *optout.OptOut, field snapshot.Path) bool {
	marked := *c
	marked.Markers = []optout.Marker{{Pair: snapshot.Pair{Key: optOut.Key, Value: optOut.Value}, Live: true, Meant: optOut}}
	verdict := c.behaviour().outcomeFor(&marked, removalOf(field), facts{declared: true}).Verdict
	return verdict == model.Sticks || verdict == model.Deferred
}
