package reconcile_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

const (
	dryRunOfOther = `ConfigMap/shop/other dry-run failed (Invalid): ConfigMap "other" is invalid: data[a b]: Invalid value: "a b"`
	healthCheck   = "health check failed after 30s: timeout waiting for: [Deployment/shop/web status: 'InProgress']"
)

// troubled is an applier in some state, with the object whose declared field is edited.
type troubled struct {
	applier, object Object
	beside          []Object
	// want is the verdict with its time, and then "!" if the applier has stopped enforcing.
	want string
}

func checkTroubled(t *testing.T, cases map[string]troubled) {
	t.Helper()
	for name, c := range cases {
		snap := Cluster(append(c.beside, c.applier.Lists(c.object), c.object.Under(c.applier, "spec.a"))...)
		answer := Forecast(snap, c.object, "spec.a", "k9s")
		got := strings.TrimSpace(string(answer.Verdict) + " " + answer.Within)
		for _, f := range Findings(snap, report.Options{}, "not-applying") {
			if f.Object.Name == c.applier.Name {
				got += "!"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s: %q", name, got, c.want, answer.Evidence)
		}
	}
}

func TestKustomizationsAndResourceSetsInTrouble(t *testing.T) {
	const kustomize = "kustomize-controller"
	retrying, space := Apps.Says("retryInterval: 1m, wait: true"), A("Namespace", "shop")
	shard := func(name string, args ...string) Object {
		o := Controller(kustomize, "v1.9.4", args...)
		o.Name += name
		return o
	}
	sharded := []Object{shard("", "'--watch-label-selector=!shard'"), shard("-a", "--watch-label-selector=shard=a")}
	impostor := A("Deployment", "flux-operator-mcp").Says(`replicas: 0, template: {spec: {containers: [{image: "x/flux-operator-mcp:v0.58.1"}]}}`)
	fetching := A("GitRepository", "fleet").NotReady("GitOperationFailed").Shows("artifact: {revision: a}")
	checkTroubled(t, map[string]troubled{
		"a health check waits for the interval less 30s": {retrying.Fails("HealthCheckFailed", healthCheck), Web, nil, "reverted 10m30s"},
		"or for its timeout": {
			retrying.Says("timeout: 2m").Fails("HealthCheckFailed", healthCheck), Web, nil, "reverted 3m",
		},
		"a cancelled health check": {retrying.Says("timeout: 2m").NotReady("HealthCheckCanceled"), Web, nil, "reverted 3m"},
		"a failed prune":           {retrying.NotReady("PruneFailed"), Web, nil, "reverted 1m"},
		"a failed build":           {Apps.NotReady("BuildFailed"), Web, nil, "deferred!"},
		"no artifact":              {Apps.NotReady("ArtifactFailed"), Web, nil, "deferred!"},
		"a dependency": {
			Apps.Fails("DependencyNotReady", "dependency 'shop/root' is not ready"), Web, nil, "deferred!",
		},
		"an interval of 0s": {A("Kustomization", "never").Says("interval: 0s"), Web, nil, "deferred"},
		"a failing source's artifact": {
			Apps.Says("sourceRef: {kind: GitRepository, name: fleet}"), Web, []Object{fetching}, "reverted 10m",
		},
		"another's dry run":             {retrying.Fails("ReconciliationFailed", dryRunOfOther), Web, nil, "deferred!"},
		"an earlier stage goes on":      {retrying.Fails("ReconciliationFailed", dryRunOfOther), space, nil, "reverted 1m!"},
		"a ResourceSet's dry run":       {Set.Fails("ReconciliationFailed", dryRunOfOther), Web, nil, "deferred!"},
		"a message that tells nothing":  {Apps.Fails("ReconciliationFailed", "etcd is down"), Web, nil, "unknown!"},
		"a shard takes it":              {Apps.Label("shard", "a"), Web, sharded, "reverted 10m"},
		"no shard takes it":             {Apps.Label("shard", "b"), Web, sharded, "deferred!"},
		"a controller of its namespace": {Apps, Web, []Object{shard("", "--watch-all-namespaces=false")}, "reverted 10m"},
		"the MCP server is no operator": {Set, Web, []Object{impostor}, "reverted 1h"},
		"a suspension":                  {Apps.Says("suspend: true").NotReady("BuildFailed"), Web, nil, "deferred"},
	})
}

func TestAResourceSetsHealthCheckIsToldByItsMessage(t *testing.T) {
	snap := Applied(Set.Fails("ReconciliationFailed", healthCheck), Web, Replicas)
	if got := Forecast(snap, Web, Replicas, "k9s"); got.Verdict != report.Reverted || len(Findings(snap, report.Options{}, "not-applying")) > 0 {
		t.Errorf("%+v", got)
	}
}

func TestHelmReleasesInTrouble(t *testing.T) {
	const (
		noRender = "Helm upgrade failed: template: app/templates/a.yaml:3:4: execution error"
		stalled  = `{type: Stalled, status: "True", reason: RetriesExceeded}`
		again    = `{type: Reconciling, status: "True", reason: ProgressingWithRetry}`
		failed   = `{type: Released, status: "False", reason: UpgradeFailed, message: context deadline exceeded}`
		noCreate = `Helm upgrade failed: failed to create resource: Service "new" is invalid: spec.ports[0].port: Invalid value: 0`
	)
	retrying, settings := Release.Says("upgrade: {strategy: {name: RetryOnFailure, retryInterval: 2m}}"), A("ConfigMap", "settings")
	gated := []Object{Controller("helm-controller", "v1.6.2", "--feature-gates=DefaultToRetryOnFailure=true")}
	checkTroubled(t, map[string]troubled{
		"no retry is left":         {Drifted.Fails("UpgradeFailed", noCreate, stalled), Web, nil, "deferred!"},
		"it was rolled back":       {Drifted.Fails("RollbackSucceeded", "", stalled, failed), Web, nil, "deferred!"},
		"its values are missing":   {Drifted.NotReady("ValuesError"), Web, nil, "deferred!"},
		"a chart does not render":  {retrying.Fails("UpgradeFailed", noRender, again), Web, nil, "deferred!"},
		"written before the fault": {retrying.Fails("UpgradeFailed", noCreate, again), settings, nil, "reverted 2m!"},
		"written after the fault":  {retrying.Fails("UpgradeFailed", noCreate, again), Web, nil, "deferred!"},
		"the gate makes it retry":  {Release.Fails("UpgradeFailed", noCreate, again), settings, gated, "reverted 5m!"},
		"a retry's health check":   {retrying.Fails("UpgradeFailed", "context deadline exceeded", again), Web, nil, "reverted 7m"},
		"endless rollbacks": {
			Release.Says("upgrade: {remediation: {retries: -1}}").Fails("RollbackSucceeded", "", again, failed), Web, nil, "reverted!",
		},
		"another object's StateError": {Drifted.Fails("StateError", dryRunOfOther), Web, nil, "reverted 10m!"},
		"its own StateError":          {Drifted.Fails("StateError", dryRunOfOther), A("ConfigMap", "other"), nil, "deferred!"},
	})
}

func TestAControllerOfAnotherNamespaceDoesNotWatchIt(t *testing.T) {
	snap := Cluster(Controller("kustomize-controller", "v1.9.4", "--watch-all-namespaces=false"), Apps.Lists(Web), Web.Under(Apps, Replicas))
	snap.Contexts[0].Find(snapshot.Ref{GroupKind: Web.Type.GroupKind, Namespace: "shop", Name: "kustomize-controller"}).Namespace = "flux-system"
	if got := Only(t, snap, report.Options{}, "not-applying"); !strings.Contains(got.Message, "does not enforce 1 object") {
		t.Error(got.Message)
	}
}
