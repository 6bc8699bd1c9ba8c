package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

func manifest(text string, args ...any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	check(object.UnmarshalJSON(must(yaml.YAMLToJSON(fmt.Appendf(nil, text, args...)))))
	return object
}

func applyAs(t *testing.T, cluster *testbed.Cluster, manager string, objects ...*unstructured.Unstructured) {
	for _, object := range objects {
		check(cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner(manager),
			client.ForceOwnership))
	}
}

// patchStatus merges a YAML mapping into the object's status, as its controller would.
func patchStatus(t *testing.T, cluster *testbed.Cluster, object client.Object, status string, args ...any) {
	patch := must(yaml.YAMLToJSON([]byte("status: " + fmt.Sprintf(status, args...))))
	check(cluster.Client.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

func namespace(name string) *unstructured.Unstructured {
	return manifest("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)
}

// putKustomization stands in for kustomize-controller's bookkeeping.
func putKustomization(t *testing.T, cluster *testbed.Cluster, namespace, name, spec string, ids ...string) {
	applier := manifest(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: %s, name: %s},
spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: fleet}, %s}}`, namespace, name, spec)
	check(cluster.Client.Create(t.Context(), applier, client.FieldOwner("Terraform")))
	patchStatus(t, cluster, applier, `{conditions: [{type: Ready, status: "True"}], inventory: {entries: [{id: "%s"}]}}`,
		strings.Join(ids, `"}, {id: "`))
}

// appliedDeployment makes a namespace in which the Kustomization apps applies the Deployment web.
func appliedDeployment(t *testing.T, cluster *testbed.Cluster, name string) *appsv1.Deployment {
	applyAs(t, cluster, "setup", namespace(name))
	applyAs(t, cluster, "kustomize-controller", manifest(`{apiVersion: apps/v1, kind: Deployment,
metadata: {name: web, namespace: %[1]s, labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: %[1]s}},
spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`, name))
	putKustomization(t, cluster, name, "apps", "path: ./apps", name+"_web_apps_Deployment", name+"_db__Secret")
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "web"}}
}

func scaleTo(t *testing.T, cluster *testbed.Cluster, web *appsv1.Deployment, replicas int32) {
	scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	check(cluster.Client.SubResource("scale").Update(t.Context(), web, client.WithSubResourceBody(scale), client.FieldOwner("kubectl")))
}

func TestAFleetWithADeadContextGivesTheFindingsOfItsDumps(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/dead"
	kubeconfig := kubeconfigOf(t, contexts{"hub": hub(t).Config, "spoke": spoke(t).Config, arn: deadServer()})
	dir := t.TempDir()
	before := readFile(strings.TrimPrefix(kubeconfig, "--kubeconfig="))
	got := expect(t, 4, "report", kubeconfig, "--all-contexts", "--page-size=7", "--fail-on=info", "-o", dir+"/a.xlsx", "-o", dir+"/a.md", "-o",
		dir+"/a.csv", "-o", dir+"/a.json", "-o", "table")
	sameFindings(t, parsed(readFile(dir, "a.json")).Findings, jsonOf(t, 0, withIncidents("report")...).Findings)
	book := fmt.Sprint(must(must(excelize.OpenFile(dir + "/a.xlsx")).GetRows("Summary")))
	for _, text := range []string{got.stdout, book, readFile(dir, "a.md"), readFile(dir, "a.csv"), readFile(dir, "a.json")} {
		contains(t, text, arn, "connection refused", "--include-secrets")
		if strings.Contains(text, "token-never-shown") {
			t.Error("a credential is in the report")
		}
	}
	if readFile(strings.TrimPrefix(kubeconfig, "--kubeconfig=")) != before {
		t.Error("the kubeconfig was changed")
	}
	contains(t, expect(t, 1, "report", kubeconfig, "--context=*/dead").stderr, "no cluster could be read", arn)
}

func TestASpokeWithoutItsHubIsNotOrphaned(t *testing.T) {
	for code, all := range map[int]contexts{0: {"spoke": spoke(t).Config}, 4: {"spoke": spoke(t).Config, "hub": deadServer()}} {
		if got := effectsOf(jsonOf(t, code, "report", kubeconfigOf(t, all), "--all-contexts")); !slices.Equal(got,
			[]string{"out-of-band-change edge-cache"}) {
			t.Error(got)
		}
	}
}

func TestRealAppliesUpdatesAndScalesAreJudged(t *testing.T) {
	cluster := playground(t)
	web := appliedDeployment(t, cluster, "writes")
	baseline := filepath.Join(t.TempDir(), "before.snapshot")
	audit := []string{kubeconfigOf(t, contexts{"prod": cluster.Config}), "-n", "writes"}
	expect(t, 0, append([]string{"snapshot", "-o", baseline}, audit...)...)
	scaleTo(t, cluster, web, 0)
	check(cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(web), web))
	web.Spec.MinReadySeconds = 5
	check(cluster.Client.Update(t.Context(), web, client.FieldOwner("kubectl-edit")))
	applyAs(t, cluster, "portal", manifest("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: writes, name: web}, spec: {paused: true}}"))
	var got []string
	for _, f := range jsonOf(t, 0, append([]string{"report", "--baseline", baseline}, audit...)...).Findings {
		got = append(got, fmt.Sprint(f.Managers, f.Fields, " ", f.Verdict, " ", f.Change))
	}
	if want := []string{
		"[kubectl-edit] [spec.minReadySeconds] reverted new", "[] [spec.replicas] reverted new", "[portal] [spec.paused] sticks new",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreReadOnlyWhenAskedAndThenWithoutData(t *testing.T) {
	cluster := playground(t)
	appliedDeployment(t, cluster, "secrets")
	applyAs(t, cluster, "kubectl", manifest(`{apiVersion: v1, kind: Secret, stringData: {password: hunter2}, metadata: {namespace: secrets, name: db,
labels: {kustomize.toolkit.fluxcd.io/name: apps},
annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"hunter2"}}'}}}`))
	audit := []string{"report", kubeconfigOf(t, contexts{"prod": cluster.Config}), "-n", "secrets", "-o", "json"}
	without := expect(t, 0, audit...).stdout
	with := expect(t, 0, append(audit, "--include-secrets")...).stdout
	if strings.Contains(without, `"db"`) || !strings.Contains(with, `"db"`) || strings.Contains(with, "hunter2") {
		t.Errorf("without the flag:\n%s\nwith it:\n%s", without, with)
	}
}

// userWith returns the credentials of a user who may list what the rules say, in a namespace or everywhere.
func userWith(t *testing.T, cluster *testbed.Cluster, name, namespace string, rules ...rbacv1.PolicyRule) *rest.Config {
	for i := range rules {
		rules[i].Verbs = []string{"list"}
	}
	meta := metav1.ObjectMeta{Name: name, Namespace: namespace}
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: name}
	subjects := []rbacv1.Subject{{Kind: "User", Name: name}}
	check(cluster.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}))
	if namespace == "" {
		check(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}))
	} else {
		check(cluster.Client.Create(t.Context(), &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}))
	}
	awaitAccess(t, cluster, name, namespace)
	return must(cluster.AddUser(envtest.User{Name: name}, nil)).Config()
}

func TestADeniedKindIsAGapOnlyIfFluxHasOrAppliesIt(t *testing.T) {
	var fluxGroups []string
	for _, kind := range testbed.FluxKinds() {
		fluxGroups = append(fluxGroups, kind.Spec.Group)
	}
	user := userWith(t, hub(t), "flux-only", "", rbacv1.PolicyRule{APIGroups: append(fluxGroups, "apps"), Resources: []string{"*"}})
	got := jsonOf(t, 4, "report", kubeconfigOf(t, contexts{"hub": user}))
	gaps := fmt.Sprint(got.Coverage[0].Gaps)
	notes := fmt.Sprint(got.Coverage[0].Notes)
	contains(t, gaps, `{apiGroups: [""], resources: ["configmaps"], verbs: [get, list]}`)
	contains(t, notes, "cronjobs.batch")
	if strings.Contains(gaps, "cronjobs") || got.Coverage[0].Reader != "flux-only" || !slices.Contains(effectsOf(got), "stale-applier retired") {
		t.Errorf("%+v", got.Coverage[0])
	}
}

func TestAUserWithRightsInOneNamespaceCanAuditIt(t *testing.T) {
	kubeconfig := kubeconfigOf(t, contexts{
		"hub": userWith(t, hub(t), "tenant", "shop", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}}),
	})
	contains(t, expect(t, 1, "report", kubeconfig).stderr, "(-n)")
	got := effectsOf(jsonOf(t, 0, "report", kubeconfig, "-n", "shop"))
	if !slices.Contains(got, "out-of-band-change payments") || slices.Contains(got, "stale-applier orphan") {
		t.Error(got)
	}
	all := slices.DeleteFunc(jsonOf(t, 0, withIncidents("report", "--context=hub")...).Findings, func(f report.Finding) bool {
		return f.Object.Namespace != "shop"
	})
	sameFindings(t, jsonOf(t, 0, "report", kubeconfigOf(t, contexts{"hub": hub(t).Config}), "-n", "shop").Findings, all)
}

func TestExplainReadsLittleAndAnswersAsTheDumpDoes(t *testing.T) {
	for object, mostRequests := range map[string]int{
		"deploy/payments": 14, "ks/orders": 14, "cm/gateway-config": 20, "deploy/retired": 18, "clusterrole/shop:reader": 14,
	} {
		proxy := proxyTo(t, hub(t), nil)
		live := jsonOf(t, 0, "explain", object, "-n", "shop", kubeconfigOf(t, contexts{"hub": proxy.config})).Answers
		want := jsonOf(t, 0, withIncidents("explain", object, "-n", "shop")...).Answers
		same := slices.EqualFunc(live, want, func(a, b report.Answer) bool { return a.Message == b.Message && len(a.Owners) == len(b.Owners) })
		if !same || len(proxy.seen()) > mostRequests {
			t.Errorf("%s: same answers: %v, after %q", object, same, proxy.seen())
		}
	}
	across := jsonOf(t, 0, "explain", "deploy/edge", "--field=spec.replicas", "--all-contexts",
		kubeconfigOf(t, contexts{"hub": hub(t).Config, "spoke": spoke(t).Config}))
	if got := across.Answers[0]; got.Within != "30m" || got.Applier.Context != "hub" {
		t.Errorf("%+v", got)
	}
}

func TestShardsMergeToTheFindingsOfOneRun(t *testing.T) {
	kubeconfig := kubeconfigOf(t, contexts{"hub": hub(t).Config, "spoke": spoke(t).Config})
	inbox := t.TempDir()
	shard := func(index int) {
		expect(t, 0, "snapshot", kubeconfig, "--all-contexts", fmt.Sprintf("--shard=%d/3", index), "-o", fmt.Sprintf("%s/%d.snapshot", inbox, index))
	}
	shard(1)
	shard(2)
	contains(t, fmt.Sprint(jsonOf(t, 4, "report", "-f", inbox).Coverage[0]), "hub", "shard 0/3, which reads it, never arrived")
	shard(0)
	sameFindings(t, jsonOf(t, 0, "report", "-f", inbox).Findings, jsonOf(t, 0, "report", kubeconfig, "--all-contexts").Findings)
}

func TestAProgramReadsAClusterFromItsOwnConfig(t *testing.T) {
	clusters := collect.KubeconfigOf(contexts{"hub": hub(t).Config})
	snap := must(collect.Clusters(t.Context(), clusters, clusters.Contexts(), collect.ClusterOptions{}))
	sameFindings(t, slices.Collect(report.Build(snap, report.Options{}).Findings),
		jsonOf(t, 0, "report", kubeconfigOf(t, contexts{"hub": hub(t).Config})).Findings)
}

func TestManyNamespacesAreListedAtOnceAndGiveTheSameFindings(t *testing.T) {
	live := kubeconfigOf(t, contexts{"hub": hub(t).Config})
	var want []report.Finding
	for _, f := range jsonOf(t, 0, "report", live).Findings {
		if f.Object.Namespace == "shop" {
			want = append(want, f)
		}
	}
	for _, pageSize := range []string{"--page-size=500", "--page-size=2"} {
		sameFindings(t, jsonOf(t, 4, "report", live, pageSize, "-n", "shop,a,b").Findings, want)
	}
}
