package proposal_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

var (
	started      *testbed.Cluster
	startCluster = sync.OnceValue(func() (err error) {
		started, err = testbed.StartCluster(append(testbed.FluxKinds(), testbed.Define("fluxcd.controlplane.io/v1", "ResourceSetInputProvider"))...)
		return err
	})
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	code := m.Run()
	if started != nil {
		_ = started.Stop()
	}
	os.Exit(code)
}

// flux does the controllers' work on a real API server, with their own libraries.
type flux struct {
	*testing.T
	*testbed.Cluster
}

// fluxIn makes those namespaces.
func fluxIn(t *testing.T, namespaces ...string) flux {
	Check(t, startCluster())
	f := flux{t, started}
	for _, name := range namespaces {
		f.applyAs("setup", Object("v1", "Namespace", name, ""))
	}
	return f
}

func (f flux) parse(text string) []*unstructured.Unstructured {
	objects, err := utils.ReadObjects(bytes.NewBufferString("---\n" + text))
	Check(f, err)
	return objects
}

func (f flux) applyAs(manager, text string) *unstructured.Unstructured {
	object := f.parse(text)[0]
	Check(f, f.Client.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership))
	return object
}

func (f flux) setStatus(object *unstructured.Unstructured, status string) {
	patch, err := yaml.YAMLToJSON([]byte("status: " + status))
	Check(f, err)
	Check(f, f.Client.Status().Patch(f.Context(), object.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

func (f flux) apply(applier *unstructured.Unstructured, objects ...*unstructured.Unstructured) error {
	kind := snapshot.ApplierKindOf(snapshot.TypeOf(applier.GetAPIVersion(), applier.GetKind()).GroupKind)
	manager := ssa.NewResourceManager(f.Client, nil, ssa.Owner{Field: kind.Manager, Group: strings.TrimSuffix(kind.NameLabel, "/name")})
	manager.SetConcurrency(8)
	manager.SetOwnerLabels(objects, applier.GetName(), applier.GetNamespace())
	Check(f, normalize.UnstructuredList(objects))
	_, err := manager.ApplyAll(f.Context(), objects, ssa.DefaultApplyOptions())
	return err
}

// reconcile records a digest that no build has, so that a preview looks at every manifest.
func (f flux) reconcile(applier *unstructured.Unstructured, objects []*unstructured.Unstructured) {
	Check(f, f.apply(applier, objects...))
	var entries []string
	for _, o := range objects {
		entries = append(entries, fmt.Sprintf("{id: %s_%s_%s_%s}", o.GetNamespace(), o.GetName(), o.GroupVersionKind().Group, o.GetKind()))
	}
	f.setStatus(applier, `{conditions: [{type: Ready, status: "True"}], inventory: {entries: [`+strings.Join(entries, ", ")+`]},
  history: [{digest: other, lastReconciledStatus: ReconciliationSucceeded, lastReconciled: "2020-01-01T00:00:00Z"}]}`)
}

// preview compares a checkout with the cluster, from that Kustomization of flux-system down.
func (f flux) preview(name, checkout string) *report.Report {
	snap, err := collect.Clusters(f.Context(), collect.KubeconfigOf(map[string]*rest.Config{"prod": f.Config}), []string{"prod"},
		collect.ClusterOptions{Unrelated: true, QPS: 1000, Values: collect.ValueOptions{ForSources: true, ForPreview: true}})
	Check(f, err)
	var options collect.ProposalOptions
	options.Checkouts = []collect.Checkout{{Dir: checkout}}
	options.Only = snap.Contexts[0].Find(snapshot.Ref{GroupKind: snapshot.Kustomization.GroupKind, Namespace: "flux-system", Name: name})
	proposal, err := collect.Propose(f.Context(), snap, snap.Contexts[0], options)
	Check(f, err)
	r, err := report.PreviewChange(snap, proposal, report.Options{})
	Check(f, err)
	return r
}
