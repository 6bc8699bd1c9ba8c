package verdict_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestHelmsCorners(t *testing.T) {
	const field = "spec.a"
	released := Release.Shows(`history: [{name: release, version: 1, status: deployed, lastDeployed: "2026-12-25T12:00:00Z"}]`)
	folder, widget, chart := A("CustomResourceDefinition", "crd"), A("Widget", "w"), A("HelmChart", "shop-release")
	template := folder.Annotate("meta.helm.sh/release-name", "release")
	labelled := func(o Object) Object {
		return o.Label(snapshot.HelmRelease.NameLabel, "release").Label(snapshot.HelmRelease.NamespaceLabel, "shop")
	}
	clientSide := func(o Object) Object { return labelled(o).Entry("helm-controller Update", field) }
	hook := func(when string) Object { return Web.Annotate("helm.sh/hook", when).Under(Release, field) }
	at := func(version string) Object { return Controller("helm-controller", version) }
	for name, c := range map[string]struct {
		objects []Object
		want    report.Verdict
	}{
		"crds/ server-side":            {[]Object{folder.Under(Release, field), Drifted.Lists(folder), at("v1.6.3")}, report.Deferred},
		"which ended with 1.6.3":       {[]Object{folder.Under(Release, field), Drifted.Lists(folder), at("v1.6.4")}, report.Sticks},
		"crds/ under Skip":             {[]Object{folder.Under(Release, field), Drifted.Says("upgrade: {crds: Skip}").Lists(folder)}, report.Sticks},
		"crds/ client-side":            {[]Object{clientSide(folder), Drifted.Lists(folder)}, report.Sticks},
		"a CRD of templates/":          {[]Object{clientSide(template), Release.Lists(folder)}, report.Deferred},
		"which drift detection checks": {[]Object{template.Under(Release, field), Drifted.Lists(folder)}, report.Reverted},
		"a custom resource":            {[]Object{clientSide(widget), Release.Lists(widget)}, report.Sticks},
		"before a move to server-side": {
			[]Object{clientSide(widget), Release.Says("upgrade: {serverSideApply: enabled}").Lists(widget)}, report.Deferred,
		},
		"an upgrade hook": {[]Object{hook("pre-install,pre-upgrade"), Drifted.Lists()}, report.Deferred},
		"an install hook": {[]Object{hook("post-install"), Drifted.Lists()}, report.Sticks},
		"the HelmChart":   {[]Object{chart.Under(Release, field), Release.Lists()}, report.Reverted},
		"adopted client-side": {
			[]Object{labelled(Web).Entry("helm Update -1h", field).Entry("helm-controller Update", "spec.b"), released.Lists(Web)}, report.Deferred,
		},
	} {
		if got := Forecast(Cluster(c.objects...), c.objects[0], field, "k9s"); got.Verdict != c.want {
			t.Errorf("%s: got %s, want %s: %q", name, got.Verdict, c.want, got.Evidence)
		}
	}
	byHand := Applied(released, Web.Entry("helm Update +1h", App+".image"), App, App+".name")
	if got := Only(t, byHand, report.Options{}, "out-of-band-change"); got.Verdict != report.Reverted ||
		got.PartOf != Only(t, byHand, report.Options{}, "helm-by-hand").ID {
		t.Errorf("helm upgrade by hand: %+v", got)
	}
	if got := Only(t, Applied(released, Web.Entry("helm Update -1h", "spec.paused")), report.Options{}, ""); got.Rule != "stale-applier" {
		t.Errorf("adopted server-side: %+v", got)
	}
}

func TestWhatIsLiveIsNeverCalledAbandoned(t *testing.T) {
	claim := A("PersistentVolumeClaim", "data").Under(Apps, "spec.volumeName").Marked("k9s", "kustomize.toolkit.fluxcd.io/reconcile", "disabled")
	binding, space := A("ClusterRoleBinding", "reader"), A("Namespace", "shop")
	for name, objects := range map[string][]Object{
		"left out by 1.7.0": {claim, Apps.Lists(), Controller("kustomize-controller", "v1.7.0")},
		"left out by 1.8.4": {claim, Apps.Lists(), Controller("kustomize-controller", "v1.8.4")},
		"an id with a namespace": {
			binding.Under(Release, "roleRef"),
			Release.Shows("inventory: {entries: [{id: shop_reader_rbac.authorization.k8s.io_ClusterRoleBinding}]}"),
		},
		"a Project":      {A("Project", "shop").Under(Apps), space.Under(Apps), Apps.Lists(space)},
		"a failed apply": {Web.Under(Apps, Replicas), Apps.Lists().NotReady("ReconciliationFailed")},
		"a HelmChart":    {A("HelmChart", "shop-release").Under(Release, "spec.chart"), Release.Lists()},
	} {
		for _, f := range Findings(Cluster(objects...), report.Options{}, "") {
			if f.Rule == "object-missing" || f.Rule == "stale-applier" && (f.Severity != report.Info || strings.Contains(f.Advice, "delete")) {
				t.Errorf("%s: %s %s", name, f.Message, f.Advice)
			}
		}
	}
}

func TestASkippingApplierFightsNoOne(t *testing.T) {
	skipped := Web.Under(Apps).Under(Release, Replicas).Marked("k9s", "kustomize.toolkit.fluxcd.io/reconcile", "disabled")
	if found := Findings(Cluster(Apps.Lists(Web), Release.Lists(Web), skipped), report.Options{}, "multiple-appliers"); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}
