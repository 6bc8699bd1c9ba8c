package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func says(t *testing.T, f report.Finding, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := f.Message + " " + f.Advice; !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
}

func TestAStoppedApplierNamesTheObjectAndTheOwnerThatBlockIt(t *testing.T) {
	const message = `Deployment/shop/web dry-run failed (Invalid): Deployment.apps "web" is invalid: ` +
		`spec.template.spec.containers[1].image: Required value`
	snap := Applied(Apps.Fails("ReconciliationFailed", message), Web.Entry("portal Apply", Sidecar, Sidecar+".name"), App)
	says(t, Only(t, snap, report.Options{}, "not-applying"), "Deployment shop/web", "since 2026-12-25 11:00", "1 object", "portal owns it too",
		Sidecar)
}

func TestAnOldAPIVersionGetsTheCureThatThisFluxHas(t *testing.T) {
	widget := A("Widget", "w")
	failing := Apps.Fails("ReconciliationFailed", "Widget/shop/w dry-run failed: .spec.size: field not declared in schema").Lists(widget)
	for version, hasGate := range map[string]bool{"v1.8.3": false, "v1.8.4": true} {
		snap := Cluster(failing, widget.Under(Apps).Entry("x Update example.com/v0", "spec.a"), Controller("kustomize-controller", version))
		got := Only(t, snap, report.Options{}, "not-applying")
		says(t, got, "example.com/v0", "flux-operator migrate resources")
		if strings.Contains(got.Advice, "MigrateAPIVersion") != hasGate {
			t.Errorf("%s: %s", version, got.Advice)
		}
	}
}

func TestASuspendedChildIsSaidToHoldUpItsParent(t *testing.T) {
	parent := Root.Says("wait: true").Lists(Apps).Fails("HealthCheckFailed", "timeout waiting for: [Kustomization/shop/apps status: 'InProgress']")
	child := Apps.Says("suspend: true").Under(Root).Entry("flux Update", Suspend)
	says(t, Only(t, Cluster(parent, child), report.Options{}, "suspended"), "Kustomization shop/root")
}

func TestAnUnknownManagerIsNotCalledAPersonIfItBehavesAsAController(t *testing.T) {
	edited := Web.Under(Apps).Entry("tuner Update", "metadata.labels.tuned")
	many := []Object{Apps.Reconciled(time.Hour).Lists(Web), edited}
	for i := range 20 {
		many = append(many, A("ConfigMap", fmt.Sprint("c", i)).Entry("tuner Update", "data.a"))
	}
	for why, objects := range map[string][]Object{
		"it writes this object's status": {many[0], edited.Entry("tuner Update status", "status.a")},
		"it wrote 21 objects within":     many,
		"Someone changed":                many[:2],
	} {
		got := Only(t, Cluster(objects...), report.Options{}, "out-of-band-change")
		says(t, got, why, "to the configuration")
		if (got.Severity == report.Info) == (why == "Someone changed") {
			t.Errorf("%s: %s", why, got.Severity)
		}
	}
}

func TestAppliersThatWaitInAChainNameTheOneToRepair(t *testing.T) {
	waiting := func(name, on string) Object {
		return Applier("Kustomization", name).Says("dependsOn: [{name: "+on+"}]").Fails("DependencyNotReady", "dependency is not ready")
	}
	infra := Applier("Kustomization", "infra")
	for want, chain := range map[string][]Object{
		"shop/infra, which is not ready": {infra.Fails("BuildFailed", "no such file"), waiting("configs", "infra")},
		"shop/infra, which is suspended": {infra.Says("suspend: true").Entry("flux Update", Suspend), waiting("configs", "infra")},
		// It would not go on, even with its own dependency repaired.
		"shop/configs, which is suspended": {
			infra.Fails("BuildFailed", "no such file"), waiting("configs", "infra").Says("suspend: true").Entry("flux Update", Suspend),
		},
	} {
		found := Findings(Cluster(append(chain, waiting("apps", "configs"))...), report.Options{}, "not-applying")
		name, _, _ := strings.Cut(want, ",")
		i := slices.IndexFunc(found, func(f report.Finding) bool { return f.Object.Name == "apps" })
		if i < 0 {
			t.Fatalf("%s: no finding on apps", want)
		}
		says(t, found[i], "waits for Kustomization "+want, "Repair or resume Kustomization "+name)
	}
}

func TestAnImmutableFieldIsNamed(t *testing.T) {
	claim := A("PersistentVolumeClaim", "data")
	const message = `PersistentVolumeClaim/shop/data dry-run failed (Invalid): PersistentVolumeClaim "data" is invalid: ` +
		"spec: Forbidden: spec is immutable after creation except resources.requests"
	snap := Applied(Apps.Fails("ReconciliationFailed", message), claim, "spec.volumeName", "spec.accessModes")
	says(t, Only(t, snap, report.Options{}, "not-applying"), "Flux has set spec.accessModes and spec.volumeName")
	build := Sourced(snap, Apps, claim, "spec.accessModes")
	says(t, Only(t, snap, report.Options{}, "not-applying"), "no longer declares spec.volumeName,", "Declare spec.volumeName of")
	build.Manifests[0].Values = []snapshot.Value{{Field: snapshot.PathOf("spec", "accessModes"), Is: snapshot.Different}}
	says(t, Only(t, snap, report.Options{}, "not-applying"), "and changes spec.accessModes")
}
