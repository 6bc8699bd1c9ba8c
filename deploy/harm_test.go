package deploy_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func policiesIn(dir string) []networkingv1.NetworkPolicy {
	return builtAs[networkingv1.NetworkPolicy](dir, "NetworkPolicy")
}

// The first policy that selects a pod isolates it, so any policy of ours could take access away.
func TestNothingMakesANetworkPolicy(t *testing.T) {
	folders := append(must(filepath.Glob("overlays/*")), ".", "reader", overlayOf(t, "base", "../flux-access"))
	for _, component := range must(os.ReadDir("components")) {
		folders = append(folders, overlayOf(t, "base", component.Name()))
	}
	for _, dir := range folders {
		if policies := policiesIn(dir); len(policies) > 0 {
			t.Errorf("%s makes %s", dir, policies[0].Name)
		}
	}
}

func TestFluxAccessOnlyAddsOurPodsToFluxsOwnPolicy(t *testing.T) {
	flux := t.TempDir()
	check(os.WriteFile(filepath.Join(flux, "kustomization.yaml"), []byte("resources: [policy.yaml]"), 0o644))
	check(os.WriteFile(filepath.Join(flux, "policy.yaml"), []byte(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy,
metadata: {name: allow-egress, namespace: flux-system},
spec: {podSelector: {}, policyTypes: [Ingress, Egress], egress: [{}], ingress: [{from: [{podSelector: {}}]}]}}`), 0o644))
	patched := overlayOf(t, flux, "../flux-access")
	accepted(t, patched)
	before, after := policiesIn(flux)[0].Spec, policiesIn(patched)[0].Spec
	added := after.Ingress[1]
	after.Ingress = after.Ingress[:1]
	selects := func(selector *metav1.LabelSelector, set labels.Set) bool {
		return !must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set{}) && must(metav1.LabelSelectorAsSelector(selector)).Matches(set)
	}
	namespace := &corev1.Namespace{}
	check(cluster.Client.Get(t.Context(), client.ObjectKey{Name: "fluxaudit"}, namespace))
	if !reflect.DeepEqual(before, after) || len(added.From) != 1 || added.Ports[0].Port.IntValue() != 9090 ||
		!selects(added.From[0].NamespaceSelector, namespace.GetLabels()) ||
		!selects(added.From[0].PodSelector, cronJobsIn(".")[0].Spec.JobTemplate.Spec.Template.Labels) {
		t.Errorf("the policy became %+v, with %+v", after, added)
	}
}

func TestPruningKeepsTheArchiveAndItsNamespace(t *testing.T) {
	for _, marker := range []string{"kustomize.toolkit.fluxcd.io/prune", "fluxcd.controlplane.io/prune"} {
		// Under other names, it leaves the account of the other tests alone.
		dir := overlayOf(t, ".")
		file := filepath.Join(dir, "kustomization.yaml")
		check(os.WriteFile(file, append(must(os.ReadFile(file)), "namespace: pruned\nnamePrefix: pruned-\n"...), 0o644))
		objects, manager := must(testbed.Kustomize(dir)), ssa.NewResourceManager(cluster.Client, nil, ssa.Owner{Field: "kustomize-controller"})
		for _, object := range objects {
			must(manager.Apply(t.Context(), object, ssa.DefaultApplyOptions()))
		}
		must(manager.DeleteAll(t.Context(), objects, ssa.DeleteOptions{
			PropagationPolicy: metav1.DeletePropagationBackground, Exclusions: map[string]string{marker: "disabled"},
		}))
		for _, object := range objects {
			err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object)
			stays := err == nil && object.GetDeletionTimestamp() == nil
			if kind := object.GetKind(); stays != (kind == "Namespace" || kind == "PersistentVolumeClaim") {
				t.Errorf("under %s, whether the %s stays is %v", marker, kind, stays)
			}
		}
	}
}
