package report

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

const (
	replicas = "spec.replicas"
	suspend  = "spec.suspend"
	app      = "spec.template.spec.containers[name=app]"
	sidecar  = "spec.template.spec.containers[name=sidecar]"
)

// The recordings cover what was seen under the real controllers. These are the cases that they do not hold.
func TestForecasts(t *testing.T) {
	const kustomize, helm, operator = "kustomize-controller", "helm-controller", "flux-operator"
	beside := func(other, by, o object, fields ...string) *snapshot.Snapshot {
		return cluster(other, by.lists(o), o.under(by, fields...))
	}
	ignoring := func(rule string) object { return apps.says("ignore: [" + rule + "]") }
	frozen := web.marked("k9s", verdict.OperatorReconcileKey, "disabled")
	instance, operatorAt := applier("FluxInstance", "flux"), func(version string) object {
		return a("FluxReport", "flux").says("operator: {version: " + version + "}")
	}
	suspendedBy := func(manager string) object {
		return apps.says("suspend: true").under(root).entry(manager+" Update", suspend)
	}
	for name, c := range map[string]struct {
		taken           *snapshot.Snapshot
		field, as, want string
	}{
		"a failed prune has applied, and retries": {
			applied(apps.says("retryInterval: 2m").notReady("PruneFailed"), web, replicas), replicas, "k9s", "reverted 2m",
		},
		"a missing artifact applies nothing":      {applied(apps.notReady("ArtifactFailed"), web, replicas), replicas, "k9s", "deferred"},
		"a failed apply may be partial":           {applied(apps.notReady("ReconciliationFailed"), web, replicas), replicas, "k9s", "unknown"},
		"a failed apply spares undeclared fields": {applied(apps.notReady("ReconciliationFailed"), web), replicas, "k9s", "sticks"},
		"a dependency that has begun to fail": {
			beside(root.notReady("BuildFailed"), apps.says("dependsOn: [{name: root}]"), web, replicas), replicas, "k9s", "deferred",
		},
		"no controller watches it":        {applied(apps.reconciled(-2*time.Hour), web, replicas), replicas, "k9s", "deferred"},
		"one missed turn is not idleness": {applied(apps.reconciled(-15*time.Minute), web, replicas), replicas, "k9s", "reverted 10m"},
		"its controller is scaled to zero": {
			beside(controller(kustomize, "v1.9.4").says("replicas: 0"), apps, web, replicas), replicas, "k9s", "deferred",
		},
		"an override is a prefix": {
			beside(controller(kustomize, "v1.3.0", "--override-manager=k9"), apps, web), replicas, "k9s", "reverted 10m",
		},
		"another shard's override": {
			beside(controller(kustomize, "v1.9.4", "--override-manager=k9s", "--watch-label-selector=shard=a"), apps, web), replicas, "k9s", "sticks",
		},
		"the documented way to keep an edit": {applied(apps, web), replicas, keptManager, "sticks"},
		"ignore rules came with Flux 2.9": {
			beside(controller(kustomize, "v1.8.5"), ignoring("{paths: [/spec/replicas]}"), web, replicas), replicas, "k9s", "reverted 10m",
		},
		"an ignore rule by annotation": {
			applied(ignoring("{paths: [/spec], target: {annotationSelector: tier=web}}"), web.annotate("tier", "web"), replicas), replicas,
			"k9s", "sticks",
		},
		"an ignore rule for another annotation": {
			applied(ignoring("{paths: [/spec], target: {annotationSelector: tier=db}}"), web.annotate("tier", "web"), replicas), replicas, "k9s",
			"reverted 10m",
		},
		"an index into a list of unknown order": {
			applied(ignoring("{paths: [/spec/template/spec/containers/0]}"), web, app+".image", sidecar+".image"), app + ".image", "k9s", "unknown",
		},
		"an opt-out in commonMetadata": {
			applied(apps.says("commonMetadata: {labels: {"+verdict.SSAKey+": ifnotpresent}}"), web, replicas), replicas, "k9s", "sticks",
		},
		"an opt-out's value is not trimmed": {
			applied(apps, web.marked("k9s", verdict.ReconcileKey, "disabled "), replicas), replicas, "k9s", "reverted 10m",
		},
		"a key in an atomic map": {applied(apps, web, "spec.selector"), "spec.selector.matchLabels.track", "k9s", "reverted 10m"},
		"a key in an empty map":  {applied(apps, web, app+".resources"), app + ".resources.limits.cpu", "k9s", "sticks"},
		"an item that kubectl created": {
			applied(apps, web.entry("kubectl-edit Update", sidecar, sidecar+".name")), sidecar + ".image", "k9s", "reverted 10m",
		},
		"kubectl entries that outlive applies": {
			applied(apps.reconciled(time.Minute), web.entry("kubectl-edit Update", "spec.paused"), replicas), replicas, "k9s", "unknown",
		},
		"the parent undoes its suspension": {
			beside(root.lists(apps), suspendedBy("kubectl-patch"), web, replicas), replicas, "k9s", "reverted 5m",
		},
		"its suspension's fate is unknown": {beside(root.lists(apps), suspendedBy("flux"), web, replicas), replicas, "k9s", "unknown"},
		"two suspended appliers apply each other": {
			beside(root.says("suspend: true").under(apps).entry("kubectl-patch Update", suspend).lists(apps),
				suspendedBy("kubectl-patch").lists(root), web, replicas), replicas, "k9s", "deferred",
		},
		"helm-controller's override": {
			beside(controller(helm, "v1.5.0", "--override-manager=kubectl"), drifted, web), replicas, "kubectl-edit", "reverted 10m",
		},
		"which came with Flux 2.8": {
			beside(controller(helm, "v1.4.5", "--override-manager=kubectl"), drifted, web), replicas, "kubectl-edit", "sticks",
		},
		"a failed release corrects no drift": {applied(drifted.notReady("UpgradeFailed"), web, replicas), replicas, "k9s", "deferred"},
		"a retry strategy upgrades unprompted": {
			applied(release.says("upgrade: {strategy: {name: RetryOnFailure}}").notReady("UpgradeFailed"), web, replicas), replicas, "k9s",
			"reverted 5m",
		},
		"a release with no inventory": {cluster(drifted, web.under(drifted, replicas)), replicas, "k9s", "reverted 10m"},
		"a hook": {
			cluster(drifted.lists(), web.annotate("helm.sh/hook", "pre-install").under(drifted, replicas)), replicas, "k9s", "sticks",
		},
		"a ResourceSet's default interval": {applied(set, web, replicas), replicas, "k9s", "reverted 1h"},
		"a ResourceSet that never reconciles": {
			applied(set.annotate("fluxcd.controlplane.io/reconcileEvery", "0s"), web, replicas), replicas, "k9s", "deferred",
		},
		"the operator's override is exact": {
			beside(controller(operator, "v0.58.1", "--override-manager=k9"), set, web), replicas, "k9s", "sticks",
		},
		"operator 0.58 freezes nothing":  {beside(operatorAt("v0.58.1"), set, frozen, replicas), replicas, "k9s", "reverted 1h"},
		"operator 0.59 does":             {beside(operatorAt("v0.59.0"), set, frozen, replicas), replicas, "k9s", "sticks"},
		"a FluxInstance takes over flux": {applied(instance, web.annotate(verdict.SSAKey, "Ignore")), replicas, "flux", "reverted 1h"},
		"absent from the inventory of a failure": {
			cluster(apps.lists().notReady("ReconciliationFailed"), web.under(apps, replicas)), replicas, "k9s", "unknown",
		},
		"a remote applier that may target itself": {applied(apps.says("kubeConfig: {}"), web, replicas), replicas, "k9s", "unknown"},
		"a spoke's object": {
			fleetOf(dumpOf("hub", apps.says("kubeConfig: {}").lists(web)), dumpOf("spoke", web.under(apps, replicas))), replicas, "k9s",
			"reverted 10m",
		},
		"the hub's own object of the spoke's name": {
			fleetOf(dumpOf("hub", apps.says("kubeConfig: {}").lists(web), web.under(apps, replicas)), dumpOf("spoke", web.under(apps, replicas))),
			replicas, "k9s", "sticks",
		},
	} {
		got := forecast(c.taken, web, c.field, c.as)
		if text := strings.TrimSpace(string(got.Verdict) + " " + got.Within); text != c.want || got.Advice == "" || len(got.Evidence) == 0 {
			t.Errorf("%s: got %s, want %s: %+v", name, text, c.want, got)
		}
	}
}

func TestAFieldInAMapThatKubectlCreatedMayGoWithIt(t *testing.T) {
	for kind, want := range map[string]Verdict{"HelmRelease": Reverted, "Widget": Unknown} {
		o := a(kind, "o").entry("kubectl-edit Update", "spec.values.db", "spec.values.db.host")
		if got := forecast(applied(apps, o, "spec.values.a"), o, "spec.values.db.port", "k9s"); got.Verdict != want {
			t.Errorf("on a %s: %+v", kind, got)
		}
	}
}

func TestARootThatAppliesItself(t *testing.T) {
	self := func(o object, fields ...string) Verdict {
		return forecast(cluster(o.lists(root).under(root, fields...)), root, suspend, "flux").Verdict
	}
	if got := self(root.says("suspend: true").entry("kubectl-patch Update", suspend)); got != Sticks {
		t.Errorf("lifting a manual suspension is %s", got)
	}
	if suspending, resuming := self(root, suspend), self(root.says("suspend: true"), suspend); suspending != Sticks || resuming != Reverted {
		t.Errorf("a suspension %s, and lifting a declared one %s", suspending, resuming)
	}
}

func TestWhatSettlesAChangeThatWasMade(t *testing.T) {
	edited := web.entry("k9s Update", replicas)
	withSource := func(revision string, fields ...string) *snapshot.Snapshot {
		taken := applied(apps.shows("lastAppliedRevision: 'main@sha1:aaa'"), edited)
		sourced(taken, apps, web, fields...).Revision = revision
		return taken
	}
	for name, c := range map[string]struct {
		taken, baseline *snapshot.Snapshot
		want            Verdict
		says            string
	}{
		"nothing":                    {applied(apps, edited), nil, Unknown, "--source"},
		"an apply that began later":  {applied(apps.reconciled(3*time.Second), edited), nil, Sticks, "after the change"},
		"an apply one second later":  {applied(apps.reconciled(2*time.Second), edited), nil, Unknown, "--baseline"},
		"the source":                 {withSource("aaa", replicas), nil, Reverted, "the source declares"},
		"another revision's source":  {withSource("bbb", replicas), nil, Unknown, "not the applied revision"},
		"a baseline":                 {applied(apps, edited), applied(apps, web), Sticks, "baseline"},
		"a baseline with the change": {applied(apps, edited), applied(apps, edited), Unknown, "--source"},
		"an older revision's": {
			applied(apps.shows("lastAppliedRevision: b"), edited), applied(apps.shows("lastAppliedRevision: a"), web, replicas), Reverted,
			"new revision",
		},
		"a baseline, for a removal": {applied(apps, web), applied(apps, web, replicas), Reverted, "Someone removed"},
		"a second owner that is kept": {
			applied(apps.reconciled(time.Minute), edited.entry("keda Update", replicas)), nil, Sticks, "after the change",
		},
	} {
		got := only(t, c.taken, Options{Baseline: c.baseline}, outOfBandChange.ID)
		if said := strings.Join(append(got.Evidence, got.Assumptions...), " ") + got.Message; got.Verdict != c.want ||
			!strings.Contains(said, c.says) {
			t.Errorf("%s: %s, saying %s", name, got.Verdict, said)
		}
	}
}

func TestAnApplierThatWasNotReadIsNeverCalledGone(t *testing.T) {
	orphan := web.under(apps).entry("kubectl-edit Update", replicas)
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
		taken := cluster(orphan)
		blind(taken)
		if got := only(t, taken, Options{}, ""); got.Verdict != Reverted ||
			!strings.Contains(strings.Join(got.Assumptions, ""), "assumed to exist and to run") {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func TestAnApplierThatMayBeInWhatWasMalformedIsNotCalledGone(t *testing.T) {
	edited, whole := byKubectl.under(apps).json(), apps.lists(web).json()
	for damage, gone := range map[string]bool{
		whole[:30] + "\n": false, whole[:len(whole)/2] + "\n": false, `{"kind":"List","metadata":{"continue":"x"},"items":[]}`: false,
		`Error from server (Forbidden): cannot list resource "kustomizations" in API group "kustomize.toolkit.fluxcd.io"` + "\n": false,
		"Unable to connect to the server: i/o timeout\n": false,

		`Error from server (Forbidden): cannot list resource "cronjobs" in API group "batch"` + "\n": true,
		`error: the server doesn't have a resource type "resourcesets"` + "\n":                       true,
		settings.json()[:90] + "\n": true, `{"metadata":{}}`: true, "a stray line\n": true,
	} {
		taken := fleetOf(dumpFrom("prod", edited+damage+edited))
		r := Build(taken, Options{Baseline: cluster(apps.lists(web).label("fluxcd.io/ignore", "true"), byKubectl.under(apps))})
		if stale := findings(taken, Options{}, staleApplier.ID); len(stale) > 0 != gone || len(r.Resolved) > 0 != gone || r.Complete() {
			t.Errorf("%s gave %+v, and resolved %d", damage, stale, len(r.Resolved))
		}
	}
}

func TestExplainShowsEveryFieldOwnerAndApplier(t *testing.T) {
	taken := cluster(root.lists(apps), apps.under(root).lists(alert), alert.under(apps, "spec.summary").entry("Terraform Apply", "spec.summary"))
	var got []string
	for _, answer := range Explain(taken, Question{Kind: "alerts.notification", Name: "alert"}, Options{}).Answers {
		if len(answer.Chain) != 2 || answer.Chain[1].Name != "root" {
			t.Errorf("the chain is %v", answer.Chain)
		}
		if strings.HasPrefix(answer.Field, "spec") {
			got = append(got, answer.Field, answer.As, string(answer.Verdict), strings.Repeat("+", len(answer.Owners)))
		}
	}
	if want := "spec.summary|any manager|reverted|++|spec.suspend|kubectl|reverted||spec.suspend|any other manager|sticks|"; strings.Join(got,
		"|") != want {
		t.Errorf("got %s", strings.Join(got, "|"))
	}
}
