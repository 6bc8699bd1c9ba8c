// Package sensitive says which values of an object may be shown.
package sensitive

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// secretFields are the names under which programs are handed their credentials.
var secretFields = []string{"env", "args", "command", "httpHeaders"}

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
