package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

func TestEachRuleHasACaseAndALookAlike(t *testing.T) {
	type nights = []*snapshot.Snapshot
	pair := func(raises, lookAlike *snapshot.Snapshot) [2]nights { return [2]nights{{raises}, {lookAlike}} }
	scaler := A("ScaledObject", "web").Says("scaleTargetRef: {name: web}")
	widget := A("Widget", "w")
	widgets := A("CustomResourceDefinition",
		"widgets").Says("group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}, {name: v0}]")
	template := func(value string) *snapshot.Snapshot {
		return Cluster(Set.Says(`resourcesTemplate: "{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {` +
			optout.OperatorReconcileKey + ": " + value + `}}}"`))
	}
	writtenBy := func(client string) *snapshot.Snapshot {
		snap := Cluster(Alert.Entry("flux Update", Suspend))
		snap.Contexts[0].Objects[0].Detail = &snapshot.Detail{Attributions: []snapshot.Attribution{{User: "portal", Client: client}}}
		return snap
	}
	dropping := func(dropped ...snapshot.Dropped) *snapshot.Snapshot {
		snap := Applied(Apps, Web)
		Sourced(snap, Apps, Web).Manifests[0].Dropped = dropped
		return snap
	}
	declared := Applied(Apps, Web, Replicas)
	snap := Applied(Apps, Web.Entry("k9s Update", Replicas))
	cases := map[string][2]nights{
		"suspend-declared":   pair(Applied(Apps, Alert, Suspend), Applied(Apps, Alert.Marked("k9s", optout.ReconcileKey, "Disabled"), Suspend)),
		"out-of-band-change": pair(snap, Applied(Apps, Web.Marked("flux", "reconcile.fluxcd.io/requestedAt", "now"))),
		"shared-field": pair(Applied(Apps, Web.Entry("Terraform Apply", Replicas), Replicas),
			Applied(Apps, Web.Entry("flux Apply", Replicas), Replicas)),
		"multiple-appliers": pair(Cluster(Apps.Lists(Web), Root.Lists(Web), Web.Under(Apps)),
			Cluster(Apps.Lists(Web), Root.Says("kubeConfig: {}").Lists(Web), Web.Under(Apps))),
		"autoscaler-conflict": pair(Cluster(scaler, Apps.Lists(Web), Web.Under(Apps, Replicas)), Cluster(scaler, Apps.Lists(Web), Web.Under(Apps))),
		"field-flapping":      {{declared, snap, declared, snap}, {declared, snap, declared}},
		"stale-applier": pair(Applied(Apps, Web.Entry("velero-server Update", Replicas)),
			Cluster(Apps.Lists(), Web.Label(snapshot.Kustomization.NameLabel, "apps"))),
		"stale-api-version": pair(Cluster(widgets, Apps.Lists(widget), widget.Under(Apps).Entry("x Update example.com/v0", "spec.a")),
			Cluster(widgets, Apps.Lists(widget), widget.Under(Apps))),
		"no-managed-fields": pair(Cluster(Apps, Alert), Cluster(Apps, Web)),
		"exemption-active": pair(Applied(Apps, Web.Marked("k9s", optout.PruneKey, "disabled")),
			Applied(Apps, Web.Marked("kubectl-annotate", optout.PruneKey, "disabled"))),
		"exemption-ineffective": pair(Applied(Set, Web.Annotate(optout.SSAKey, "Ignore"), Annotation(optout.SSAKey)),
			Applied(Applier("FluxInstance", "flux"), Web.Annotate(optout.SSAKey, "Ignore"), Annotation(optout.SSAKey))),
		"template-disabled": pair(template("disabled"), template("enabled")),
		"suspended":         pair(Cluster(Set.Marked("k9s", optout.OperatorReconcileKey, "disabled")), Cluster(Apps.Says("suspend: false"))),
		"anonymous-manager": pair(Cluster(Alert.Entry("node-fetch Update", Suspend)),
			Cluster(Alert.Entry("manager Update", `metadata.finalizers[="x"]`).Entry("flux Update", Suspend))),
		"not-applying": pair(Applied(Apps.NotReady("BuildFailed"), Web), Applied(Apps.NotReady("HealthCheckFailed"), Web)),
		"object-missing": pair(Cluster(Apps.Lists(Web, A("Deployment", "gone")), Web.Under(Apps)),
			Cluster(Apps.Lists(Web, A("Service", "not-dumped")), Web.Under(Apps))),
		"unmanaged-object": pair(Cluster(Apps.Lists(Web), Web.Under(Apps), A("Service", "s").Entry("kubectl-expose Update", "spec.type")),
			Cluster(Apps, A("Service", "s").Entry("kubectl-expose Update", "spec.type"))),
		"controller-conflict": {
			{Applied(Apps, widget, "spec.caBundle"), Applied(Apps, widget.Entry("cainjector Update", "spec.caBundle"))},
			{Applied(Apps, widget), Applied(Apps, widget.Entry("cainjector Update", "spec.caBundle"))},
		},
		"source-stalled": pair(Cluster(failing(repository), later(time.Minute)), Cluster(failing(repository), later(-time.Minute))),
		"helm-by-hand": pair(Applied(Release, Web.Annotate(releaseName, "release").Entry("helm Apply +1h", Replicas)),
			Applied(Release, Web.Annotate(releaseName, "release").Entry("helm Apply -1h", Replicas))),
		"held-back":        pair(atRevision("b"), atRevision("a")),
		"borrowed-manager": pair(writtenBy("node-fetch"), writtenBy("flux.exe")),
		"dropped-field":    pair(dropping(snapshot.Dropped{Field: "spec.replica", Likely: Replicas}), dropping()),
	}
	for _, rule := range report.Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			c, covered := cases[rule.ID]
			if !covered || rule.Summary == "" || rule.Explanation == "" || rule.Remedy == "" || rule.Severity == "" {
				t.Fatal("the rule lacks its cases or its text")
			}
			snap, options := Runs(c[0]...)
			if f := Only(t, snap, options, rule.ID); f.Advice == "" || f.Message == "" || f.Summary == "" ||
				!strings.HasSuffix(f.Advice, f.Command) {
				t.Errorf("the finding lacks words: %+v", f)
			}
			snap, options = Runs(c[1]...)
			if found := Findings(snap, options, rule.ID); len(found) > 0 {
				t.Errorf("the look-alike gave %+v", found)
			}
		})
	}
}

func TestAnOwnerLabelThatGoesBackAndForthFlaps(t *testing.T) {
	labelled := func(by Object) *snapshot.Snapshot { return Cluster(Apps.Lists(Web), Root.Lists(Web), Web.Under(by)) }
	snap, options := Runs(labelled(Apps), labelled(Root), labelled(Apps))
	if got := Only(t, snap, options, "field-flapping"); !strings.Contains(got.Message, "shop/apps, then Kustomization shop/root, then") {
		t.Error(got.Message)
	}
}

func TestAHealthyClusterGivesNoWarning(t *testing.T) {
	busy := Web.Entry("Reloader Update", App+".env[name=STAKATER_CONFIG].value").Entry("keda Update scale", Replicas).
		Entry("keda-operator Update", "metadata.labels.scaled").Marked("kyverno", "policies.kyverno.io/last-applied-patches", "x").
		Marked("background-controller", "mutated", "x").Entry("cert-manager-cainjector Apply", "spec.caBundle").Entry("cainjector Update",
		"spec.caBundle").
		Marked("external-secrets", "reconcile.external-secrets.io/data-hash", "x").Entry("externalsecrets.external-secrets.io/db Apply",
		"data.password").
		Entry("kube-controller-manager Update status", "status.replicas", Annotation("deployment.kubernetes.io/revision")).Entry("manager Update",
		"status.ready", `metadata.finalizers[="x"]`).
		Annotate("argocd.argoproj.io/sync", "x").Annotate("linkerd.io/inject", "disabled").Annotate("kustomize.toolkit.fluxcd.io/force", "enabled")
	snap := Cluster(Root.Lists(Root, Apps).Under(Root, "spec.interval"),
		Apps.Under(Root, "spec.interval").Lists(Web).Marked("flux", "reconcile.fluxcd.io/requestedAt", "1"),
		busy.Under(Apps, App+".image"), A("ScaledObject", "web").Says("scaleTargetRef: {name: web}"),
		Alert.Entry("Terraform Update", "spec.summary"))
	if found := Findings(snap, report.Options{}, ""); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestNearMissesGetTheSpellingThatWorks(t *testing.T) {
	for _, c := range []struct {
		by                Object
		key, value, spelt string
		severity          report.Severity
	}{
		{Apps, "kustomize.fluxcd.io/reconcile", "disabled", optout.ReconcileKey + ": disabled", report.Warning},
		{Apps, "kustomize.toolkit.fluxdc.io/prune", "disabled", optout.PruneKey + ": disabled", report.Error},
		{Apps, "kustomize.toolkit.fluxcd.io/Reconcile", "disabled", optout.ReconcileKey + ": disabled", report.Warning},
		{Apps, "kustomize.toolkit.fluxcd.io/reconsile", "disabled", optout.ReconcileKey + ": disabled", report.Warning},
		{Apps, optout.SSAKey, "if-not-present", optout.SSAKey + ": IfNotPresent", report.Warning},
		{Apps, optout.PruneKey, "false", optout.PruneKey + ": disabled", report.Error},
		{Apps, "fluxcd.io/ignore", "true", optout.ReconcileKey + ": disabled", report.Error},
		{Apps, "flux.weave.works/ignore", "sync_only", optout.PruneKey + ": disabled", report.Error},
		{Apps, "fluxcd.io/ignore", "false", optout.ReconcileKey + ": enabled", report.Warning},
		{Drifted, "helm.toolkit.fluxcd.io/driftdetection", "disabled", optout.DriftKey + ": disabled", report.Warning},
		{Drifted, optout.PruneKey, "disabled", verdict.HelmKeep, report.Error},
		{Set, optout.PruneKey, "disabled", optout.OperatorPruneKey + ": disabled", report.Error},
	} {
		got := Only(t, Applied(c.by, Web.Marked("k9s", c.key, c.value)), report.Options{}, "")
		if got.Rule != "exemption-ineffective" || got.Severity != c.severity || !strings.Contains(got.Advice, c.spelt) {
			t.Errorf("%s: %s gave %s %s: %s", c.key, c.value, got.Severity, got.Rule, got.Advice)
		}
	}
}

func TestSSAIgnoreStopsPruningOnlyFromItsVersion(t *testing.T) {
	for version, says := range map[string]string{"v1.8.4": "though not pruning", "v1.8.5": "applying and pruning"} {
		snap := Cluster(Controller("kustomize-controller", version), Apps.Lists(Web), Web.Under(Apps).Marked("k9s", optout.SSAKey, "ignore"))
		if got := Only(t, snap, report.Options{}, "exemption-active"); !strings.Contains(got.Message, says) {
			t.Errorf("%s: %s", version, got.Message)
		}
	}
}

func TestTheWordsOfAdvice(t *testing.T) {
	paused := Alert.Says("suspend: true")
	for _, f := range Findings(Applied(Apps, paused, Suspend), report.Options{}, "") {
		if strings.Contains(strings.ToLower(f.Advice), "resume") ||
			!strings.Contains(f.Advice, "the source that applies it (Kustomization shop/apps, path ./apps)") {
			t.Errorf("of a declared suspension, %s advises: %s", f.Rule, f.Advice)
		}
	}
	byHand := Cluster(paused.Entry("flux Update", Suspend))
	if got := Only(t, byHand, report.Options{}, "suspended"); got.Command != "flux resume alert alert -n shop" {
		t.Errorf("of a manual suspension: %s", got.Advice)
	}
	three := Applied(Apps, Alert.Entry("Terraform Apply", Suspend).Entry("argocd-controller Apply", Suspend).Entry("Terraform Update",
		Suspend), Suspend)
	if got := Only(t, three, report.Options{}, "suspend-declared"); !strings.Contains(got.Message,
		"by argocd-controller, kustomize-controller, and Terraform.") || len(got.Managers) != 3 {
		t.Errorf("of three owners: %s", got.Message)
	}
	if got := Only(t, Cluster(Alert.Entry("curl Update", Suspend)), report.Options{}, "anonymous-manager"); !strings.Contains(got.Advice,
		"set fieldManager to a name of its own") || strings.Contains(got.Advice, "flux") {
		t.Errorf("of an anonymous writer: %s", got.Advice)
	}
}

func TestAStopgapIsOfferedOnlyIfItWouldHold(t *testing.T) {
	edited := Web.Under(Set).Entry("kubectl-edit Update", Replicas)
	enabled := Set.Annotate(optout.OperatorReconcileKey, "enabled").Under(Apps, "spec.interval", Annotation(optout.OperatorReconcileKey))
	free := Only(t, Cluster(Set.Lists(Web), edited), report.Options{}, "out-of-band-change")
	held := Only(t, Cluster(Apps.Lists(Set), enabled.Lists(Web), edited), report.Options{Filter: report.Filter{Severity: report.Error}},
		"out-of-band-change")
	if !strings.Contains(free.Command, "--field-manager="+advice.KeptManager) || held.Command != "" {
		t.Errorf("%q, and under a declared annotation %q", free.Command, held.Command)
	}
}

func TestAnotherManagerIsNotAdvisedInsideAnItemThatWillGo(t *testing.T) {
	got := Only(t, Applied(Apps, Web.Entry("kubectl-edit Update", Sidecar, Sidecar+".image")), report.Options{}, "out-of-band-change")
	if got.Verdict != report.Reverted || strings.Contains(got.Advice, advice.KeptManager) {
		t.Error(got.Advice)
	}
}

func TestASuspensionIsAWarningAfterSevenDays(t *testing.T) {
	for age, want := range map[string]report.Severity{"-167h": report.Info, "-169h": report.Warning} {
		if got := Only(t, Cluster(Apps, Alert.Says("suspend: true").Entry("flux Update "+age, Suspend)), report.Options{},
			"suspended"); got.Severity != want || got.Time != Noon.Add(Must(time.ParseDuration(age))) {
			t.Errorf("after %s: %+v", age, got)
		}
	}
}

func TestEachRuleStatesItsEvidenceAndItsCount(t *testing.T) {
	for _, rule := range rules.All {
		if rule.Evidence&check.Object == 0 || rule.Count == nil {
			t.Errorf("%s lacks its Evidence or its Count", rule.ID)
		}
	}
}

func TestAnOldAPIVersionOfABuiltInKindIsNoHazard(t *testing.T) {
	old := Applied(Apps, Web.Entry("kube-controller-manager Update extensions/v1beta1", "spec.paused"))
	old.Contexts[0].Kinds = []snapshot.Kind{{GroupKind: Web.Type.GroupKind, Versions: []string{"v1"}, Namespaced: true}}
	for _, f := range Findings(old, report.Options{}, "stale-api-version") {
		if f.Severity != report.Info {
			t.Errorf("%+v", f)
		}
	}
}

func TestTheAdviceSaysThatMigrateOwnerDropsEntriesAndNoValue(t *testing.T) {
	snap := Cluster(Apps.Lists(Web), Release.Lists(), Web.Under(Release, "spec.paused").Under(Apps))
	got := Only(t, snap, report.Options{}, "stale-applier")
	says(t, got, "changes no value", "on every object of Kustomization shop/apps", "migrate owner Kustomization/apps --dry-run")
}
