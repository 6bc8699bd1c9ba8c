package proposal

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// referencesOf returns what an applier cannot run without: its source, its dependencies, and the ConfigMaps and Secrets that are not optional.
func referencesOf(object *snapshot.Object, manifest values.Object) (refs []snapshot.Ref) {
	spec := object.Details().Applier
	if spec == nil {
		return nil
	}
	if spec.Source != nil {
		refs = append(refs, *spec.Source)
	}
	for _, ref := range slices.Concat(spec.Inputs, spec.DependsOn, spec.Awaits) {
		if ref.IsFlux() {
			refs = append(refs, ref)
		}
	}
	for _, field := range []string{"spec.valuesFrom", "spec.postBuild.substituteFrom"} {
		items, _ := manifest.Get(field).([]any)
		for _, item := range items {
			from, _ := item.(map[string]any)
			kind, _ := from["kind"].(string)
			if name, _ := from["name"].(string); from["optional"] != true {
				refs = append(refs, snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: kind}, Namespace: object.Namespace, Name: name})
			}
		}
	}
	return slices.DeleteFunc(refs, func(ref snapshot.Ref) bool {
		return ref.Name == "" || strings.Contains(ref.Namespace+ref.Name, snapshot.UnknownValue)
	})
}

// kindDefinedBy returns the kind that a CRD's manifest defines.
func kindDefinedBy(definition values.Object) *snapshot.Kind {
	kind := new(snapshot.Kind)
	kind.Group, _ = definition.Get("spec.group").(string)
	kind.Kind, _ = definition.Get("spec.names.kind").(string)
	versions, _ := definition.Get("spec.versions").([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if name, _ := version["name"].(string); version["served"] != false {
			kind.Versions = append(kind.Versions, name)
		}
	}
	return kind
}
