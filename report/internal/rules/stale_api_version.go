package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var staleAPIVersion = &check.Rule{
	Rule: model.Rule{
		ID: "stale-api-version", Family: model.Stale, Severity: "error",
		Summary: "An entry names an API version that is no longer served.",
		Explanation: "The API server converts the object to each entry's version when it merges an apply, so such an entry can block every " +
			"later one. The served versions come from discovery, or from a CustomResourceDefinition in the dump.",
		Remedy: "Migrate the entries with `flux migrate`, `flux-operator migrate resources`, or kustomize-controller's MigrateAPIVersion feature gate.",
	},
	Evidence: check.Object | check.Appliers | check.ServedVersions, Count: notCounted, Run: checkStaleAPIVersion,
}

func checkStaleAPIVersion(p *check.Pass) {
	if !p.IsAudited() || !p.Cluster.KnowsVersions(p.GroupKind) {
		return
	}
	kind, _ := p.Cluster.Kind(p.GroupKind)
	for _, entry := range p.EntriesWhere(func(entry *snapshot.Entry) bool {
		written := snapshot.TypeOf(entry.APIVersion, p.Kind)
		return entry.APIVersion != "" && (written.Group != p.Group && entry.Subresource == "" ||
			written.Group == p.Group && !slices.Contains(kind.Versions, written.Version))
	}) {
		served := snapshot.Type{GroupKind: p.GroupKind, Version: kind.Versions[0]}.APIVersion()
		next := advice.Advice{
			Prose: "Turn on kustomize-controller's MigrateAPIVersion feature gate for one reconciliation, or migrate the entries of this kind to " +
				served + ".",
			Command: advice.CommandFor(p.Cluster, p.Object, "flux-operator", "migrate", "resources", "--api-version="+served, "--kind="+p.Kind),
		}
		if p.IsFlux() {
			next.Prose = "Run `flux migrate`, or migrate the entries of this kind to " + served + "."
		}
		p.Report(check.Draft{
			Severity: model.Error, Entry: entry, Fields: check.SubstantialFields(entry, nil), Advice: next,
			Evidence: []string{"the cluster serves " + p.Kind + " as " + words.List(kind.Versions)},
			Summary:  "an entry names " + words.Clip(entry.APIVersion) + ", which is not served",
			Message: "The entry of " + words.Clip(entry.Manager) + " names " + words.Clip(entry.APIVersion) +
				", which is no longer served. That can block every later apply.",
		})
	}
}
