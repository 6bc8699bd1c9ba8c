package report

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// runs archives one snapshot after another, and returns the last with the options that its run has.
func runs(nights ...*snapshot.Snapshot) (*snapshot.Snapshot, Options) {
	options := Options{History: &History{}}
	for _, taken := range nights[:len(nights)-1] {
		options = Options{Baseline: taken, History: Build(taken, options).History}
	}
	return nights[len(nights)-1], options
}

func TestEachRuleHasACaseAndALookAlike(t *testing.T) {
	type nights = []*snapshot.Snapshot
	pair := func(raises, lookAlike *snapshot.Snapshot) [2]nights { return [2]nights{{raises}, {lookAlike}} }
	scaler := a("ScaledObject", "web").says("scaleTargetRef: {name: web}")
	widget := a("Widget", "w")
	widgets := a("CustomResourceDefinition",
		"widgets").says("group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}, {name: v0}]")
	template := func(value string) *snapshot.Snapshot {
		return cluster(set.says(`resourcesTemplate: "{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {` +
			verdict.OperatorReconcileKey + ": " + value + `}}}"`))
	}
	writtenBy := func(client string) *snapshot.Snapshot {
		taken := cluster(alert.entry("flux Update", suspend))
		taken.Contexts[0].Objects[0].Detail = &snapshot.Detail{Attributions: []snapshot.Attribution{{User: "portal", Client: client}}}
		return taken
	}
	dropping := func(dropped ...snapshot.Dropped) *snapshot.Snapshot {
		taken := applied(apps, web)
		sourced(taken, apps, web).Manifests[0].Dropped = dropped
		return taken
	}
	declared := applied(apps, web, replicas)
	taken := applied(apps, web.entry("k9s Update", replicas))
	cases := map[string][2]nights{
		"suspend-declared":   pair(applied(apps, alert, suspend), applied(apps, alert.marked("k9s", verdict.ReconcileKey, "Disabled"), suspend)),
		"out-of-band-change": pair(taken, applied(apps, web.marked("flux", "reconcile.fluxcd.io/requestedAt", "now"))),
		"shared-field": pair(applied(apps, web.entry("Terraform Apply", replicas), replicas),
			applied(apps, web.entry("flux Apply", replicas), replicas)),
		"multiple-appliers": pair(cluster(apps.lists(web), root.lists(web), web.under(apps)),
			cluster(apps.lists(web), root.says("kubeConfig: {}").lists(web), web.under(apps))),
		"autoscaler-conflict": pair(cluster(scaler, apps.lists(web), web.under(apps, replicas)), cluster(scaler, apps.lists(web), web.under(apps))),
		"field-flapping":      {{declared, taken, declared}, {declared, taken, taken}},
		"stale-applier": pair(applied(apps, web.entry("velero-server Update", replicas)),
			cluster(apps.lists(), web.label(snapshot.Kustomization.NameLabel, "apps"))),
		"stale-api-version": pair(cluster(widgets, apps.lists(widget), widget.under(apps).entry("x Update example.com/v0", "spec.a")),
			cluster(widgets, apps.lists(widget), widget.under(apps))),
		"no-managed-fields": pair(cluster(apps, alert), cluster(apps, web)),
		"exemption-active": pair(applied(apps, web.marked("k9s", verdict.PruneKey, "disabled")),
			applied(apps, web.marked("kubectl-annotate", verdict.PruneKey, "disabled"))),
		"exemption-ineffective": pair(applied(set, web.annotate(verdict.SSAKey, "Ignore"), annotation(verdict.SSAKey)),
			applied(applier("FluxInstance", "flux"), web.annotate(verdict.SSAKey, "Ignore"), annotation(verdict.SSAKey))),
		"template-disabled": pair(template("disabled"), template("enabled")),
		"suspended":         pair(cluster(set.marked("k9s", verdict.OperatorReconcileKey, "disabled")), cluster(apps.says("suspend: false"))),
		"anonymous-manager": pair(cluster(alert.entry("node-fetch Update", suspend)),
			cluster(alert.entry("manager Update", `metadata.finalizers[="x"]`).entry("flux Update", suspend))),
		"borrowed-manager": pair(writtenBy("node-fetch"), writtenBy("flux.exe")),
		"dropped-field":    pair(dropping(snapshot.Dropped{Field: "spec.replica", Likely: replicas}), dropping()),
	}
	for _, rule := range Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			c, covered := cases[rule.ID]
			if !covered || rule.Summary == "" || rule.Explanation == "" || rule.Remedy == "" || rule.Severity == "" {
				t.Fatal("the rule lacks its cases or its text")
			}
			taken, options := runs(c[0]...)
			if f := only(t, taken, options, rule.ID); f.Advice == "" || f.Message == "" || f.Summary == "" ||
				!strings.HasSuffix(f.Advice, f.Command) {
				t.Errorf("the finding lacks words: %+v", f)
			}
			taken, options = runs(c[1]...)
			if found := findings(taken, options, rule.ID); len(found) > 0 {
				t.Errorf("the look-alike gave %+v", found)
			}
		})
	}
}

func TestAnOwnerLabelThatGoesBackAndForthFlaps(t *testing.T) {
	labelled := func(by object) *snapshot.Snapshot { return cluster(apps.lists(web), root.lists(web), web.under(by)) }
	taken, options := runs(labelled(apps), labelled(root), labelled(apps))
	if got := only(t, taken, options, fieldFlapping.ID); !strings.Contains(got.Message, "shop/apps, then Kustomization shop/root, then") {
		t.Error(got.Message)
	}
}

func TestAHealthyClusterGivesNoWarning(t *testing.T) {
	busy := web.entry("Reloader Update", app+".env[name=STAKATER_CONFIG].value").entry("keda Update scale", replicas).
		entry("keda-operator Update", "metadata.labels.scaled").marked("kyverno", "policies.kyverno.io/last-applied-patches", "x").
		marked("background-controller", "mutated", "x").entry("cert-manager-cainjector Apply", "spec.caBundle").entry("cainjector Update",
		"spec.caBundle").
		marked("external-secrets", "reconcile.external-secrets.io/data-hash", "x").entry("externalsecrets.external-secrets.io/db Apply",
		"data.password").
		entry("kube-controller-manager Update status", "status.replicas", annotation("deployment.kubernetes.io/revision")).entry("manager Update",
		"status.ready", `metadata.finalizers[="x"]`).
		annotate("argocd.argoproj.io/sync", "x").annotate("linkerd.io/inject", "disabled").annotate("kustomize.toolkit.fluxcd.io/force", "enabled")
	taken := cluster(root.lists(root, apps).under(root, "spec.interval"),
		apps.under(root, "spec.interval").lists(web).marked("flux", "reconcile.fluxcd.io/requestedAt", "1"),
		busy.under(apps, app+".image"), a("ScaledObject", "web").says("scaleTargetRef: {name: web}"),
		alert.entry("kubectl-create Update", "spec.summary"))
	if found := findings(taken, Options{}, ""); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestNearMissesGetTheSpellingThatWorks(t *testing.T) {
	for _, c := range []struct {
		by                object
		key, value, spelt string
		severity          Severity
	}{
		{apps, "kustomize.fluxcd.io/reconcile", "disabled", verdict.ReconcileKey + ": disabled", Warning},
		{apps, "kustomize.toolkit.fluxdc.io/prune", "disabled", verdict.PruneKey + ": disabled", Error},
		{apps, "kustomize.toolkit.fluxcd.io/Reconcile", "disabled", verdict.ReconcileKey + ": disabled", Warning},
		{apps, "kustomize.toolkit.fluxcd.io/reconsile", "disabled", verdict.ReconcileKey + ": disabled", Warning},
		{apps, verdict.SSAKey, "if-not-present", verdict.SSAKey + ": IfNotPresent", Warning},
		{apps, verdict.PruneKey, "false", verdict.PruneKey + ": disabled", Error},
		{apps, "fluxcd.io/ignore", "true", verdict.ReconcileKey + ": disabled", Error},
		{apps, "flux.weave.works/ignore", "sync_only", verdict.PruneKey + ": disabled", Error},
		{apps, "fluxcd.io/ignore", "false", verdict.ReconcileKey + ": enabled", Warning},
		{drifted, "helm.toolkit.fluxcd.io/driftdetection", "disabled", verdict.DriftKey + ": disabled", Warning},
		{drifted, verdict.PruneKey, "disabled", helmKeep, Error},
		{set, verdict.PruneKey, "disabled", verdict.OperatorPruneKey + ": disabled", Error},
	} {
		got := only(t, applied(c.by, web.marked("k9s", c.key, c.value)), Options{}, "")
		if got.Rule != exemptionIneffective.ID || got.Severity != c.severity || !strings.Contains(got.Advice, c.spelt) {
			t.Errorf("%s: %s gave %s %s: %s", c.key, c.value, got.Severity, got.Rule, got.Advice)
		}
	}
}

func TestSSAIgnoreStopsPruningOnlyFromItsVersion(t *testing.T) {
	for version, says := range map[string]string{"v1.8.4": "though not pruning", "v1.8.5": "applying and pruning"} {
		taken := cluster(controller("kustomize-controller", version), apps.lists(web), web.under(apps).marked("k9s", verdict.SSAKey, "ignore"))
		if got := only(t, taken, Options{}, exemptionActive.ID); !strings.Contains(got.Message, says) {
			t.Errorf("%s: %s", version, got.Message)
		}
	}
}

func TestTheWordsOfAdvice(t *testing.T) {
	paused := alert.says("suspend: true")
	for _, f := range findings(applied(apps, paused, suspend), Options{}, "") {
		if strings.Contains(strings.ToLower(f.Advice), "resume") ||
			!strings.Contains(f.Advice, "the source that applies it (Kustomization shop/apps, path ./apps)") {
			t.Errorf("of a declared suspension, %s advises: %s", f.Rule, f.Advice)
		}
	}
	if got := only(t, cluster(paused.entry("flux Update", suspend)), Options{}, suspended.ID); got.Command != "flux resume alert alert -n shop" {
		t.Errorf("of a manual suspension: %s", got.Advice)
	}
	three := applied(apps, alert.entry("Terraform Apply", suspend).entry("argocd-controller Apply", suspend).entry("Terraform Update",
		suspend), suspend)
	if got := only(t, three, Options{}, suspendDeclared.ID); !strings.Contains(got.Message,
		"by argocd-controller, kustomize-controller, and Terraform.") || len(got.Managers) != 3 {
		t.Errorf("of three owners: %s", got.Message)
	}
	if got := only(t, cluster(alert.entry("curl Update", suspend)), Options{}, anonymousManager.ID); !strings.Contains(got.Advice,
		"set fieldManager to a name of its own") || strings.Contains(got.Advice, "flux") {
		t.Errorf("of an anonymous writer: %s", got.Advice)
	}
}

func TestAStopgapIsOfferedOnlyIfItWouldHold(t *testing.T) {
	edited := web.under(set).entry("kubectl-edit Update", replicas)
	enabled := set.annotate(verdict.OperatorReconcileKey, "enabled").under(apps, "spec.interval", annotation(verdict.OperatorReconcileKey))
	free := only(t, cluster(set.lists(web), edited), Options{}, outOfBandChange.ID)
	held := only(t, cluster(apps.lists(set), enabled.lists(web), edited), Options{Filter: Filter{Severity: Error}}, outOfBandChange.ID)
	if !strings.Contains(free.Command, "--field-manager="+keptManager) || held.Command != "" {
		t.Errorf("%q, and under a declared annotation %q", free.Command, held.Command)
	}
}

func TestAnotherManagerIsNotAdvisedInsideAnItemThatWillGo(t *testing.T) {
	got := only(t, applied(apps, web.entry("kubectl-edit Update", sidecar, sidecar+".image")), Options{}, outOfBandChange.ID)
	if got.Verdict != Reverted || strings.Contains(got.Advice, keptManager) {
		t.Error(got.Advice)
	}
}

func TestASuspensionIsAWarningAfterSevenDays(t *testing.T) {
	for age, want := range map[string]Severity{"-167h": Info, "-169h": Warning} {
		if got := only(t, cluster(apps, alert.says("suspend: true").entry("flux Update "+age, suspend)), Options{},
			suspended.ID); got.Severity != want || got.Time != noon.Add(must(time.ParseDuration(age))) {
			t.Errorf("after %s: %+v", age, got)
		}
	}
}

func TestAShellSplitsACommandIntoItsWords(t *testing.T) {
	generator := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`;|*~#=!{,}\n\x1bé\u202e")))
	var hostile []string
	for seed := range 200 {
		hostile = append(hostile, generator.Example(seed))
	}
	printed := must(exec.CommandContext(t.Context(), "bash", "-c", words.Command(append([]string{"printf", `%s\0`}, hostile...)...)).Output())
	if got := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00"); !slices.Equal(got, hostile) {
		t.Errorf("got %q, want %q", got, hostile)
	}
}
