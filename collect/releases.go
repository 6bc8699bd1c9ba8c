package collect

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/secrecy"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// ValueOptions say what to read in order to compare objects with what is declared.
type ValueOptions struct {
	// HelmReleases reads each HelmRelease's stored release, and makes one that cannot be read a gap.
	// Those that a dump holds are used in any case.
	HelmReleases bool
	// SkipResourceSets leaves the values that their templates declare unknown.
	SkipResourceSets bool
	// ForSources keeps the content of changed objects in memory, until AddSources has compared it.
	ForSources bool
	// ShowValues keeps every changed value of a release that cannot be secret, and not only images, replicas, quantities, ports and switches.
	ShowValues bool
	// ForPreview keeps in memory the content that Propose compares: that of Flux's objects and of what they apply.
	ForPreview bool
}

// keepsContent returns the test of whether an object's values will be compared.
func (o ValueOptions) keepsContent(withReleases bool) func(*snapshot.Object) bool {
	var kinds []*snapshot.ApplierKind
	if !o.SkipResourceSets {
		kinds = append(kinds, snapshot.ResourceSet)
	}
	if withReleases || o.ForSources {
		kinds = append(kinds, snapshot.HelmRelease)
	}
	if o.ForSources {
		kinds = append(kinds, snapshot.Kustomization)
	}
	needsValues := decode.NeedsValues(kinds...)
	changed := func(object *snapshot.Object) bool { return o.isRenderedFrom(object) || needsValues(object) }
	if !o.ForPreview {
		return changed
	}
	return func(object *snapshot.Object) bool {
		isApplied := slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return object.Labels.Has(k.NameLabel) })
		holdsVariables := object.GroupKind == snapshot.GroupKind{Kind: "ConfigMap"} && object.Namespace == "flux-system"
		return object.IsFlux() || isApplied || holdsVariables || changed(object)
	}
}

// isRenderedFrom reports whether the object's spec or status is needed to render an applier.
func (o ValueOptions) isRenderedFrom(object *snapshot.Object) bool {
	return object.GroupKind == snapshot.ResourceSet.GroupKind ||
		o.ForSources && (object.GroupKind == snapshot.HelmRelease.GroupKind || object.IsSource() && object.Kind == "HelmChart")
}

// keepsDumpContent is keepsContent for a dump. Its objects come in any order, so it is not yet known whose applier is suspended.
func (o ValueOptions) keepsDumpContent() func(*snapshot.Object) bool {
	changed := o.keepsContent(true)
	return func(object *snapshot.Object) bool { return o.mayBeBuilt(object) || changed(object) }
}

func (o ValueOptions) mayBeBuilt(object *snapshot.Object) bool {
	return o.ForSources && (object.Labels.Has(snapshot.Kustomization.NameLabel) || object.GroupKind == snapshot.GroupKind{Kind: "ConfigMap"})
}

// finish renders the ResourceSets, withholds what may be secret, and lets go of the content that no later build will need.
func (o ValueOptions) finish(contexts []*snapshot.Context) {
	for _, context := range contexts {
		resourceset.FindDisabled(context)
	}
	if !o.SkipResourceSets {
		o.addResourceSets(contexts)
	}
	secrecy.Withhold(contexts)
	needed := o.keepsContent(false)
	dropContent(contexts, func(object *snapshot.Object) bool {
		return !o.ForSources && !o.ForPreview || !o.mayBeBuilt(object) && !needed(object)
	})
}

func dropContent(contexts []*snapshot.Context, drops func(*snapshot.Object) bool) {
	for _, context := range contexts {
		for _, object := range context.Objects {
			if detail := object.Detail; detail != nil && detail.Content != nil && drops(object) {
				detail.Content = nil
				if reflect.ValueOf(detail).Elem().IsZero() {
					object.Detail = nil
				}
			}
		}
	}
}

// releasesIn returns the context's HelmReleases that have made a release: the local ones, or those that apply to another cluster.
func releasesIn(context *snapshot.Context, remote bool) (releases []*snapshot.Object) {
	for _, object := range context.Objects {
		if object.Detail == nil || object.Detail.Applier == nil || !context.Concerns(object) {
			continue
		}
		if applier := object.Detail.Applier; applier.Helm != nil && applier.Helm.Release != "" && applier.Remote == remote &&
			applier.Helm.Status != "uninstalled" {
			releases = append(releases, object)
		}
	}
	return releases
}

// remoteReleases returns, by the cluster that they apply to, the HelmReleases with spec.kubeConfig. Helm stores their releases there.
func (o ValueOptions) remoteReleases(contexts []*snapshot.Context) map[*snapshot.Context][]*snapshot.Object {
	byTarget := map[*snapshot.Context][]*snapshot.Object{}
	targets := sync.OnceValue(func() map[snapshot.Ref][]*snapshot.Context { return spokesByRelease(contexts) })
	for _, hub := range contexts {
		for _, release := range releasesIn(hub, true) {
			if spokes := targets()[release.Ref()]; len(spokes) == 1 {
				byTarget[spokes[0]] = append(byTarget[spokes[0]], release)
			} else if o.HelmReleases && hub.Origin != "" && release.Detail.Applier.Build == nil {
				release.Detail.Applier.Build = &snapshot.Build{Failure: "it is stored in another cluster, which was not read or cannot be told apart"}
			}
		}
	}
	return byTarget
}

// spokesByRelease returns the clusters whose objects name a HelmRelease that is not in that cluster.
func spokesByRelease(contexts []*snapshot.Context) map[snapshot.Ref][]*snapshot.Context {
	named := map[snapshot.Ref][]*snapshot.Context{}
	for _, context := range contexts {
		for _, object := range context.Objects {
			if ref, labelled := snapshot.HelmRelease.NamedBy(object.Labels); labelled && !slices.Contains(named[ref], context) &&
				context.Find(ref) == nil {
				named[ref] = append(named[ref], context)
			}
		}
	}
	return named
}

// addReleases builds the HelmReleases from a store of the target cluster's. unread says why one is not in it.
func (o ValueOptions) addReleases(ctx context.Context, releases []*snapshot.Object, target *snapshot.Context, store helmrelease.Store,
	unread func(helmrelease.ID) string,
) {
	reducer := reduce.Releases{AllValues: o.ShowValues}
	parallel.EachWith(ctx, releases, reducer, func(reducer *reduce.Releases, _ int, release *snapshot.Object) {
		o.addRelease(reducer, release, target, store, unread)
	})
}

func (o ValueOptions) addRelease(reducer *reduce.Releases, release *snapshot.Object, target *snapshot.Context, store helmrelease.Store,
	unread func(helmrelease.ID) string,
) {
	applier, id := release.Detail.Applier, helmrelease.IDOf(release)
	if stored := store.Current(release); stored != nil {
		applier.Build, applier.Helm.Storage = reducer.Build(release, stored, target), reducer.Storage(release, store)
		return
	}
	reason := unread(id)
	if reason == "" || target.Origin == snapshot.Dump && store != nil {
		applier.Helm.Storage = reducer.Storage(release, store)
	}
	if o.HelmReleases && applier.Build == nil {
		applier.Build = &snapshot.Build{Failure: cmp.Or(reason, "namespace "+id.Namespace+" has no Secret of the revision that Flux made")}
	}
}
