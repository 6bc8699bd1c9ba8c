package proposal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/desired"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/validation"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// build builds one applier. One that defines itself is built again as it does.
func (w *Walk) build(ctx context.Context, p *snapshot.Proposed) error {
	w.Appliers = append(w.Appliers, p)
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if err := w.buildOnce(ctx, p); err != nil {
			return err
		}
		spec, own := p.Detail.Applier, w.defined[p.Ref()]
		if p.Parent != nil || own == nil || attempt == attempts || !slices.Contains(childrenOf(p), own) || own.Detail.Applier.Source == nil ||
			strings.Contains(own.Detail.Applier.Path, "${") {
			return nil
		}
		next := own.Detail.Applier
		isSame := path.Clean(next.Path) == path.Clean(spec.Path) && *next.Source == *spec.Source &&
			bytes.Equal(cmp.Or(next.BuildSpec, new(snapshot.BuildSpec)).Exact, cmp.Or(spec.BuildSpec, new(snapshot.BuildSpec)).Exact)
		p.Object = WithStatusOf(own, w.Live.Find(p.Ref()))
		if isSame {
			p.Detail.Applier.Build = spec.Build
			return nil
		}
	}
}

func (w *Walk) buildOnce(ctx context.Context, p *snapshot.Proposed) (err error) {
	options := w.optionsOf(p.Object)
	var renderer desired.Renderer = desired.Kustomization{Fetcher: w.fetcher(w.Fetches[p.Ref()]), Options: options}
	if p.Detail.Applier.Source == nil {
		renderer = w.setRenderer(p.Object)
	} else if deleted := w.borrowVariables(p, options.Borrowed); deleted != nil {
		p.Detail.Applier.Build = &snapshot.Build{Failure: "it substitutes from " + deleted.String() + ", which this change deletes"}
		return nil
	}
	p.Detail.Applier.Build, err = renderer.Render(ctx, w.reducerOf(p.Object))
	if gap, isGap := errors.AsType[snapshot.Gap](err); isGap {
		p.Unbuilt = &gap
		return ctx.Err()
	}
	return err
}

func (w *Walk) optionsOf(kustomization *snapshot.Object) source.Options {
	options := source.Options{Borrowed: map[snapshot.Ref]map[string]string{}, Given: w.Given, Cache: w.BuildCache, Wants: w.wants}
	if w.Fetches[kustomization.Ref()] {
		options.FetchBase = w.upstream().Base
	}
	return options
}

func (w *Walk) reducerOf(applier *snapshot.Object) reduce.Reducer {
	reducer := reduce.Reducer{Applier: applier, Variables: w.variables, Live: w.Finder(applier), NoCluster: w.IsBase}
	reducer.Built = func(manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured) {
		w.compare(manifest, text, object.Object, reducer.Live(manifest.Ref))
		w.note(applier, manifest, object)
	}
	return reducer
}

func (w *Walk) fetcher(fetches bool) desired.Fetcher {
	first := desired.Checkouts(w.TreeCache, w)
	if fetches {
		first = w.upstream()
	}
	return desired.Fetchers{first, desired.FetcherFunc(func(ctx context.Context, ref snapshot.Ref, path string) source.Fetched {
		if live := w.Live.Find(ref); live != nil && !isSameOrigin(live.Details().Source, w.specOf(ref)) {
			return source.Fetched{Missing: ref} // The cluster's artifact is of what the change replaces.
		}
		return w.Elsewhere(ctx, ref, path)
	})}
}

func isSameOrigin(live *snapshot.SourceSpec, next snapshot.SourceSpec) bool {
	return live == nil || live.Address == next.Address && live.Pin == next.Pin
}

// borrowVariables takes the cluster's ConfigMaps that no build has made yet. It returns one that the applier needs, and the change deletes.
func (w *Walk) borrowVariables(p *snapshot.Proposed, borrowed map[snapshot.Ref]map[string]string) (deleted *snapshot.Ref) {
	for _, from := range w.lacks(p) {
		switch data, absent := w.dataOf(from.Ref); {
		case absent && from.Optional:
			borrowed[from.Ref] = map[string]string{}
		case absent && w.Live.Find(from.Ref) != nil:
			return &from.Ref
		default:
			borrowed[from.Ref] = data
		}
	}
	return nil
}

func (w *Walk) setRenderer(object *snapshot.Object) desired.ResourceSet {
	set, providers := w.setOf(object), w.settled().providers(object.Namespace)
	w.assume(func() bool { return set == nil || set.HasSameInputs(providers, w.providers(object.Namespace)) })
	return desired.ResourceSet{Set: set, Providers: providers, DataOf: func(ref snapshot.Ref) map[string]string {
		data, _ := w.dataOf(ref)
		return data
	}}
}

// compare says how a manifest differs from the object that is there, which may be nil.
func (w *Walk) compare(manifest *snapshot.Manifest, text []byte, declared values.Object, live *snapshot.Object) {
	change, content := manifest.Change, values.ContentOf(live)
	change.Fingerprint = sha256.Sum256(fmt.Append(slices.Clip(text), manifest.Labels, manifest.Annotations)) // They have commonMetadata.
	if manifest.GroupKind == decode.Definition {
		change.Defines = kindDefinedBy(declared)
	}
	if live != nil {
		change.Refusals = append(change.Refusals, validation.Update{Manifest: declared, Object: live, Live: content, Exact: w.IsBase}.Refusals()...)
	}
	change.Compared = content != nil
	if content == nil {
		return
	}
	change.Null = slices.DeleteFunc(change.Null, func(field snapshot.Path) bool { return content.At(field) != nil })
	comparer := values.Comparer{Kind: manifest.GroupKind, Exact: w.IsBase}
	change.Differences = comparer.UpgradeInputs(declared, content)
	comparer.HasDefaults = true
	change.Changed = comparer.Changes(manifest.Fields, declared, live, content)
	for i, unset := range change.Unset {
		is := comparer.Compare(unset.Field, declared.At(unset.Field), content.At(unset.Field))
		change.Unset[i].IsApplied = is == snapshot.Same || is == snapshot.Unsure
	}
}

// note keeps what later builds need of a manifest.
func (w *Walk) note(applier *snapshot.Object, manifest *snapshot.Manifest, object *unstructured.Unstructured) {
	if !applier.Detail.Applier.Remote {
		w.declared[manifest.Ref] = manifest.Change
	}
	isDecoded := manifest.IsFlux() || manifest.GroupKind == decode.Definition && w.KeepsAll || manifest.GroupKind == decode.Deployment
	if !isDecoded && !w.KeepsAll {
		return
	}
	applied, _ := object.MarshalJSON() // It was decoded from JSON.
	if w.KeepsAll {
		w.contents[manifest.Change] = applied
	}
	if !isDecoded {
		return
	}
	item, err := w.decoder.DecodeIn(applied, manifest.Namespace)
	switch {
	case err != nil || item.Object.Ref() != manifest.Ref:
	case item.Defines() != nil:
		w.kinds = append(w.kinds, *item.Defines())
	case manifest.IsFlux() || item.Object.Details().Controller != nil:
		w.define(applier, manifest, item.Object, object.Object)
	}
}

func (w *Walk) define(applier *snapshot.Object, manifest *snapshot.Manifest, object *snapshot.Object, content values.Object) {
	manifest.Change.Object, manifest.Change.References = object, referencesOf(object, content)
	if applier.Detail.Applier.Remote {
		return
	}
	if object.GroupKind == resourceset.ProviderKind && w.defined[object.Ref()] == nil {
		w.definedProviders[object.Namespace] = append(w.definedProviders[object.Namespace], object)
	}
	w.defined[object.Ref()], w.manifests[object.Ref()] = object, content
	spec := object.Details().Applier
	if spec == nil || spec.Helm == nil {
		return
	}
	manifest.Change.Object = WithStatusOf(object, w.Live.Find(object.Ref()))
	if len(spec.Inputs) > 0 && spec.Inputs[0].Kind == "GitRepository" {
		if got := w.TreeCache.TreeOf(w, spec.Inputs[0], ""); got.Tree != nil {
			manifest.Change.ChartVersion = got.Tree.ChartIn(spec.Path).Version
		}
	}
}
