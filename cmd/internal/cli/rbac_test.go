package cli

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

func printedRole(t *testing.T, args ...string) (role rbacv1.ClusterRole) {
	check(yaml.UnmarshalStrict([]byte(expect(t, 0, append([]string{"rbac"}, args...)...).stdout), &role))
	return role
}

func TestTheLeastRoleHasWhatInventoriesListAndSecretsOnlyOnRequest(t *testing.T) {
	dump := writeFile(t, "dump.yaml", `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: a, name: apps, managedFields: [{manager: flux, operation: Apply, fieldsV1: {"f:spec": {}}}]}
status: {inventory: {entries: [{id: a_db__Secret}, {id: a_db_bitnami.com_SealedSecret}, {id: a_web_networking.k8s.io_Ingress},
  {id: a_b_*_Thing}, {id: a_b_apps_*}]}}
`)
	least := []string{
		"/namespaces", "apiextensions.k8s.io/customresourcedefinitions", "apps/deployments", "autoscaling/horizontalpodautoscalers",
		"bitnami.com/sealedsecrets", "kustomize.toolkit.fluxcd.io/kustomizations", "networking.k8s.io/ingresses",
	}
	withSecrets := slices.Insert(slices.Clone(least), 1, "/secrets")
	for flag, want := range map[string][]string{"--name=own": least, "--include-secrets": withSecrets, "--helm-releases": withSecrets} {
		var got []string
		for _, rule := range printedRole(t, "-f", dump, flag).Rules {
			for _, resource := range rule.Resources {
				got = append(got, strings.Join(rule.APIGroups, ",")+"/"+resource)
			}
			if !slices.Equal(rule.Verbs, []string{"get", "list"}) {
				t.Error(rule)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v", flag, got)
		}
	}
}

func TestThePrintedRoleIsEnoughAndJoinsTheAccount(t *testing.T) {
	cluster := hub(t)
	admin := kubeconfigOf(t, contexts{"hub": cluster.Config})
	// The account may not read every kind that the hub applies, and must still be able to say what it lacks.
	role := printedRole(t, kubeconfigOf(t, contexts{"hub": must(cluster.InstallAccount(t.Context(), repository+"deploy/account"))}))
	user := userWith(t, cluster, "least", "", role.Rules...)
	sameFindings(t, jsonOf(t, 0, "report", kubeconfigOf(t, contexts{"hub": user})).Findings, jsonOf(t, 0, "report", admin).Findings)

	var aggregated rbacv1.ClusterRole
	check(cluster.Client.Get(t.Context(), client.ObjectKey{Name: "fluxaudit-aggregated"}, &aggregated))
	if !must(metav1.LabelSelectorAsSelector(&aggregated.AggregationRule.ClusterRoleSelectors[0])).Matches(labels.Set(role.Labels)) {
		t.Errorf("the account does not gain a role with %v", role.Labels)
	}
	check(cluster.Client.Create(t.Context(), &role, client.DryRunAll))
}

func TestARoleForAFleetThatWasPartlyReadIsIncomplete(t *testing.T) {
	kubeconfig := kubeconfigOf(t, contexts{"hub": hub(t).Config, "dead": deadServer()})
	contains(t, expect(t, exitIncomplete, "rbac", "--all-contexts", kubeconfig).stdout, "widgets")
}
