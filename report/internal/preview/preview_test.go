package preview_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// previewOfApps takes the build that Apps has in the snapshot for the change.
func previewOfApps(snap *snapshot.Snapshot) (*report.Report, error) {
	return report.PreviewChange(snap, &snapshot.Proposal{
		Context: "prod", Against: snapshot.TheCluster, Only: new(Apps.Ref()),
		Appliers: []*snapshot.Proposed{{Object: snap.Contexts[0].Find(Apps.Ref())}},
	}, report.Options{})
}

// effectsOf previews a build of Apps that declares those fields of the object, and lists what it would do.
func effectsOf(snap *snapshot.Snapshot, o Object, fields ...string) string {
	build := Sourced(snap, Apps, o, fields...)
	if fields == nil {
		build.Manifests = nil
	}
	var said []string
	for f := range Must(previewOfApps(snap)).Findings {
		if !slices.Equal(f.Fields, []string{`metadata.labels["` + snapshot.Kustomization.NameLabel + `"]`}) {
			said = append(said, f.Rule)
		}
	}
	return strings.Join(said, " ")
}

func TestEachEffect(t *testing.T) {
	const paused, label = "spec.paused", `metadata.labels["kustomize.toolkit.fluxcd.io/name"]`
	pruning, scaler := Apps.Says("prune: true"), A("ScaledObject", "web").Says("scaleTargetRef: {name: web}")
	dropping := Applied(Apps, Web, Replicas)
	Sourced(dropping, Apps, Web, Replicas).Manifests[0].Dropped = []snapshot.Dropped{{Field: "spec.replica"}}
	misspelt, marked := Applied(Apps, Alert), Applied(Apps, Web, Replicas)
	Sourced(misspelt, Apps, Alert).Manifests[0].Change = &snapshot.ManifestChange{Refusals: []snapshot.Refusal{
		{Cause: snapshot.NoSuchFluxField, Field: snapshot.PathOf("spec", "susped"), Detail: "spec.suspend"}}}
	Sourced(marked, Apps, Web, Replicas).Manifests[0].Annotations = []snapshot.Pair{{Key: optout.PruneKey, Value: "false"}}
	firstOf := func(snap *snapshot.Snapshot) string {
		return slices.Collect(Must(previewOfApps(snap)).Findings)[0].Rule
	}
	cases := map[string]string{
		"apply-fails":           firstOf(misspelt),
		"exemption-ineffective": firstOf(marked),
		"":                      effectsOf(Applied(Apps, Web, Replicas), Web, Replicas),
		"field-taken":           effectsOf(Applied(Apps, Web.Entry("k9s Update", Replicas)), Web, Replicas),
		"change-wiped":          effectsOf(Applied(Apps, ByKubectl, paused), Web, paused),
		"field-pinned":          effectsOf(Applied(Apps, Web.Entry("k9s Update", Replicas), Replicas, paused), Web, paused),
		"field-removed":         effectsOf(Applied(Apps, Web, Replicas, paused), Web, paused, label),
		"suspend-declared":      effectsOf(Applied(Apps, Alert), Alert, Suspend),
		"autoscaler-conflict":   effectsOf(Cluster(scaler, Apps.Lists(Web), Web.Under(Apps)), Web, Replicas),
		"multiple-appliers":     effectsOf(Cluster(Apps.Lists(), Root.Lists(Web), Web.Under(Root, Replicas)), Web, Replicas),
		"object-pruned":         effectsOf(Applied(pruning, Web), Web),
		"object-protected":      effectsOf(Applied(pruning, Web.Annotate(optout.PruneKey, "disabled")), Web),
		"object-skipped":        effectsOf(Applied(Apps, Web.Annotate(optout.ReconcileKey, "disabled")), Web, Replicas),
		"object-created":        effectsOf(Cluster(Apps.Lists()), Web, Replicas),
		"dropped-field":         firstOf(dropping),
	}
	for _, effect := range append(report.Effects(), report.Rule{}) {
		if slices.Contains(strings.Fields("object-moved object-changed release-upgraded variable-emptied value-ignored broken-reference"),
			effect.ID) {
			continue // These take a whole repository, which other tests have.
		}
		if got, covered := cases[effect.ID]; !covered || got != effect.ID {
			t.Errorf("the case of %q gave %q", effect.ID, got)
		}
	}
}

func TestAPreviewThatCannotBeMadeIsAnError(t *testing.T) {
	failed, remote := Applied(Apps, Web), Applied(Apps.Says("kubeConfig: {}"), Web)
	Sourced(failed, Apps, Web).Failure = "a patch fits no manifest"
	for snap, want := range map[*snapshot.Snapshot]string{failed: "fits no manifest", remote: "another cluster"} {
		if _, err := previewOfApps(snap); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestANamespaceOrACRDTakesItsObjectsWhateverProtectsThem(t *testing.T) {
	claim, widget := A("PersistentVolumeClaim", "data").Annotate(optout.PruneKey, "disabled"), A("Widget", "others")
	space, definition := A("Namespace", "shop"), A("CustomResourceDefinition", "widgets.example.com")
	for want, holder := range map[string]Object{
		"error Namespace, error PersistentVolumeClaim, warning Kustomization, warning Widget": space,
		"error CustomResourceDefinition, info PersistentVolumeClaim, warning Widget":          definition,
		"info Namespace, info PersistentVolumeClaim":                                          space.Annotate(optout.PruneKey, "disabled"),
	} {
		snap := Cluster(Apps.Says("prune: true").Lists(holder, claim), holder.Under(Apps), claim.Under(Apps), widget)
		Sourced(snap, Apps, Web).Manifests = nil
		var said []string
		for f := range Must(previewOfApps(snap)).Findings {
			said = append(said, string(f.Severity)+" "+f.Object.Kind)
		}
		slices.Sort(said)
		if strings.Join(said, ", ") != want {
			t.Errorf("got %q, want %s", said, want)
		}
	}
}
