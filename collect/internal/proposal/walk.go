// Package proposal builds a whole repository as Flux would: from the roots down, each applier as its parent defines it.
package proposal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/desired"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/upstream"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Options say where the files are.
type Options struct {
	TreeCache  *source.TreeCache
	BuildCache *source.BuildCache
	// Dir is the checkout of the roots' source, and Named returns that of any other, or "".
	Dir   string
	Named func(snapshot.Ref) string
	// Elsewhere gives the artifact that the cluster has of a source.
	Elsewhere    desired.FetcherFunc
	Repositories *upstream.Client
	// Fetches are the appliers whose other sources and remote bases are fetched.
	Fetches map[snapshot.Ref]bool
	// Given are values for the variables that come from no ConfigMap at hand.
	Given map[string]string
	// Live is the cluster, and Finder looks for an object in it or, for a remote applier, in the others.
	Live   *snapshot.Context
	Finder func(applier *snapshot.Object) func(snapshot.Ref) *snapshot.Object
	// IsBase is set if Live was made from another checkout, and KeepsAll if this walk is to make it.
	IsBase, KeepsAll bool
}

// Walk is one building of a repository.
type Walk struct {
	Options
	Appliers []*snapshot.Proposed
	// contents are those of the manifests that a later walk compares values with.
	contents map[*snapshot.ManifestChange][]byte
	kinds    []snapshot.Kind

	decoder *decode.Decoder
	// wants is set for a walk that only looks for some manifests.
	wants func(text []byte) bool
	// defined are the Flux objects in the builds so far. variables outlast a pass.
	defined   map[snapshot.Ref]*snapshot.Object
	variables map[snapshot.Ref]map[string]string
	visited   map[snapshot.Ref]*snapshot.Proposed
	// declared are the objects in the builds so far, but for those of other clusters.
	declared map[snapshot.Ref]*snapshot.ManifestChange
	// manifests are those of the defined objects.
	manifests map[snapshot.Ref]values.Object
	origins   origins

	// A build may read what only a later one makes or deletes. It then states an assumption, and if that fails there is another pass.
	assumptions []func() bool
	lastPass    *Walk

	// These are indexes. The providers are by namespace, and each inventory is sorted.
	liveKinds                       map[snapshot.GroupKind]bool
	liveProviders, definedProviders map[string][]*snapshot.Object
	inventories                     map[snapshot.Ref][]string
}

// mostAppliers bounds a walk, since an applier can define others under ever new names.
const mostAppliers = 20_000

func newWalk(options Options, roots []*snapshot.Object) *Walk {
	w := &Walk{
		Options: options, decoder: decode.NewDecoder(new(snapshot.Pool)), origins: newOrigins(options.Dir, roots),
		variables: map[snapshot.Ref]map[string]string{}, contents: map[*snapshot.ManifestChange][]byte{},
		defined: map[snapshot.Ref]*snapshot.Object{}, visited: map[snapshot.Ref]*snapshot.Proposed{},
		declared: map[snapshot.Ref]*snapshot.ManifestChange{}, manifests: map[snapshot.Ref]values.Object{},
		liveKinds: map[snapshot.GroupKind]bool{}, inventories: map[snapshot.Ref][]string{},
		liveProviders: map[string][]*snapshot.Object{}, definedProviders: map[string][]*snapshot.Object{},
	}
	w.decoder.KeepsContent = func(object *snapshot.Object) bool { return object.Group == snapshot.ResourceSet.Group }
	for _, object := range w.Live.Objects {
		w.liveKinds[object.GroupKind] = true
		if object.GroupKind == resourceset.ProviderKind {
			w.liveProviders[object.Namespace] = append(w.liveProviders[object.Namespace], object)
		}
	}
	return w
}

// From builds the roots and all that they define, and each ResourceSet whose inputs that changes.
// With leftovers, it also builds each other Kustomization of the cluster as it is.
func From(ctx context.Context, options Options, roots []*snapshot.Object, leftovers bool) (w *Walk, err error) {
	const passes = 4
	for range passes {
		last := w
		w = newWalk(options, roots)
		if last != nil {
			w.lastPass, w.variables = last, last.variables
			last.lastPass = nil
		}
		if err := w.pass(ctx, roots, leftovers); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(w.assumptions, func(holds func() bool) bool { return !holds() }) {
			break
		}
	}
	return w, nil
}

func (w *Walk) assume(holds func() bool) { w.assumptions = append(w.assumptions, holds) }

func (w *Walk) pass(ctx context.Context, roots []*snapshot.Object, leftovers bool) error {
	if err := w.descend(ctx, roots); err != nil {
		return err
	}
	isLeft := func(object *snapshot.Object) bool {
		return object.Details().Applier != nil && w.visited[object.Ref()] == nil && !w.deletes(object)
	}
	for _, object := range w.Live.Objects {
		if leftovers && object.GroupKind == snapshot.Kustomization.GroupKind && isLeft(object) {
			if err := w.build(ctx, w.visit(object, nil)); err != nil {
				return err
			}
		}
	}
	var reached []*snapshot.Object
	for _, object := range w.Live.Objects {
		if set := w.setOf(object); set != nil && isLeft(object) && !set.HasSameInputs(w.liveProvidersIn(object.Namespace),
			w.providers(object.Namespace)) {
			reached = append(reached, object)
		}
	}
	return w.descend(ctx, reached)
}

func (w *Walk) visit(object *snapshot.Object, parent *snapshot.Proposed) *snapshot.Proposed {
	w.visited[object.Ref()] = &snapshot.Proposed{Object: WithStatusOf(object, w.Live.Find(object.Ref())), Parent: parent}
	return w.visited[object.Ref()]
}

// descend builds first the appliers that have all that they need, since those may make what the others lack.
func (w *Walk) descend(ctx context.Context, roots []*snapshot.Object) (err error) {
	var pending []*snapshot.Proposed
	for _, root := range roots {
		pending = append(pending, w.visit(root, nil))
	}
	isReady := func(p *snapshot.Proposed) bool { return w.hasSource(p) && len(w.lacks(p)) == 0 }
	for len(pending) > 0 && err == nil {
		mayGo := func(*snapshot.Proposed) bool { return true }
		if slices.ContainsFunc(pending, isReady) {
			mayGo = isReady
		} else if slices.ContainsFunc(pending, w.hasSource) {
			mayGo = w.hasSource
		}
		pending, err = w.buildEach(ctx, pending, mayGo)
	}
	return err
}

// buildEach returns the appliers that must wait, and the children of the others.
func (w *Walk) buildEach(ctx context.Context, appliers []*snapshot.Proposed, mayGo func(*snapshot.Proposed) bool) ([]*snapshot.Proposed, error) {
	var pending []*snapshot.Proposed
	ahead := w.startAhead(ctx, appliers, mayGo)
	for _, p := range appliers {
		if !mayGo(p) {
			pending = append(pending, p)
			continue
		}
		if len(w.Appliers) >= mostAppliers {
			return nil, fmt.Errorf("the checkout defines more than the limit of %d appliers", mostAppliers)
		}
		if err := w.build(ctx, p); err != nil {
			return nil, err
		}
		for _, child := range childrenOf(p) {
			if w.visited[child.Ref()] == nil {
				pending = append(pending, w.visit(child, p))
			}
		}
	}
	select {
	case <-ahead:
	case <-ctx.Done():
	}
	return pending, ctx.Err()
}

// startAhead starts kustomize for the appliers, as far as is known now what each will be given. A wrong guess is not used.
func (w *Walk) startAhead(ctx context.Context, appliers []*snapshot.Proposed, mayGo func(*snapshot.Proposed) bool) <-chan struct{} {
	var jobs []source.Job
	assumed := w.assumptions
	for _, p := range appliers[:min(len(appliers), mostAppliers)] {
		// A build that fetches puts its remote bases in the tree while it runs, where another would find them.
		if spec := p.Detail.Applier; spec.Source != nil && len(w.Fetches) == 0 && mayGo(p) {
			got := w.TreeCache.TreeOf(w, *spec.Source, spec.Path)
			job := source.Job{Reducer: w.reducerOf(p.Object), Options: w.optionsOf(p.Object), Tree: got.Tree}
			if got.Tree != nil && got.Err == nil && w.borrowVariables(p, job.Borrowed) == nil {
				jobs = append(jobs, job)
			}
		}
	}
	w.assumptions = assumed
	return w.BuildCache.Start(ctx, jobs)
}

// childrenOf returns the appliers that a build defines in the applier's own cluster.
func childrenOf(parent *snapshot.Proposed) (children []*snapshot.Object) {
	spec := parent.Detail.Applier
	if spec.Build == nil || spec.Remote {
		return nil
	}
	for _, manifest := range spec.Build.Manifests {
		if kind := manifest.GroupKind; manifest.Change.Object != nil &&
			(kind == snapshot.Kustomization.GroupKind || kind == snapshot.ResourceSet.GroupKind) {
			children = append(children, manifest.Change.Object)
		}
	}
	return children
}

func (w *Walk) hasSource(p *snapshot.Proposed) bool {
	spec := p.Detail.Applier
	return spec.Source == nil || w.Generator(*spec.Source) != nil || w.Folder(*spec.Source, spec.Path) != ""
}

// lacks returns the ConfigMaps and Secrets that the applier substitutes from, and that no build has made yet.
func (w *Walk) lacks(p *snapshot.Proposed) []buildspec.VariableSource {
	return slices.DeleteFunc(buildspec.SubstitutesFrom(p.Object), func(from buildspec.VariableSource) bool { return w.variables[from.Ref] != nil })
}

// isForced reports whether a ResourceSet has the annotation that stands for a Kustomization's spec.force. live may be nil.
func isForced(defined, live *snapshot.Object) bool {
	const key = "fluxcd.controlplane.io/force"
	if field := snapshot.PathOf("metadata", "annotations", key); live != nil && !defined.Annotations.Has(key) && isSetByOthers(live, field) {
		defined = live
	}
	return defined.GroupKind == snapshot.ResourceSet.GroupKind && strings.EqualFold(defined.Annotations.Get(key), "enabled")
}

// isSetByOthers reports whether a field does not leave the object with its manifest.
func isSetByOthers(live *snapshot.Object, field snapshot.Path) bool {
	return slices.ContainsFunc(live.Entries, func(e snapshot.Entry) bool { return e.Fields.Has(field) && !snapshot.IsApplierManager(e.Manager) })
}

// WithStatusOf returns a copy of an applier's definition with the status of the live one, which may be nil.
func WithStatusOf(defined, live *snapshot.Object) *snapshot.Object {
	object, detail := *defined, defined.Details()
	spec := *detail.Applier
	object.Detail, detail.Applier = &detail, &spec
	spec.Inventory, spec.History, spec.Build = nil, nil, nil
	spec.Force = spec.Force || isForced(defined, live)
	if live == nil || live.Details().Applier == nil {
		return &object
	}
	status := live.Detail.Applier
	spec.Inventory, spec.History, spec.Revision, spec.Ready, spec.Reason = status.Inventory, status.History, status.Revision, status.Ready,
		status.Reason
	object.Labels, object.Entries, object.Created = live.Labels, live.Entries, live.Created
	if spec.Helm != nil && status.Helm != nil {
		helm, was := *spec.Helm, status.Helm
		helm.Status, helm.Deployed, helm.Release, helm.Version, helm.StorageNamespace = was.Status, was.Deployed, was.Release, was.Version,
			was.StorageNamespace
		spec.Helm, spec.Build = &helm, status.Build
	}
	// A suspension that no applier declared outlasts the change.
	if isSetByOthers(live, snapshot.PathOf("spec", "suspend")) {
		object.Flags |= live.Flags & snapshot.Suspended
	}
	return &object
}
