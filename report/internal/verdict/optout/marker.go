package optout

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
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
		return ownership.Labels.Field(m.Key)
	}
	if path, known := annotationPaths[m.Key]; known {
		return path
	}
	return ownership.Annotations.Field(m.Key)
}

var annotationPaths = func() map[string]snapshot.Path {
	paths := map[string]snapshot.Path{}
	for _, optOut := range optOuts {
		paths[optOut.Key] = ownership.Annotations.Field(optOut.Key)
	}
	return paths
}()

func (m Marker) String() string { return m.Key + ": " + m.Value }

// AppendMarkers adds the markers of live or declared metadata. One that is there already becomes Declared.
func AppendMarkers(markers []Marker, metadata snapshot.Metadata, live bool) []Marker {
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

// AnyStopsApply reports whether the metadata has an opt-out that stops the apply.
func AnyStopsApply(metadata snapshot.Metadata) bool {
	return slices.ContainsFunc(AppendMarkers(nil, metadata, false), func(m Marker) bool { return m.Flaw == Sound && m.Meant.Effect&StopsApply != 0 })
}

// IsMarker reports whether a label or annotation is an opt-out, was meant as one, or has one of Flux's keys.
func IsMarker(pair snapshot.Pair) bool {
	_, _, isMarker := classify(pair)
	return isMarker || knownValues[pair.Key] != nil
}
