package proposal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// This file says which of the objects that builds read will be in the cluster after the change.

// settled returns the walk that knows most of the whole repository: the last pass, or else this one so far.
func (w *Walk) settled() *Walk { return cmp.Or(w.lastPass, w) }

// deletes reports whether the change is sure to delete an object of the cluster, by pruning it or its applier.
func (w *Walk) deletes(object *snapshot.Object) bool {
	const longestChain = 32 // Owner labels may go in a circle.
	for range longestChain {
		owner := w.ownerOf(object)
		if owner == nil || owner == object || w.declared[object.Ref()] != nil || isProtected(object) {
			return false
		}
		if p := w.visited[owner.Ref()]; p != nil {
			build := p.Detail.Applier.Build
			return p.Detail.Applier.Prune && build != nil && build.Failure == "" && len(build.Lacks) == 0 && build.Unnamed == 0
		}
		spec := owner.Detail.Applier
		if owner.Is(snapshot.Suspended) || spec.DeletionPolicy == "Orphan" || cmp.Or(spec.DeletionPolicy, "MirrorPrune") == "MirrorPrune" &&
			!spec.Prune {
			return false
		}
		object = owner
	}
	return false
}

// ownerOf returns the Kustomization or ResourceSet that the object's labels name, if its inventory agrees.
func (w *Walk) ownerOf(object *snapshot.Object) *snapshot.Object {
	for _, kind := range []*snapshot.ApplierKind{snapshot.ResourceSet, snapshot.Kustomization} {
		ref, _ := kind.NamedBy(object.Labels)
		owner := w.Live.Find(ref)
		if owner == nil || owner.Details().Applier == nil || owner.Detail.Applier.Remote {
			continue
		}
		if w.inventories[ref] == nil {
			w.inventories[ref] = slices.Sorted(slices.Values(owner.Detail.Applier.Inventory))
		}
		if _, listed := slices.BinarySearch(w.inventories[ref], object.Ref().InventoryID()); listed {
			return owner
		}
	}
	return nil
}

func isProtected(object *snapshot.Object) bool {
	keys := []string{"kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/reconcile"}
	if object.Labels.Has(snapshot.ResourceSet.NameLabel) {
		keys = []string{"fluxcd.controlplane.io/prune"}
	}
	return slices.ContainsFunc(slices.Concat(object.Labels, object.Annotations), func(pair snapshot.Pair) bool {
		return slices.Contains(keys, pair.Key) && strings.EqualFold(pair.Value, "disabled") ||
			pair.Key == "kustomize.toolkit.fluxcd.io/ssa" && strings.EqualFold(pair.Value, "ignore")
	})
}

// wouldShow reports whether the reading would hold the object if the cluster did.
func (w *Walk) wouldShow(ref snapshot.Ref) bool {
	if w.IsBase || slices.ContainsFunc(w.Live.Unread, func(u snapshot.Unread) bool { return u.Covers(ref) || u.Anything }) ||
		len(w.Live.Namespaces) > 0 && !slices.Contains(w.Live.Namespaces, ref.Namespace) {
		return false
	}
	if w.Live.Origin == snapshot.Live {
		return w.Live.Unrelated || ref.IsFlux()
	}
	return w.liveKinds[ref.GroupKind] || w.Live.Whole && ref.IsFlux()
}

// dataOf returns the data of a ConfigMap or a Secret after the change, or nil and whether it is known not to exist.
func (w *Walk) dataOf(ref snapshot.Ref) (data map[string]string, absent bool) {
	if w.variables[ref] != nil {
		return w.variables[ref], false
	}
	live := w.Live.Find(ref)
	if live == nil {
		w.assume(func() bool { return w.variables[ref] == nil })
		return nil, w.wouldShow(ref)
	}
	deleted := w.settled().deletes(live)
	w.assume(func() bool { return w.variables[ref] == nil && w.deletes(live) == deleted })
	if content := values.ContentOf(live); content != nil && !deleted && !w.IsBase {
		return buildspec.VariablesIn(content, ref.IsSecret()), false
	}
	return nil, deleted
}

// providers returns the input providers of a namespace: those that the change defines, and the cluster's others.
func (w *Walk) providers(namespace string) (providers []*resourceset.Provider) {
	for _, object := range w.definedProviders[namespace] {
		provider := &resourceset.Provider{Object: object}
		if !w.IsBase {
			provider.Live = w.Live.Find(object.Ref())
		}
		providers = append(providers, provider)
	}
	for _, live := range w.liveProviders[namespace] {
		if w.defined[live.Ref()] == nil {
			provider := &resourceset.Provider{Object: live, IsDeleted: w.deletes(live)}
			if !w.IsBase {
				provider.Live = live
			}
			providers = append(providers, provider)
		}
	}
	return providers
}

// liveProvidersIn returns a namespace's providers as they are before the change.
func (w *Walk) liveProvidersIn(namespace string) []*resourceset.Provider {
	providers := resourceset.Providers(&snapshot.Context{Objects: w.liveProviders[namespace]})
	for _, provider := range providers {
		if w.IsBase {
			provider.Live = nil
		}
	}
	return providers
}

// setOf returns nil for an applier that is no ResourceSet, or whose templates are not at hand.
func (w *Walk) setOf(object *snapshot.Object) *resourceset.Set {
	set := resourceset.Of(object)
	if set != nil {
		set.SawProviders = w.wouldShow(snapshot.Ref{GroupKind: resourceset.ProviderKind, Namespace: object.Namespace})
	}
	return set
}
