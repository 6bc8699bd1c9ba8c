package verdict_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

func TestWhomTheOperatorAndHelmControllerTakeOver(t *testing.T) {
	instance := Applier("FluxInstance", "flux")
	byVariable := A("Deployment", "flux-operator").Says(`template: {spec: {containers: [{image: "a/flux-operator:v0.58.1",
  env: [{name: OVERRIDE_MANAGERS, value: "portal,k9s"}]}]}}`)
	overriding := Controller("helm-controller", "v1.6.2", "--override-manager=k9")
	for name, c := range map[string]struct {
		controller, by Object
		field, as      string
		want           report.Verdict
	}{
		"a name in the variable":      {byVariable, Set, Replicas, "k9s", report.Reverted},
		"which must match whole":      {byVariable, Set, Replicas, "portal-2", report.Sticks},
		"flux, from 0.26":             {Controller("flux-operator", "v0.26.0"), instance, Replicas, "flux", report.Reverted},
		"not its Update entry before": {Controller("flux-operator", "v0.25.0"), instance, Replicas, "flux", report.Sticks},
		"drift correction":            {overriding, Drifted, Replicas, "k9s", report.Reverted},
		"which removes no label":      {overriding, Drifted, "metadata.labels.tier", "k9s", report.Deferred},
	} {
		if got := Forecast(Cluster(c.controller, c.by.Lists(Web), Web.Under(c.by)), Web, c.field, c.as); got.Verdict != c.want {
			t.Errorf("%s: got %s, want %s: %q", name, got.Verdict, c.want, got.Evidence)
		}
	}
}

func TestAnAnnotationSuspendsTheKindsThatHaveNoSpecSuspend(t *testing.T) {
	for key, o := range map[string]Object{optout.OperatorReconcileKey: Set, "source.extensions.fluxcd.io/reconcile": A("ArtifactGenerator", "g")} {
		Only(t, Cluster(o.Marked("k9s", key, "disabled")), report.Options{}, "suspended")
		declared := Applied(Apps, o.Annotate(key, "enabled"), Annotation(key))
		if got := Only(t, declared, report.Options{}, "suspend-declared"); !strings.Contains(got.Message, key) {
			t.Error(got.Message)
		}
	}
}
