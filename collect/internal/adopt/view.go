package adopt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// file names a file by its content too, so that an edit reaches it in every copy of a checkout, and reaches no other source's.
type file struct{ name, original string }

// edits hold the new text of some files.
type edits map[file]string

func (e edits) with(f file, text string) edits {
	changed := edits{}
	maps.Copy(changed, e)
	changed[f] = text
	return changed
}

// built is one object that an applier declares, and the file that it came from if that is known.
type built struct {
	content map[string]any
	file    string
}

// output is all that an applier declares. It is nil if that cannot be built.
type output map[snapshot.Ref]built

// find allows for a namespace that the API server adds or drops.
func (o output) find(ref snapshot.Ref) (snapshot.Ref, built) {
	if object, found := o[ref]; found {
		return ref, object
	}
	for other, object := range o {
		if other.GroupKind == ref.GroupKind && other.Name == ref.Name && (ref.Namespace == "" || other.Namespace == "") {
			return other, object
		}
	}
	return ref, built{}
}

func (o output) add(content map[string]any, file, namespace string) {
	object := unstructured.Unstructured{Object: content}
	kind := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind()).GroupKind
	o[snapshot.Ref{GroupKind: kind, Namespace: cmp.Or(object.GetNamespace(), namespace), Name: object.GetName()}] = built{content, file}
}

// fingerprint is equal for builds of equal inputs.
type fingerprint [sha256.Size]byte

// job is a build that has not run yet. run is nil if something that it needs is not at hand.
type job struct {
	inputs fingerprint
	run    func() output
}

func newJob(run func() output, inputs ...any) job {
	return job{sha256.Sum256(jsonOf(inputs)), run}
}

// view is the cluster that the sources would give after some edits: each applier as its parent defines it.
type view struct {
	*repository
	edits edits
	// defaults stand in for some defaults of each release's chart.
	defaults map[snapshot.Ref]map[string]any
	// skipsPlainParents takes the live spec of a Kustomization that has no patches, images or variables, which spares its parent's build.
	skipsPlainParents bool

	jobs map[snapshot.Ref]job
	// consulted are the objects that appliers were made from so far.
	consulted map[snapshot.Ref]bool
}

func (r *repository) view(e edits) *view {
	return &view{repository: r, edits: e, jobs: map[snapshot.Ref]job{}, consulted: map[snapshot.Ref]bool{}}
}

func (v *view) fileOf(tree *source.Tree, name string) file { return file{name, v.read(tree, name)} }

func (v *view) text(f file) string {
	if edited, found := v.edits[f]; found {
		return edited
	}
	return f.original
}

func (v *view) run(j job) output {
	if _, known := v.outputs[j.inputs]; !known && j.run != nil && v.ctx.Err() == nil {
		v.outputs[j.inputs] = j.run()
	}
	return v.outputs[j.inputs]
}

// runAll runs the jobs of the questions' appliers side by side.
func (v *view) runAll(questions []question) {
	pending := map[fingerprint]job{}
	for _, q := range questions {
		j := v.jobOf(q.applier)
		if _, known := v.outputs[j.inputs]; !known && j.run != nil {
			pending[j.inputs] = j
		}
	}
	parallel.Each(context.Background(), slices.Collect(maps.Values(pending)), func(_ int, j job) {
		objects := j.run()
		v.rendering.Lock()
		defer v.rendering.Unlock()
		v.outputs[j.inputs] = objects
	})
}

// objectOf returns an object as an applier declares it, or nil.
func (v *view) objectOf(applier *snapshot.Object, ref snapshot.Ref) map[string]any {
	_, object := v.run(v.jobOf(applier)).find(ref)
	return object.content
}

// input returns an object that an applier is made from, or nil. It may be new, and then comes from that applier's own parent.
func (v *view) input(ref snapshot.Ref, of *snapshot.Object) map[string]any {
	lister := cmp.Or(v.listers[ref.InventoryID()], v.parentOf(of))
	if lister == nil {
		return nil
	}
	v.consulted[ref] = true
	return v.objectOf(lister, ref)
}

func (r *repository) parentOf(applier *snapshot.Object) *snapshot.Object {
	if parent := r.listers[applier.Ref().InventoryID()]; parent != applier {
		return parent
	}
	return nil
}

func (v *view) jobOf(applier *snapshot.Object) job {
	if known, found := v.jobs[applier.Ref()]; found {
		return known
	}
	v.jobs[applier.Ref()] = job{} // An applier that is made from itself finds nothing there.
	var made job
	switch applier.GroupKind {
	case snapshot.Kustomization.GroupKind:
		made = v.kustomizationJob(applier)
	case snapshot.HelmRelease.GroupKind:
		made = v.releaseJob(applier)
	case snapshot.ResourceSet.GroupKind:
		made = v.setJob(applier)
	}
	v.jobs[applier.Ref()] = made
	return made
}

func jsonOf(content any) []byte {
	text, _ := utiljson.Marshal(content) // It was decoded from JSON.
	return text
}

func decodeApplier(content map[string]any, namespace string) *snapshot.Object {
	item, err := decode.NewDecoder(new(snapshot.Pool)).DecodeIn(jsonOf(content), namespace)
	if err != nil || item.Object.Details().Applier == nil || item.Object.Detail.Applier.Source == nil {
		return nil
	}
	return item.Object
}

// kustomization returns the applier as its parent defines it, or else as it is, and its source's files. Either may be nil.
func (v *view) kustomization(live *snapshot.Object) (*snapshot.Object, *source.Tree) {
	defined := live
	if !v.skipsPlainParents || live.Detail.Applier.BuildSpec != nil {
		if content := v.input(live.Ref(), live); content != nil {
			defined = decodeApplier(content, live.Namespace)
		}
	}
	if defined == nil || defined.Detail.Applier.Source == nil {
		return nil, nil
	}
	return defined, v.Tree(*defined.Detail.Applier.Source)
}

func (v *view) kustomizationJob(live *snapshot.Object) job {
	defined, tree := v.kustomization(live)
	if tree == nil {
		return job{}
	}
	variables := map[snapshot.Ref]map[string]string{}
	for _, from := range buildspec.SubstitutesFrom(defined) {
		if content := v.input(from.Ref, live); content != nil {
			variables[from.Ref] = buildspec.VariablesIn(content, from.IsSecret())
		}
	}
	reducer := reduce.Reducer{Applier: defined, Variables: variables}
	return v.kustomizeJob(source.Job{Reducer: reducer, Options: source.Options{Given: v.Given}, Tree: tree})
}

func (v *view) kustomizeJob(build source.Job) job {
	spec, edited := build.Applier.Detail.Applier, map[string][]byte{}
	names := v.filesOf(build.Tree, spec)
	for f, text := range v.edits {
		if _, found := slices.BinarySearch(names, f.name); found && v.fileOf(build.Tree, f.name) == f {
			edited[f.name] = []byte(text)
		}
	}
	run := func() output {
		files := maps.Clone(edited)
		v.rendering.Lock()
		for _, name := range names {
			if files[name] == nil {
				files[name] = []byte(v.read(build.Tree, name))
			}
		}
		v.rendering.Unlock()
		texts, err := source.RenderFiles(v.ctx, build, files)
		if err != nil {
			return nil
		}
		return outputOf(texts)
	}
	return newJob(run, build.Tree.Dir, spec.Path, fmt.Sprintf("%s %v", cmp.Or(spec.BuildSpec, new(snapshot.BuildSpec)), build.Variables), edited)
}

func outputOf(texts []reduce.Text) output {
	objects := output{}
	for _, text := range texts {
		var content map[string]any
		if utiljson.Unmarshal(text.JSON, &content) != nil {
			return nil
		}
		objects.add(content, text.File, "")
	}
	return objects
}

// release returns a HelmRelease as its parent defines it, with its values. It is nil if either is not at hand.
func (v *view) release(live *snapshot.Object) (*helmv2.HelmRelease, chart.Values) {
	release, content := new(helmv2.HelmRelease), v.input(live.Ref(), live)
	if content == nil || utiljson.Unmarshal(jsonOf(content), release) != nil {
		return nil, chart.Values{}
	}
	release.Namespace = live.Namespace
	given, err := chart.ValuesOf(release, func(kind, name string) (map[string]string, chart.Presence) {
		ref := snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: kind}, Namespace: live.Namespace, Name: name}
		if content := v.input(ref, live); content != nil {
			return buildspec.VariablesIn(content, ref.IsSecret()), chart.Present
		}
		return nil, chart.NotAtHand
	})
	if err != nil {
		return nil, chart.Values{}
	}
	return release, given
}

func (v *view) releaseJob(live *snapshot.Object) job {
	release, given := v.release(live)
	if release == nil {
		return job{}
	}
	given.Map = loader.MergeMaps(v.defaults[live.Ref()], given.Map)
	return newJob(func() output {
		v.rendering.Lock()
		loaded, cluster := v.Chart(live)
		v.rendering.Unlock()
		if loaded == nil {
			return nil
		}
		request := chart.Request{Release: release, Values: given, Cluster: cluster, Revision: live.Detail.Applier.Helm.Version, SkipCRDs: true}
		rendering, err := loaded.Render(v.ctx, request)
		if err != nil {
			return nil
		}
		objects := output{}
		for _, object := range rendering.Objects {
			objects.add(object.Content, "", rendering.Namespace)
		}
		return objects
	}, jsonOf(release), given.Map)
}

func (v *view) setJob(live *snapshot.Object) job {
	content := v.input(live.Ref(), live)
	if content == nil {
		return job{}
	}
	set := resourceset.Set{Object: live, Spec: jsonOf(values.At(content, snapshot.PathOf("spec")))}
	return newJob(func() output {
		var texts []reduce.Text
		objects, _, _ := set.Objects(resourceset.Providers(v.Home)) // An object that it cannot render is missing from them.
		for _, object := range objects {
			texts = append(texts, reduce.Text{JSON: object})
		}
		return outputOf(texts)
	}, live.Ref(), string(set.Spec))
}
