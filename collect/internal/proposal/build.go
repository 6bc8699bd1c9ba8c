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
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/validation"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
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
			bytes.Equal(cmp.Or(next.Recipe, new(snapshot.Recipe)).Exact, cmp.Or(spec.Recipe, new(snapshot.Recipe)).Exact)
		if p.Object = WithStatusOf(own, w.Live.Find(p.Ref())); isSame {
			p.Detail.Applier.Build = spec.Build
			return nil
		}
	}
}

func (w *Walk) buildOnce(ctx context.Context, p *snapshot.Proposed) error {
	spec := p.Detail.Applier
	job := source.Job{Kustomization: p.Object, Variables: w.variables, Given: w.Given, Live: w.Finder(p.Object), NoCluster: w.IsBase}
	job.Built = func(manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured) {
		w.note(job, manifest, text, object)
	}
	if spec.Source == nil {
		w.render(p, job)
		return ctx.Err()
	}
	got := w.Library.TreeOf(w, *spec.Source, spec.Path)
	if got.Tree == nil && got.Err == nil && w.Download != nil {
		got = w.Download(*spec.Source)
	}
	switch {
	case errors.Is(got.Err, source.ErrCheckout):
		return got.Err
	case errors.Is(got.Err, source.ErrNotCopied):
		p.Unbuilt = got.Err.Error() + "; give " + inputs.NamedSource
	case got.Err != nil:
		spec.Build = &snapshot.Build{Failure: got.Err.Error()}
	case got.Tree == nil && got.Missing.Name == "":
		p.Unbuilt = "it names no source"
	case got.Tree == nil:
		p.Unbuilt = "its source, " + got.Missing.String() + ", is not this checkout; give " + inputs.NamedSource
	case strings.Contains(spec.Path, snapshot.UnknownValue):
		p.Unbuilt = "its path holds a variable that could not be resolved; give " + inputs.Variable
	default:
		job.Tree = got.Tree
		spec.Build = w.kustomize(ctx, p, job)
	}
	return ctx.Err()
}

// kustomize builds a Kustomization. For that one build it takes from the cluster the ConfigMaps that no build has made yet.
func (w *Walk) kustomize(ctx context.Context, p *snapshot.Proposed, job source.Job) *snapshot.Build {
	job.Borrowed = map[snapshot.Ref]map[string]string{}
	for _, from := range w.lacks(p) {
		switch data, absent := w.liveData(from.Ref); {
		case absent && from.Optional:
			job.Borrowed[from.Ref] = map[string]string{}
		case absent && w.Live.Find(from.Ref) != nil:
			return &snapshot.Build{Failure: "it substitutes from " + from.String() + ", which this change deletes"}
		default:
			job.Borrowed[from.Ref] = data
		}
	}
	return source.Build(ctx, job)
}

// render builds a ResourceSet.
func (w *Walk) render(p *snapshot.Proposed, job source.Job) {
	set := w.setOf(p.Object)
	if set == nil {
		p.Unbuilt = "a snapshot does not hold its templates; read " + inputs.LiveValues
		return
	}
	providers := w.settled().providers(p.Namespace)
	objects, templates, fails := set.Objects(providers)
	w.assume(func() bool { return set.HasSameInputs(providers, w.providers(p.Namespace)) })
	spec := p.Detail.Applier
	if fails {
		spec.Build = &snapshot.Build{Failure: templates.Failure}
		return
	}
	for i := range objects {
		objects[i] = resourceset.Complete(objects[i], func(ref snapshot.Ref) map[string]string {
			if w.variables[ref] != nil {
				return w.variables[ref]
			}
			data, _ := w.liveData(ref)
			return data
		})
	}
	spec.Templates, spec.Build = templates, source.BuildRendered(job, objects)
	if templates != nil && templates.Failure != "" {
		spec.Build.Lacks = []string{"its templates were not fully rendered: " + templates.Failure}
	}
}

// compare says how a manifest differs from the object that is there, which may be nil.
func (w *Walk) compare(manifest *snapshot.Manifest, declared values.Object, live *snapshot.Object) {
	change, content := manifest.Change, values.ContentOf(live)
	if live != nil {
		change.Refusals = append(change.Refusals, validation.Update{Manifest: declared, Object: live, Live: content, Exact: w.IsBase}.Refusals()...)
	}
	if change.Compared = content != nil; !change.Compared {
		return
	}
	change.Null = slices.DeleteFunc(change.Null, func(field snapshot.Path) bool { return content.At(field) != nil })
	comparer := values.Comparer{Kind: manifest.GroupKind, Exact: w.IsBase}
	change.Differences = comparer.UpgradeInputs(declared, content)
	comparer.HasDefaults = true
	for i, unset := range change.Unset {
		is := comparer.Compare(unset.Field, declared.At(unset.Field), content.At(unset.Field))
		change.Unset[i].IsApplied = is == snapshot.Same || is == snapshot.Unsure
	}
}

// note says how a manifest differs from what is there, and keeps what later builds need of it.
func (w *Walk) note(job source.Job, manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured) {
	sum := sha256.New()
	sum.Write(text)
	fmt.Fprint(sum, manifest.Labels, manifest.Annotations) // They have commonMetadata.
	change, watched := manifest.Change, values.Watches(manifest.GroupKind)
	change.Fingerprint = [16]byte(sum.Sum(nil))
	if watched {
		w.compare(manifest, object.Object, job.Live(manifest.Ref))
	}
	if !job.Kustomization.Detail.Applier.Remote {
		w.declared[manifest.Ref] = true
	}
	isDecoded := manifest.IsFlux() || manifest.GroupKind == decode.Definition && w.KeepsAll || manifest.GroupKind == decode.Deployment
	if !isDecoded && (!watched || !w.KeepsAll) {
		return
	}
	applied, _ := object.MarshalJSON() // It was decoded from JSON.
	if watched && w.KeepsAll {
		w.contents[change] = applied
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
		w.define(job, manifest, item.Object)
	}
}

func (w *Walk) define(job source.Job, manifest *snapshot.Manifest, object *snapshot.Object) {
	if manifest.Change.Object = object; job.Kustomization.Detail.Applier.Remote {
		return
	}
	if object.GroupKind == resourceset.ProviderKind && w.defined[object.Ref()] == nil {
		w.definedProviders[object.Namespace] = append(w.definedProviders[object.Namespace], object)
	}
	w.defined[object.Ref()] = object
	spec := object.Details().Applier
	if spec == nil || spec.Helm == nil {
		return
	}
	manifest.Change.Object = WithStatusOf(object, w.Live.Find(object.Ref()))
	if len(spec.Inputs) > 0 && spec.Inputs[0].Kind == "GitRepository" {
		if got := w.Library.TreeOf(w, spec.Inputs[0], ""); got.Tree != nil {
			manifest.Change.ChartVersion = got.Tree.ChartVersion(spec.Path)
		}
	}
}
