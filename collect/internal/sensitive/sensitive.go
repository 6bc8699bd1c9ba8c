// Package sensitive says which values of an object may be shown.
package sensitive

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// secretFields are the names under which programs are handed their credentials.
var secretFields = []string{"env", "args", "command", "httpHeaders", "stringData", "kubectl.kubernetes.io/last-applied-configuration"}

// fluxSecretFields are those of Flux's kinds that hold Helm values, variables, inputs, or whole manifests.
var fluxSecretFields = []string{
	"values", "postRenderers", "postBuild", "patches", "inputs", "defaultValues", "resources", "resourcesTemplate", "steps", "address", "url",
}

// MayBeSecret reports whether a field's value must never be kept or shown.
func MayBeSecret(kind snapshot.GroupKind, field snapshot.Path) bool {
	if kind.IsSecret() {
		return true
	}
	for at := field; !at.IsRoot(); at = at.Parent() {
		if slices.Contains(secretFields, at.Name()) || kind.IsFlux() && slices.Contains(fluxSecretFields, at.Name()) {
			return true
		}
	}
	return false
}

// userKeyed are the maps whose keys people choose, so that a key's name says nothing of its value.
var userKeyed = []string{"data", "binaryData", "labels", "annotations", "parameters", "config"}

// IsPlain reports whether a value is an image, a count of replicas, a port or a switch. Those and quantities are always shown.
func IsPlain(field snapshot.Path, value any) bool {
	for at := field.Parent(); !at.IsRoot(); at = at.Parent() {
		if slices.Contains(userKeyed, at.Name()) {
			return false
		}
	}
	switch name := strings.ToLower(field.Name()); value.(type) {
	case nil, bool:
		return true
	case int64, float64:
		return strings.HasSuffix(name, "replicas") || strings.HasSuffix(name, "port")
	case string:
		return name == "image" || name == "targetport" || name == "port"
	}
	return false
}

// HoldsSecret reports whether a map or a list that is one field has, somewhere inside, a field that may be secret.
func HoldsSecret(kind snapshot.GroupKind, field snapshot.Path, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if HoldsSecret(kind, field.Field(name), child) {
				return true
			}
		}
		return value["kind"] == "Secret" || MayBeSecret(kind, field)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return HoldsSecret(kind, field, item) }) || MayBeSecret(kind, field)
	}
	return MayBeSecret(kind, field)
}
