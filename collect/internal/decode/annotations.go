package decode

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	lastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"
	// longestValue is the longest that a label selector can name, and so the longest worth keeping.
	longestValue = 63
)

func (d *Decoder) readAnnotations(text []byte, object *snapshot.Object) (err error) {
	if text == nil {
		return nil
	}
	var lastApplied map[string]any
	d.cursor = cursor{text: text}
	object.Annotations, err = d.readPairs(func(key string, value []byte) string {
		if key == lastAppliedKey && json.Unmarshal(value, &lastApplied, lenient) != nil {
			lastApplied = nil // kubectl cannot use it either.
		}
		return keptValue(object.GroupKind, key, string(value))
	})
	if lastApplied != nil {
		fieldsV1, _ := manifestfields.Of(lastApplied, object).Fields.MarshalJSON() // It cannot fail.
		if set, err := d.pool.Fields(fieldsV1); err == nil {
			detailOf(object).LastApplied = set
		}
	}
	return err
}

// Metadata reduces labels and annotations as Decode does.
func Metadata(kind snapshot.GroupKind, labels, annotations map[string]string) snapshot.Metadata {
	kept := snapshot.PairsOf(annotations)
	for i, pair := range kept {
		kept[i].Value = keptValue(kind, pair.Key, pair.Value)
	}
	return snapshot.Metadata{Labels: snapshot.PairsOf(labels), Annotations: kept}
}

// keptValue decides what is kept of an annotation's value, since any may hold a credential or a copy of its object.
func keptValue(kind snapshot.GroupKind, key, value string) string {
	read := snapshot.IsMarkerKey(key)
	switch {
	case len(value) > longestValue || strings.ContainsAny(value, "{["):
		if read {
			return "(not kept)"
		}
		return ""
	case read:
		return value
	case kind.IsSecret() || strings.HasPrefix(key, "reconcile.fluxcd.io/"):
		return ""
	}
	return snapshot.Digest(value)
}

// Markers keeps, of a manifest's labels and annotations, those that may be opt-outs.
func Markers(labels, annotations map[string]any) snapshot.Metadata {
	kept := func(pairs map[string]any) snapshot.Pairs {
		var markers map[string]string
		for key, value := range pairs {
			text, _ := value.(string)
			if key == snapshot.HelmRelease.NameLabel || key == snapshot.HelmRelease.NamespaceLabel || key == "helm.sh/chart" ||
				strings.HasPrefix(key, "app.kubernetes.io/") || strings.HasPrefix(key, "meta.helm.sh/") || !snapshot.IsMarkerKey(key) {
				continue
			}
			if markers == nil {
				markers = map[string]string{}
			}
			markers[strings.Clone(key)] = strings.Clone(keptValue(snapshot.GroupKind{}, key, text))
		}
		return snapshot.PairsOf(markers)
	}
	return snapshot.Metadata{Labels: kept(labels), Annotations: kept(annotations)}
}
