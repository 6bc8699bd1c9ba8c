package verdict_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// The recordings cover what was seen under the real controllers. These are the cases that they do not hold.
func TestForecasts(t *testing.T) {
	const kustomize, helm, operator = "kustomize-controller", "helm-controller", "flux-operator"
	beside := func(other, by, o Object, fields ...string) *snapshot.Snapshot {
		return Cluster(other, by.Lists(o), o.Under(by, fields...))
	}
	ignoring := func(rule string) Object { return Apps.Says("ignore: [" + rule + "]") }
	frozen := Web.Marked("k9s", optout.OperatorReconcileKey, "disabled")
	instance, operatorAt := Applier("FluxInstance", "flux"), func(version string) Object {
		return A("FluxReport", "flux").Says("operator: {version: " + version + "}")
	}
	suspendedBy := func(manager string) Object {
		return Apps.Says("suspend: true").Under(Root).Entry(manager+" Update", Suspend)
	}
	for name, c := range map[string]struct {
		snap            *snapshot.Snapshot
		field, as, want string
	}{
		"a failed prune has applied, and retries": {
			Applied(Apps.Says("retryInterval: 2m").NotReady("PruneFailed"), Web, Replicas), Replicas, "k9s", "reverted 2m",
		},
		"a missing artifact applies nothing":      {Applied(Apps.NotReady("ArtifactFailed"), Web, Replicas), Replicas, "k9s", "deferred"},
		"a failed apply may be partial":           {Applied(Apps.NotReady("ReconciliationFailed"), Web, Replicas), Replicas, "k9s", "unknown"},
		"a failed apply spares undeclared fields": {Applied(Apps.NotReady("ReconciliationFailed"), Web), Replicas, "k9s", "sticks"},
		"a dependency that has begun to fail": {
			beside(Root.NotReady("BuildFailed"), Apps.Says("dependsOn: [{name: root}]"), Web, Replicas), Replicas, "k9s", "deferred",
		},
		"no controller watches it":        {Applied(Apps.Reconciled(-2*time.Hour), Web, Replicas), Replicas, "k9s", "deferred"},
		"one missed turn is not idleness": {Applied(Apps.Reconciled(-15*time.Minute), Web, Replicas), Replicas, "k9s", "reverted 10m"},
		"its controller is scaled to zero": {
			beside(Controller(kustomize, "v1.9.4").Says("replicas: 0"), Apps, Web, Replicas), Replicas, "k9s", "deferred",
		},
		"an override is a prefix": {
			beside(Controller(kustomize, "v1.3.0", "--override-manager=k9"), Apps, Web), Replicas, "k9s", "reverted 10m",
		},
		"another shard's override": {
			beside(Controller(kustomize, "v1.9.4", "--override-manager=k9s", "--watch-label-selector=shard=a"), Apps, Web), Replicas, "k9s", "sticks",
		},
		"the documented way to keep an edit": {Applied(Apps, Web), Replicas, advice.KeptManager, "sticks"},
		"ignore rules came with Flux 2.9": {
			beside(Controller(kustomize, "v1.8.5"), ignoring("{paths: [/spec/replicas]}"), Web, Replicas), Replicas, "k9s", "reverted 10m",
		},
		"an ignore rule by annotation": {
			Applied(ignoring("{paths: [/spec], target: {annotationSelector: tier=web}}"), Web.Annotate("tier", "web"), Replicas), Replicas,
			"k9s", "sticks",
		},
		"an ignore rule for another annotation": {
			Applied(ignoring("{paths: [/spec], target: {annotationSelector: tier=db}}"), Web.Annotate("tier", "web"), Replicas), Replicas, "k9s",
			"reverted 10m",
		},
		"an index into a list of unknown order": {
			Applied(ignoring("{paths: [/spec/template/spec/containers/0]}"), Web, App+".image", Sidecar+".image"), App + ".image", "k9s", "unknown",
		},
		"an opt-out in commonMetadata": {
			Applied(Apps.Says("commonMetadata: {labels: {"+optout.SSAKey+": ifnotpresent}}"), Web, Replicas), Replicas, "k9s", "sticks",
		},
		"an opt-out's value is not trimmed": {
			Applied(Apps, Web.Marked("k9s", optout.ReconcileKey, "disabled "), Replicas), Replicas, "k9s", "reverted 10m",
		},
		"a key in an atomic map": {Applied(Apps, Web, "spec.selector"), "spec.selector.matchLabels.track", "k9s", "reverted 10m"},
		"a key in an empty map":  {Applied(Apps, Web, App+".resources"), App + ".resources.limits.cpu", "k9s", "sticks"},
		"an item that kubectl created": {
			Applied(Apps, Web.Entry("kubectl-edit Update", Sidecar, Sidecar+".name")), Sidecar + ".image", "k9s", "reverted 10m",
		},
		"kubectl entries that outlive applies": {
			Applied(Apps.Reconciled(time.Minute), Web.Entry("kubectl-edit Update", "spec.paused"), Replicas), Replicas, "k9s", "unknown",
		},
		"the parent undoes its suspension": {
			beside(Root.Lists(Apps), suspendedBy("kubectl-patch"), Web, Replicas), Replicas, "k9s", "reverted 5m",
		},
		"its suspension's fate is unknown": {beside(Root.Lists(Apps), suspendedBy("flux"), Web, Replicas), Replicas, "k9s", "unknown"},
		"two suspended appliers apply each other": {
			beside(Root.Says("suspend: true").Under(Apps).Entry("kubectl-patch Update", Suspend).Lists(Apps),
				suspendedBy("kubectl-patch").Lists(Root), Web, Replicas), Replicas, "k9s", "deferred",
		},
		"helm-controller's override": {
			beside(Controller(helm, "v1.5.0", "--override-manager=kubectl"), Drifted, Web), Replicas, "kubectl-edit", "reverted 10m",
		},
		"which came with Flux 2.8": {
			beside(Controller(helm, "v1.4.5", "--override-manager=kubectl"), Drifted, Web), Replicas, "kubectl-edit", "sticks",
		},
		"a failed release corrects no drift": {Applied(Drifted.NotReady("UpgradeFailed"), Web, Replicas), Replicas, "k9s", "deferred"},

		"a release with no inventory": {Cluster(Drifted, Web.Under(Drifted, Replicas)), Replicas, "k9s", "reverted 10m"},
		"a hook": {
			Cluster(Drifted.Lists(), Web.Annotate("helm.sh/hook", "pre-install").Under(Drifted, Replicas)), Replicas, "k9s", "sticks",
		},
		"a ResourceSet's default interval": {Applied(Set, Web, Replicas), Replicas, "k9s", "reverted 1h"},
		"a ResourceSet that never reconciles": {
			Applied(Set.Annotate("fluxcd.controlplane.io/reconcileEvery", "0s"), Web, Replicas), Replicas, "k9s", "deferred",
		},
		"the operator's override is exact": {
			beside(Controller(operator, "v0.58.1", "--override-manager=k9"), Set, Web), Replicas, "k9s", "sticks",
		},
		"operator 0.58 freezes nothing":  {beside(operatorAt("v0.58.1"), Set, frozen, Replicas), Replicas, "k9s", "reverted 1h"},
		"operator 0.59 does":             {beside(operatorAt("v0.59.0"), Set, frozen, Replicas), Replicas, "k9s", "sticks"},
		"a FluxInstance takes over flux": {Applied(instance, Web.Annotate(optout.SSAKey, "Ignore")), Replicas, "flux", "reverted 1h"},
		"absent from the inventory of a failure": {
			Cluster(Apps.Lists().NotReady("ReconciliationFailed"), Web.Under(Apps, Replicas)), Replicas, "k9s", "unknown",
		},
		"a remote applier that may target itself": {Applied(Apps.Says("kubeConfig: {}"), Web, Replicas), Replicas, "k9s", "unknown"},
		"a spoke's object": {
			FleetOf(DumpOf("hub", Apps.Says("kubeConfig: {}").Lists(Web)), DumpOf("spoke", Web.Under(Apps, Replicas))), Replicas, "k9s",
			"reverted 10m",
		},
		"the hub's own object of the spoke's name": {
			FleetOf(DumpOf("hub", Apps.Says("kubeConfig: {}").Lists(Web), Web.Under(Apps, Replicas)), DumpOf("spoke", Web.Under(Apps, Replicas))),
			Replicas, "k9s", "sticks",
		},
	} {
		got := Forecast(c.snap, Web, c.field, c.as)
		if text := strings.TrimSpace(string(got.Verdict) + " " + got.Within); text != c.want || got.Advice == "" || len(got.Evidence) == 0 {
			t.Errorf("%s: got %s, want %s: %+v", name, text, c.want, got)
		}
	}
}

func TestAFieldInAMapThatKubectlCreatedMayGoWithIt(t *testing.T) {
	for kind, want := range map[string]report.Verdict{"HelmRelease": report.Reverted, "Widget": report.Unknown} {
		o := A(kind, "o").Entry("kubectl-edit Update", "spec.values.db", "spec.values.db.host")
		if got := Forecast(Applied(Apps, o, "spec.values.a"), o, "spec.values.db.port", "k9s"); got.Verdict != want {
			t.Errorf("on a %s: %+v", kind, got)
		}
	}
}

func TestARootThatAppliesItself(t *testing.T) {
	self := func(o Object, fields ...string) report.Verdict {
		return Forecast(Cluster(o.Lists(Root).Under(Root, fields...)), Root, Suspend, "flux").Verdict
	}
	if got := self(Root.Says("suspend: true").Entry("kubectl-patch Update", Suspend)); got != report.Sticks {
		t.Errorf("lifting a manual suspension is %s", got)
	}
	if suspending, resuming := self(Root, Suspend), self(Root.Says("suspend: true"), Suspend); suspending != report.Sticks ||
		resuming != report.Reverted {
		t.Errorf("a suspension %s, and lifting a declared one %s", suspending, resuming)
	}
}

func TestWhatSettlesAChangeThatWasMade(t *testing.T) {
	edited := Web.Entry("k9s Update", Replicas)
	withSource := func(revision string, fields ...string) *snapshot.Snapshot {
		snap := Applied(Apps.Shows("lastAppliedRevision: 'main@sha1:aaa'"), edited)
		Sourced(snap, Apps, Web, fields...).Revision = revision
		return snap
	}
	for name, c := range map[string]struct {
		snap, baseline *snapshot.Snapshot
		want           report.Verdict
		says           string
	}{
		"nothing":                    {Applied(Apps, edited), nil, report.Unknown, inputs.Source},
		"an apply that began later":  {Applied(Apps.Reconciled(3*time.Second), edited), nil, report.Sticks, "after the change"},
		"an apply one second later":  {Applied(Apps.Reconciled(2*time.Second), edited), nil, report.Unknown, inputs.Baseline},
		"the source":                 {withSource("aaa", Replicas), nil, report.Reverted, "the source declares"},
		"another revision's source":  {withSource("bbb", Replicas), nil, report.Unknown, "not the applied revision"},
		"a baseline":                 {Applied(Apps, edited), Applied(Apps, Web), report.Sticks, "baseline"},
		"a baseline with the change": {Applied(Apps, edited), Applied(Apps, edited), report.Unknown, inputs.Source},
		"an older revision's": {
			Applied(Apps.Shows("lastAppliedRevision: b"), edited), Applied(Apps.Shows("lastAppliedRevision: a"), Web, Replicas), report.Reverted,
			"new revision",
		},
		"a baseline, for a removal": {Applied(Apps, Web), Applied(Apps, Web, Replicas), report.Reverted, "Someone removed"},
		"a second owner that is kept": {
			Applied(Apps.Reconciled(time.Minute), edited.Entry("keda Update", Replicas)), nil, report.Sticks, "after the change",
		},
	} {
		got := Only(t, c.snap, report.Options{Baseline: c.baseline}, "out-of-band-change")
		if said := strings.Join(append(got.Evidence, got.Assumptions...), " ") + got.Message; got.Verdict != c.want ||
			!strings.Contains(said, c.says) {
			t.Errorf("%s: %s, saying %s", name, got.Verdict, said)
		}
	}
}

func TestAnApplierThatWasNotReadIsNeverCalledGone(t *testing.T) {
	orphan := Web.Under(Apps).Entry("kubectl-edit Update", Replicas)
	for name, blind := range map[string]func(*snapshot.Snapshot){
		"a partial dump": func(s *snapshot.Snapshot) { s.Contexts[0].Whole = false },
		"a denied list": func(s *snapshot.Snapshot) {
			s.Contexts[0].Unread = []snapshot.Unread{{GroupKind: snapshot.Kustomization.GroupKind, Cause: snapshot.Denied}}
		},
		"a dead hub": func(s *snapshot.Snapshot) {
			s.Contexts = append(s.Contexts, &snapshot.Context{Name: "hub", Failure: "refused"})
		},
		"created during the run": func(s *snapshot.Snapshot) { s.Contexts[0].Objects[0].Flags |= snapshot.Recent },
	} {
		snap := Cluster(orphan)
		blind(snap)
		if got := Only(t, snap, report.Options{}, ""); got.Verdict != report.Reverted ||
			!strings.Contains(strings.Join(got.Assumptions, ""), "assumed to exist and to run") {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func TestAnApplierThatMayBeInWhatWasMalformedIsNotCalledGone(t *testing.T) {
	edited, whole := ByKubectl.Under(Apps).JSON(), Apps.Lists(Web).JSON()
	for damage, gone := range map[string]bool{
		whole[:30] + "\n": false, whole[:len(whole)/2] + "\n": false, `{"kind":"List","metadata":{"continue":"x"},"items":[]}`: false,
		`Error from server (Forbidden): cannot list resource "kustomizations" in API group "kustomize.toolkit.fluxcd.io"` + "\n": false,
		"Unable to connect to the server: i/o timeout\n": false,

		`Error from server (Forbidden): cannot list resource "cronjobs" in API group "batch"` + "\n": true,
		`error: the server doesn't have a resource type "resourcesets"` + "\n":                       true,
		Settings.JSON()[:90] + "\n": true, `{"metadata":{}}`: true, "a stray line\n": true,
	} {
		snap := FleetOf(DumpFrom("prod", edited+damage+edited))
		r := report.Build(snap, report.Options{Baseline: Cluster(Apps.Lists(Web).Label("fluxcd.io/ignore", "true"), ByKubectl.Under(Apps))})
		if stale := Findings(snap, report.Options{}, "stale-applier"); len(stale) > 0 != gone || len(r.Resolved) > 0 != gone || r.Complete() {
			t.Errorf("%s gave %+v, and resolved %d", damage, stale, len(r.Resolved))
		}
	}
}
