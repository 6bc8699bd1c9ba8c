package rendered

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/desired"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// AddSets gives each ResourceSet the build of its templates, if they and their inputs are at hand.
func AddSets(home *snapshot.Context, allValues bool) {
	providers := sync.OnceValue(func() []*resourceset.Provider { return resourceset.Providers(home) })
	var sets []*snapshot.Object
	for _, object := range home.Objects {
		if object.GroupKind == snapshot.ResourceSet.GroupKind && object.Details().Applier != nil && home.Concerns(object) {
			sets = append(sets, object)
		}
	}
	builds := make([]*snapshot.Build, len(sets))
	parallel.Each(context.Background(), sets, func(i int, set *snapshot.Object) {
		builds[i] = buildSet(reduce.Reducer{Applier: set, Live: home.Find, AllValues: allValues}, providers())
	})
	for i, set := range sets {
		set.Detail.Applier.Build = cmp.Or(builds[i], set.Detail.Applier.Build)
	}
}

func buildSet(reducer reduce.Reducer, providers []*resourceset.Provider) *snapshot.Build {
	object := reducer.Applier
	set := resourceset.Of(object)
	if set == nil {
		return nil
	}
	noData := func(snapshot.Ref) map[string]string { return nil }
	texts, templates, _ := desired.ResourceSet{Set: set, Providers: providers, DataOf: noData}.Texts()
	if templates != nil && templates.Failure != "" {
		return nil
	}
	build := reducer.Build(texts)
	if build.Failure != "" || !holdsInventory(build, object.Detail.Applier.Inventory) {
		return nil // Its inputs are not those that the operator had.
	}
	build.Rendered = true
	if object.Detail.Applier.Ready != "True" || object.Annotations.Get("fluxcd.controlplane.io/reconcile") == "disabled" {
		for i := range build.Manifests {
			limit(&build.Manifests[i], reducer.Live(build.Manifests[i].Ref), declaredValues) // The templates may be newer than the last apply.
		}
	}
	return build
}

func holdsInventory(build *snapshot.Build, inventory []string) bool {
	built := make(map[string]bool, len(build.Manifests))
	for i := range build.Manifests {
		built[build.Manifests[i].InventoryID()] = true
	}
	return !slices.ContainsFunc(inventory, func(id string) bool { return !built[id] })
}
