package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var staleAPIVersion = &check.Rule{
	Rule: model.Rule{
		ID: "stale-api-version", Family: model.Stale, Severity: "error; info on a built-in kind",
		Summary:     "An entry names an API version that is no longer served.",
		Explanation: "On a custom resource, that can block every later apply.",
		Remedy:      "Run `flux migrate` or `flux-operator migrate resources`.",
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
		d := check.Draft{
			Severity: model.Error, Entry: entry, Fields: check.SubstantialFields(entry, nil), Advice: p.Migrate(),
			Evidence: []string{"the cluster serves " + p.Kind + " as " + words.List(kind.Versions)},
			Headline: model.Headline{Before: "The managedFields of ", After: " name " + words.Clip(entry.APIVersion) + ", which is not served"},
			Summary:  "an entry names " + words.Clip(entry.APIVersion) + ", which is not served",
			Message:  "The entry of " + words.Clip(entry.Manager) + " names " + words.Clip(entry.APIVersion) + ", which is no longer served.",
		}
		if schema.IsKubernetes(p.GroupKind) {
			d.Severity, d.Message = model.Info, d.Message+" On a built-in kind that blocks nothing."
			d.Advice = advice.Say("Check that the source has a served apiVersion.").Then("The next apply replaces the entry.")
		} else {
			d.Message += " That can block every later apply."
		}
		p.Report(d)
	}
}
