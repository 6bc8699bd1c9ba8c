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
		return Advice{"Migrate Flux's objects to their stored API versions.", CommandFor(a.Cluster, &snapshot.Object{}, "flux", "migrate")}
	}
	gate := ""
	if slices.ContainsFunc(a.Claims, func(c *verdict.Claim) bool { return c.CanMigrateVersions() }) {
		gate = "This kustomize-controller can migrate the entries itself, with its MigrateAPIVersion feature gate. "
	}
	kind, _ := a.Cluster.Kind(a.GroupKind)
	stored := kind.Stored
	if stored == "" && len(kind.Versions) == 1 {
		stored = kind.Versions[0]
	}
	if stored == "" {
		return Advice{
			gate + "To migrate the entries of this kind, run `flux-operator migrate resources` with a stored version. List those.",
			CommandFor(a.Cluster, &snapshot.Object{}, "kubectl", "get", "crd", kind.Resource(), "-o", "jsonpath={.status.storedVersions}"),
		}
	}
	return Advice{
		gate + "Migrate the entries of this kind to its stored version.",
		CommandFor(a.Cluster, a.Object, "flux-operator", "migrate", "resources", "--api-version="+a.Group+"/"+stored, "--kind="+a.Kind),
	}
}
