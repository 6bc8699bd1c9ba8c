package advice

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Migrate is how to rewrite the entries of the object's kind that name an old API version.
func (a Adviser) Migrate() Advice {
	if a.IsFlux() && strings.HasSuffix(a.Group, ".toolkit.fluxcd.io") {
		return Say("Migrate Flux's objects to their stored API versions.").Run(CommandFor(a.Cluster, &snapshot.Object{}, "flux", "migrate"))
	}
	kind, _ := a.Cluster.Kind(a.GroupKind)
	stored := kind.Stored
	if stored == "" && len(kind.Versions) == 1 {
		stored = kind.Versions[0]
	}
	step, then := "Migrate the entries of this kind to its stored version.", ""
	command := CommandFor(a.Cluster, a.Object, "flux-operator", "migrate", "resources", "--api-version="+a.Group+"/"+stored, "--kind="+a.Kind)
	if stored == "" {
		step, then = "To migrate the entries of this kind, run `flux-operator migrate resources` with a stored version.", "List those."
		command = CommandFor(a.Cluster, &snapshot.Object{}, "kubectl", "get", "crd", kind.Resource(), "-o", "jsonpath={.status.storedVersions}")
	}
	if slices.ContainsFunc(a.Claims, func(c *verdict.Claim) bool { return c.CanMigrateVersions() }) {
		return Say("This kustomize-controller can migrate the entries itself, with its MigrateAPIVersion feature gate.").
			Then(step).Then(then).Run(command)
	}
	return Say(step).Then(then).Run(command)
}
