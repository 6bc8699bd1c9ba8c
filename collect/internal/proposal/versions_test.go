package proposal_test

import (
	"testing"

	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func TestAVersionIsCalledUnservedOnlyIfTheAPIServerRefusesIt(t *testing.T) {
	f := fluxIn(t, "versions", "flux-system")
	scaler := func(version string) string {
		return Object("autoscaling/"+version, "HorizontalPodAutoscaler", "web, namespace: versions",
			"spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
	}
	applier := f.applyAs("setup", Layer("versions", "apps", ""))
	f.reconcile(applier, f.parse(scaler("v1")))
	for _, c := range []struct{ manifest, want, says string }{
		{scaler("v2beta2"), "error apply-fails HorizontalPodAutoscaler versions/web", "served (v1 and v2)"},
		{Object("source.toolkit.fluxcd.io/v9", "GitRepository", "a, namespace: versions", "") + "\n---\n" + scaler("v1"),
			"warning apply-fails GitRepository versions/a", "unless something adds that version"},
		{scaler("v2"), "", "apiVersion from autoscaling/v1 to autoscaling/v2"},
	} {
		got := f.preview("versions", Checkout(t, Apps(c.manifest)))
		Contains(t, Text(got), c.says)
		if err := f.apply(applier, f.parse(c.manifest)...); (err != nil) != (c.want != "") {
			t.Errorf("applying %s gave %v", c.manifest, err)
		} else if err != nil {
			ExpectEffects(t, got, c.want)
		} else {
			ExpectEffects(t, got)
		}
	}
}
