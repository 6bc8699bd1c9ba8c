package verdict_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestWithNoSourceTheKindAndTheToolsStampsDecide(t *testing.T) {
	for field, want := range map[string]report.Verdict{
		App + ".image": report.Deferred, Sidecar + ".image": report.Sticks, App + ".workingDir": report.Unknown,
		`spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`: report.Sticks,
	} {
		snap := Applied(Release, Web.Entry("kubectl-edit Update", field), App, App+".name")
		if got := Only(t, snap, report.Options{}, ""); got.Verdict != want {
			t.Errorf("%s is %s, want %s", field, got.Verdict, want)
		}
	}
}

func TestAScalingToZeroIsJudgedByANightOnWhichTheWorkloadRan(t *testing.T) {
	night := func(replicas string, declared ...string) *snapshot.Snapshot {
		return Applied(Release, Web.Says("replicas: "+replicas), declared...)
	}
	for want, nights := range map[report.Verdict][]*snapshot.Snapshot{
		report.Unknown:  {night("0"), night("0")},
		report.Sticks:   {night("1"), night("0"), night("0")},
		report.Deferred: {night("2", Replicas), night("0"), night("0")},
	} {
		snap, options := Runs(nights...)
		if got := Only(t, snap, options, ""); got.Verdict != want || !strings.Contains(got.Message, "scaled it to zero") {
			t.Errorf("want %s: %+v", want, got)
		}
	}
}

func TestAFieldThatNoCustomResourceHasMayNeverHaveBeenStored(t *testing.T) {
	labelled := func(name string, fields ...string) Object {
		return A("Widget", name).Label(snapshot.HelmRelease.NameLabel, "release").Label(snapshot.HelmRelease.NamespaceLabel, "shop").
			Entry("helm-controller Update", fields...)
	}
	for peers, want := range map[string]report.Severity{"spec.b": report.Warning, "spec.c": report.Info} {
		widget, peer := labelled("w", "spec.a"), labelled("peer", peers)
		snap := Cluster(Release.Shows("history: [{status: deployed}]").Lists(widget, peer), widget, peer)
		Sourced(snap, Release, widget, "spec.a", "spec.b")
		if got := Only(t, snap, report.Options{}, ""); got.Severity != want {
			t.Errorf("beside one with %s: %+v", peers, got)
		}
	}
}
