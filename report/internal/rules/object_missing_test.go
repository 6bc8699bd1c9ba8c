package rules_test

import (
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestADeletionIsJudgedAsADeclaredFieldIs(t *testing.T) {
	gone := A("Deployment", "gone")
	for _, c := range []struct {
		by       Object
		verdict  report.Verdict
		severity report.Severity
	}{
		{Apps, report.Reverted, report.Error}, {Drifted, report.Reverted, report.Error}, {Release, report.Deferred, report.Warning},
		{Apps.NotReady("BuildFailed"), report.Deferred, report.Warning},
	} {
		got := Only(t, Cluster(c.by.Lists(Web, gone), Web.Under(c.by)), report.Options{}, "object-missing")
		if got.Verdict != c.verdict || got.Severity != c.severity || got.Object.Name != "gone" || len(got.Assumptions) == 0 {
			t.Errorf("%+v", got)
		}
	}
}

func TestWhatMayBeAbsentIsNotMissing(t *testing.T) {
	job, gone := A("Job", "kept"), A("Deployment", "gone")
	partial := Must(collect.Files(t.Context(), []collect.File{DumpOf("prod", Apps.Lists(Web, gone), Web.Under(Apps))}, collect.FileOptions{}))
	for name, snap := range map[string]*snapshot.Snapshot{
		"a part of a cluster": partial,
		"a finished Job":      Cluster(Apps.Lists(job, A("Job", "done")), job.Under(Apps)),
		"an opt-out": Cluster(Apps.Says("commonMetadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}").
			Lists(Web, gone), Web),
		"only Helm's Secrets": Cluster(Apps.Lists(A("Secret", "db")), A("Secret", "sh.helm.release.v1.a.v1")),
	} {
		if found := Findings(snap, report.Options{}, "object-missing"); len(found) > 0 {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestThePopulationAddsUp(t *testing.T) {
	byHand := func(kind string) Object { return A(kind, "mine").Entry("kubectl-create Update", "spec.a") }
	snap := Cluster(Apps.Lists(Web, A("Deployment", "gone"), A("Job", "not-dumped")), Web.Under(Apps), byHand("ClusterRoleBinding"),
		byHand("ConfigMap"),
		A("Service", "made").Entry("cert-manager-controller Update", "spec.a"))
	want := report.Population{Total: 7, Applied: 1, ByControllers: 1, ByPeople: 2, ByOthers: 1, Missing: 1, NotRead: 1}
	if got := report.Build(snap, report.Options{}).Coverage[0].Population; *got != want {
		t.Errorf("%+v", got)
	}
	found := Findings(snap, report.Options{}, "unmanaged-object")
	if len(found) != 2 || found[0].Object.Kind != "ClusterRoleBinding" || found[0].Severity != report.Warning || found[1].Severity != report.Info {
		t.Errorf("%+v", found)
	}
}
