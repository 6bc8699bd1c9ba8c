package register_test

import (
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestAnAutoscaledWorkloadAtZeroStaysOpenUntilItRuns(t *testing.T) {
	night := func(web Object) *snapshot.Snapshot {
		snap := Cluster(A("HorizontalPodAutoscaler", "web").Says("scaleTargetRef: {name: web}"), Apps.Lists(Web), web.Under(Apps, App+".image"))
		Sourced(snap, Apps, Web, App+".image")
		return snap
	}
	running, down := night(Web.Entry("kube-controller-manager Update scale", Replicas)), night(Web.Says("replicas: 0"))
	if got := rowsAfter(running, down, down); got != "update open" {
		t.Error(got)
	}
	if got := rowsAfter(running, down, running); got != "update closed night 2" {
		t.Error(got)
	}
}

func TestAHelmCommandThatFluxUndidIsReverted(t *testing.T) {
	const image = App + ".image"
	releasedAt := func(after time.Duration) Object {
		return Release.Shows(`history: [{name: release, version: 1, status: deployed, lastDeployed: "` + Noon.Add(after).Format(time.RFC3339) + `"}]`)
	}
	own := Web.Label(snapshot.HelmRelease.NameLabel, "release").Entry("helm-controller Apply +30h", Replicas, image)
	undone := Cluster(releasedAt(30*time.Hour).Lists(Web), own.Entry("helm Apply +20h", Replicas))
	upgraded := Applied(releasedAt(0), Web.Entry("helm Apply +20h", Replicas, image), Replicas)
	if got := rowsAfter(Applied(releasedAt(0), Web, Replicas, image), upgraded, undone); got != "update reverted night 2" {
		t.Error(got)
	}
}
