package preview_test

import (
	"fmt"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func TestAPreviewFollowsEachChainOfDeletions(t *testing.T) {
	t.Parallel()
	root, apps, layer, at := Root, Apps, Layer, At
	data, kept := Claim(Data, ""), Claim(Data+Kept, "")
	two := root(layer("apps", "apps", ""), layer("infra", "infra", ""))
	definition := Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com",
		"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true}]}")
	tenants := func(inputs string) string {
		return Object("fluxcd.controlplane.io/v1", "ResourceSet", "tenants, namespace: flux-system",
			"spec: {inputs: ["+inputs+"], resources: [{apiVersion: v1, kind: Namespace, metadata: {name: '<< inputs.tenant >>'}}]}")
	}
	Run(t, []Case{
		{Name: "a removed Kustomization", After: Files{root()}, Want: []string{LosesApps, LosesData}},
		{
			Name: "a removed parent", Before: Files{root(layer("team", "team", "")), at("team/apps.yaml", layer("apps", "apps", ""))},
			After: Files{root()},
			Want:  []string{"warning object-pruned Kustomization flux-system/team", LosesApps, LosesData},
			Says:  []string{"Kustomization flux-system/team leaves", "That deletes Kustomization flux-system/apps"},
		},
		{Name: "a protected object", Before: Files{apps(kept)}, After: Files{root()}, Want: []string{LosesApps},
			Says: []string{"not deleted"}},
		{Name: "an orphaning Kustomization", Before: Files{root(layer("apps", "apps", "deletionPolicy: Orphan"))}, After: Files{root()},
			Want: []string{LosesApps}},
		{Name: "a suspended Kustomization", Before: Files{root(layer("apps", "apps", "suspend: true"))}, After: Files{root()},
			Want: []string{LosesApps}},
		{
			Name: "a renamed Kustomization", After: Files{root(layer("shop", "apps", ""))},
			Want: []string{LosesApps, "error object-moved PersistentVolumeClaim shop/data"},
			Says: []string{"first set deletionPolicy: Orphan on Kustomization flux-system/apps"},
		},
		{
			Name: "a Namespace", Before: Files{two, apps(kept), at("infra/a.yaml", Object("v1", "Namespace", "shop", ""))},
			After: Files{at("infra/a.yaml")}, Want: []string{"error object-pruned Namespace shop", LosesData}, Says: []string{"no marker"},
		},
		{
			Name:   "a CRD",
			Before: Files{two, at("infra/a.yaml", definition), apps(Object("example.com/v1", "Widget", Data, ""))},
			After:  Files{at("infra/a.yaml")},
			Want:   []string{"error object-pruned CustomResourceDefinition widgets.example.com", "warning object-pruned Widget shop/data"},
		},
		{
			Name: "a ResourceSet's input", Before: Files{at("root/set.yaml", tenants("{tenant: shop}, {tenant: blog}"))},
			After: Files{at("root/set.yaml", tenants("{tenant: blog}"))}, Want: []string{"error object-pruned Namespace shop", LosesData},
		},
		{
			Name: "a move", Before: Files{two, at("infra/a.yaml")}, After: Files{apps(), at("infra/a.yaml", data)},
			Want: []string{"error object-moved PersistentVolumeClaim shop/data"},
			Says: []string{"first add kustomize.toolkit.fluxcd.io/prune: disabled"},
		},
		{Name: "a protected move", Before: Files{two, apps(kept), at("infra/a.yaml")}, After: Files{apps(), at("infra/a.yaml", kept)},
			Says: []string{"moves safely"}},
		{
			Name: "a protection that comes with the move", Before: Files{two, at("infra/a.yaml")}, After: Files{apps(), at("infra/a.yaml", kept)},
			Want: []string{"error object-moved PersistentVolumeClaim shop/data"},
		},
		{Name: "another file of the same Kustomization", After: Files{apps(), at("apps/claims.yaml", data)}},
	})
}

// BenchmarkDeletingKustomizations should take the same time for each Kustomization, however many go.
func BenchmarkDeletingKustomizations(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			files, layers := Start(), []string{}
			for i := range count {
				name := fmt.Sprint("app-", i)
				layers = append(layers, Layer(name, name, ""))
				files = append(files, At(name+"/a.yaml", Object("v1", "Namespace", name, ""), Claim("data, namespace: "+name, "")))
			}
			base, head := Checkout(b, append(files, Root(layers...))...), Checkout(b, append(Start(), Root())...)
			for b.Loop() {
				AgainstBase(b, base, head, collect.SourceOptions{})
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/Kustomization")
		})
	}
}
