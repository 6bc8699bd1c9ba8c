package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Flaw is why a marker is no opt-out as it is written.
type Flaw uint8

// The flaws. A Sound marker may still be in the wrong place.
const (
	Sound Flaw = iota
	WrongKey
	WrongValue
	FluxV1
	// Unresolved has a variable for its value.
	Unresolved
)

// Marker is a label or annotation that is an opt-out, or was meant as one.
type Marker struct {
	snapshot.Pair
	Label bool
	// Live is set if it is on the object, and Declared if the applier's source has it.
	Live, Declared bool
	// Meant is the opt-out that it is, or that was probably meant. It is nil only if none was.
	Meant *OptOut
	Flaw  Flaw
}

// Path returns the marker's place on the object.
func (m Marker) Path() snapshot.Path {
	if m.Label {
		return Labels.Field(m.Key)
	}
	if path, known := annotationPaths[m.Key]; known {
		return path
	}
	return Annotations.Field(m.Key)
}

var annotationPaths = func() map[string]snapshot.Path {
	paths := map[string]snapshot.Path{}
	for _, optOut := range optOuts {
		paths[optOut.Key] = Annotations.Field(optOut.Key)
	}
	return paths
}()

func (m Marker) String() string { return m.Key + ": " + m.Value }

// Markers returns the subject's markers, as its first applier sees them.
func (s *Subject) Markers() []Marker {
	if len(s.Claims) > 0 {
		return s.Claims[0].Markers
	}
	return markersOf(s.Object, nil)
}

// markersOf gathers the markers on an object and, given a claim, those of its source and commonMetadata.
func markersOf(object *snapshot.Object, claim *Claim) []Marker {
	markers := appendMarkers(nil, snapshot.Metadata{Labels: object.Labels, Annotations: object.Annotations}, true)
	switch {
	case claim == nil:
	case claim.Manifest != nil:
		markers = appendMarkers(markers, claim.Manifest.Metadata, false)
	default:
		for i := range markers {
			markers[i].Declared = claim.Owns(markers[i].Path())
		}
		if claim.Spec.Common != nil {
			markers = appendMarkers(markers, *claim.Spec.Common, false)
		}
	}
	return markers
}

func appendMarkers(markers []Marker, metadata snapshot.Metadata, live bool) []Marker {
	for side, pairs := range [...]snapshot.Pairs{metadata.Labels, metadata.Annotations} {
		for _, pair := range pairs {
			meant, flaw, isMarker := classify(pair)
			if !isMarker {
				continue
			}
			label := side == 0
			if i := slices.IndexFunc(markers, func(m Marker) bool { return m.Pair == pair && m.Label == label }); i >= 0 {
				markers[i].Declared = true
			} else {
				markers = append(markers, Marker{Pair: pair, Label: label, Live: live, Declared: !live, Meant: meant, Flaw: flaw})
			}
		}
	}
	return markers
}

func stopsApply(metadata snapshot.Metadata) bool {
	return slices.ContainsFunc(appendMarkers(nil, metadata, false), func(m Marker) bool { return m.Flaw == Sound && m.Meant.Effect&StopsApply != 0 })
}

// Honours reports whether the claim's controller obeys the marker where it stands.
func (c *Claim) Honours(marker Marker) bool {
	return marker.Flaw == Sound && marker.Meant.Reader == c.Role.Manager && c.behaviour().honours(c, marker)
}

// Effect returns what an honoured marker stops under the claim's controller.
func (c *Claim) Effect(marker Marker) Effect {
	if marker.Meant == SSAIgnore && c.olderThan(ignoreStopsPruning) {
		return StopsApply
	}
	if !marker.Live && marker.Meant.Effect&StopsApply != 0 {
		return StopsApply // Pruning looks at the live object, which this marker never reaches.
	}
	return marker.Meant.Effect
}

// OptOut returns a working marker with that effect.
func (c *Claim) OptOut(effect Effect) (Marker, bool) {
	for _, marker := range c.Markers {
		if c.Honours(marker) && c.Effect(marker)&effect != 0 {
			return marker, true
		}
	}
	return Marker{}, false
}

// IsMarkerField reports whether the field is a marker's, which only the exemption rules report.
func (s *Subject) IsMarkerField(field snapshot.Path) bool {
	parent := field.Parent()
	if parent != Labels && parent != Annotations {
		return false
	}
	pairs := s.Annotations
	if parent == Labels {
		pairs = s.Labels
	}
	if suspendField, _ := SuspendField(s.Object); field == suspendField {
		return false // There it is a suspension.
	}
	_, _, isMarker := classify(snapshot.Pair{Key: field.Name(), Value: pairs.Get(field.Name())})
	return isMarker || knownValues[field.Name()] != nil
}

// IsStoppedBy reports whether an opt-out, set by hand, would keep the applier from undoing a change to a declared field.
func (c *Claim) IsStoppedBy(optOut *OptOut, field snapshot.Path) bool {
	marked := *c
	marked.Markers = []Marker{{Pair: snapshot.Pair{Key: optOut.Key, Value: optOut.Value}, Live: true, Meant: optOut}}
	verdict := c.behaviour().outcomeFor(&marked, removalOf(field), facts{declared: true}).Verdict
	return verdict == model.Sticks || verdict == model.Deferred
}
