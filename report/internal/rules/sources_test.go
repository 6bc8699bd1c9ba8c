package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

const releaseName = "meta.helm.sh/release-name"

var (
	repository = A("GitRepository", "fleet").Entry("Terraform Update -24h", "spec.url")
	fromGit    = Apps.Says("sourceRef: {kind: GitRepository, name: fleet}")
)

// failing has failed for an hour at noon.
func failing(source Object) Object { return source.Fails("AuthenticationFailed", "no") }

// later dates the dump.
func later(afterNoon time.Duration) Object {
	return A("ConfigMap", "clock").Entry("kubelet Update "+afterNoon.String(), "data.a")
}

func atRevision(revision string) *snapshot.Snapshot {
	return Cluster(repository.Shows("artifact: {revision: "+revision+"}"), fromGit.Says("suspend: true").Shows("lastAppliedRevision: a"))
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
}

func TestEveryKindOfSourceStallsAndNamesItsAppliers(t *testing.T) {
	from := func(kind string) Object { return Apps.Says("sourceRef: {kind: " + kind + ", name: fleet}") }
	ofChart := Release.Says("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: fleet}}}")
	chart := A("HelmChart", "shop-release").Says("sourceRef: {kind: HelmRepository, name: fleet}")
	generator := A("ArtifactGenerator", "g").Says(`sources: [{alias: a, kind: GitRepository, name: fleet}],
  artifacts: [{name: fleet, copy: [{from: "@a/**", to: "@artifact/"}]}]`)
	including := A("GitRepository", "outer").Says("include: [{repository: {name: fleet}}]")
	for name, objects := range map[string][]Object{
		"Git":                {failing(repository), fromGit},
		"OCI":                {failing(A("OCIRepository", "fleet")), Release.Says("chartRef: {kind: OCIRepository, name: fleet}")},
		"bucket":             {failing(A("Bucket", "fleet")), from("Bucket")},
		"external":           {failing(A("ExternalArtifact", "fleet")), from("ExternalArtifact")},
		"index":              {failing(A("HelmRepository", "fleet")), ofChart, failing(chart)},
		"generated chart":    {failing(chart), ofChart},
		"behind a chart":     {failing(A("HelmRepository", "fleet")), Release.Says("chartRef: {kind: HelmChart, name: shop-release}"), chart},
		"generator":          {failing(generator), from("ExternalArtifact")},
		"behind a generator": {failing(repository), from("ExternalArtifact"), generator},
		"included":           {failing(repository), Apps.Says("sourceRef: {kind: GitRepository, name: outer}"), including},
		"never seen":         {repository.Shows("observedGeneration: -1"), fromGit},
		"another shard's":    {repository, fromGit, Controller("source-controller", "v1.9.1", `"--watch-label-selector=shard=a"`)},
		"scaled to zero":     {repository, fromGit, Controller("source-controller", "v1.9.1").Says("replicas: 0")},
	} {
		t.Run(name, func(t *testing.T) {
			got := Only(t, Cluster(append(objects, later(time.Hour))...), report.Options{}, "source-stalled")
			mentions(t, got.Object.String()+". "+got.Message, objects[0].Ref().String()+".", "No new revision reaches "+objects[1].Ref().String()+".")
		})
	}
	for _, well := range []Object{repository,
		A("HelmRepository", "oci").Says("type: oci").Shows("observedGeneration: -1").Entry("flux Update -24h")} {
		if found := Findings(Cluster(well, Controller("source-controller", "v1.9.1"), later(0)), report.Options{}, "source-stalled"); len(found) > 0 {
			t.Errorf("%+v", found)
		}
	}
}

func TestAdviceSaysWhenAChangeToTheSourceCannotArrive(t *testing.T) {
	for until, source := range map[string]Object{"is repaired": failing(repository), "is resumed": repository.Says("suspend: true")} {
		direct := Cluster(source, later(time.Hour), fromGit.Lists(Settings), Settings.Under(Apps))
		throughValues := Cluster(source, later(time.Hour), fromGit.Lists(Release), Release.Under(Apps).Lists(Settings), Settings.Under(Release))
		for _, snap := range []*snapshot.Snapshot{direct, throughValues} {
			mentions(t, Forecast(snap, Settings, "data.mode", "kubectl").Advice, "cannot arrive until GitRepository shop/fleet "+until)
		}
		mentions(t, Only(t, direct, report.Options{}, "out-of-band-change").Advice, "cannot arrive")
	}
	mentions(t, Only(t, Cluster(repository.Says("suspend: true"), fromGit), report.Options{}, "suspended").Message, "reaches Kustomization shop/apps")
}

func TestWhatASuspensionOrAnOptOutHoldsBack(t *testing.T) {
	ahead := func(by, object Object, more ...Object) *snapshot.Snapshot {
		old := A("ConfigMap", "old")
		snap := Cluster(append(more, by.Says("prune: true").Lists(Web, old), object.Under(Apps, Replicas, "spec.paused"), old.Under(Apps))...)
		build := Sourced(snap, Apps, Web, Replicas, `metadata.labels["`+snapshot.Kustomization.NameLabel+`"]`)
		build.Manifests[0].Values = []snapshot.Value{{Field: ownership.Replicas, Is: snapshot.Different, Declared: "6", Live: "2"}}
		build.Manifests = append(build.Manifests, snapshot.Manifest{Ref: A("Service", "new").Ref(), Fields: snapshot.NewFieldSet()})
		return snap
	}
	suspended := ahead(fromGit.Says("suspend: true"), Web)
	for cause, snap := range map[string]*snapshot.Snapshot{
		"The suspension of Kustomization shop/apps":  suspended,
		"The suspension of GitRepository shop/fleet": ahead(fromGit, Web, repository.Says("suspend: true")),
		optout.ReconcileDisabled.String():            ahead(fromGit, Web.Marked("k9s", optout.ReconcileKey, "disabled")),
	} {
		mentions(t, Only(t, snap, report.Options{}, "held-back").Message, cause, "spec.replicas and spec.paused", "the source says 6")
	}
	if found := Findings(ahead(fromGit, Web), report.Options{}, "held-back"); len(found) > 0 {
		t.Errorf("an applier that runs holds nothing back: %+v", found)
	}
	next := report.Explain(suspended, report.Question{Kind: "ks", Name: "apps"}, report.Options{}).NextApplies[0]
	if len(next.Brings) != 1 || strings.Join(append(next.Creates, next.Deletes...), ", ") != "Service shop/new, ConfigMap shop/old" {
		t.Errorf("%+v", next)
	}
}

func TestAWaitNamesItsCause(t *testing.T) {
	waiting := func(name, on string) Object {
		return Applier("Kustomization", name).Says("dependsOn: [{"+on+"}]").Fails("DependencyNotReady", "")
	}
	for want, objects := range map[string][]Object{
		"depends on itself":                     {waiting("a", "name: a")},
		"shop/c, which depends on it.":          {waiting("a", "name: b"), waiting("b", "name: c"), waiting("c", "name: a")},
		"Break the circle":                      {waiting("a", "name: b, readyExpr: x"), waiting("b", "name: a")},
		"shop/release, which does not exist":    {waiting("a", "name: release")},
		"There is a HelmRelease shop/release":   {waiting("a", "name: release"), Release},
		"waits for CustomResourceDefinition ab": {waiting("a", "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: ab")},
	} {
		got := Findings(Cluster(objects...), report.Options{}, "not-applying")[0]
		mentions(t, got.Message+got.Advice, want)
	}
}

func TestEndlessRollbacksUndoEdits(t *testing.T) {
	endless := Release.Says("upgrade: {remediation: {retries: -1}}")
	hookFailed := `{type: Released, status: "False", reason: UpgradeFailed, message: "pre-upgrade hooks failed"}`
	for want, releases := range map[report.Verdict][]Object{
		report.Reverted: {endless.NotReady("RollbackSucceeded"), endless.Fails("RollbackSucceeded", "", hookFailed)},
		report.Deferred: {Release.NotReady("RollbackSucceeded"),
			endless.Fails("UpgradeFailed", "parse error").Shows("history: [{status: deployed}]")},
	} {
		for _, release := range releases {
			if got := Forecast(Applied(release, Web, Replicas), Web, Replicas, "k9s"); got.Verdict != want {
				t.Errorf("%s, and not %s: %q", got.Verdict, want, got.Evidence)
			}
		}
	}
}

func TestOnlyAnAutoscalerThatCanScaleFromZeroExcusesZero(t *testing.T) {
	const target = "scaleTargetRef: {name: web}"
	hpa := A("HorizontalPodAutoscaler", "web").Says(target)
	for _, c := range []struct {
		autoscaler Object
		findings   int
	}{{hpa, 1}, {hpa.Says("minReplicas: 0"), 0}, {hpa.Label("scaledobject.keda.sh/name", "web"), 0}, {A("ScaledObject", "web").Says(target), 0}} {
		snap := Cluster(c.autoscaler, Apps.Lists(Web), Web.Says("replicas: 0").Under(Apps, App+".image"))
		if found := Findings(snap, report.Options{}, "out-of-band-change"); len(found) != c.findings {
			t.Errorf("%s gave %+v", c.autoscaler.JSON(), found)
		}
	}
}

func TestCommandsNameTheirClusterWhenThereAreSeveral(t *testing.T) {
	paused := Alert.Says("suspend: true").Entry("flux Update", Suspend)
	for _, f := range Findings(FleetOf(DumpOf("east", paused), DumpOf("west", paused)), report.Options{}, "suspended") {
		mentions(t, f.Command, "--context "+f.Context)
	}
	if got := Only(t, Cluster(paused), report.Options{}, "suspended"); strings.Contains(got.Command, "--context") {
		t.Error(got.Command)
	}
}
