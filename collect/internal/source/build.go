// Package source builds a Kustomization's manifests as kustomize-controller would, and keeps only their shape.
package source

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Job is one Kustomization to build.
type Job struct {
	Kustomization *snapshot.Object
	Tree          *Tree
	// Live returns the live object that a manifest describes, or nil.
	Live func(snapshot.Ref) *snapshot.Object
	// Variables holds the ConfigMaps and Secrets that Kustomizations substitute from. A build fills in those that it makes, a
	// Secret with its keys only.
	Variables map[snapshot.Ref]map[string]string
	// Borrowed stand in for those that no build has made.
	Borrowed map[snapshot.Ref]map[string]string
	// Given are values for the variables that come from none of those.
	Given map[string]string
	// Built, if set, receives each manifest with its text and its normalised object. The build is then for a preview, and goes on
	// without remote bases.
	Built func(manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured)
	// FetchBase, if set, gets the remote bases of a preview. It returns a tree for the build to keep, and the base's path in it.
	FetchBase func(ctx context.Context, address string) (*Tree, string, error)
	// NoCluster is set if nothing shows which ConfigMaps and Secrets exist. A variable then keeps its default beside an optional one.
	NoCluster bool
	// AllValues keeps every changed value that cannot be secret.
	AllValues bool
	// Wants, if set, picks by their text the manifests that the build holds.
	Wants func(text []byte) bool
	// Cache may be nil.
	Cache *BuildCache
}

// rendered is one manifest as Flux would send it.
type rendered struct {
	text   []byte
	file   string
	unset  []snapshot.Unset
	unsure bool
}

// Build returns what the source declares, or why that cannot be told.
func Build(ctx context.Context, job Job) *snapshot.Build {
	// kustomize cannot be stopped, so it is left behind if the context ends.
	render, done := job.Cache.rendererOf(ctx, job), make(chan output, 1)
	go func() { done <- render() }()
	var out output
	select {
	case <-ctx.Done():
		out.err = ctx.Err()
	case out = <-done:
	}
	build, err := out.build, out.err
	build.Revision, build.Uncommitted = job.Tree.Revision, job.Tree.Uncommitted
	build.Gaps, build.Lacks = slices.Clip(build.Gaps), slices.Clip(build.Lacks) // The output is shared.
	for i := 0; i < len(out.manifests) && err == nil; i++ {
		if job.Wants == nil || job.Wants(out.manifests[i].text) {
			err = cmp.Or(ctx.Err(), job.add(&build, out.manifests[i]))
		}
	}
	if err != nil {
		return &snapshot.Build{Revision: build.Revision, Failure: redact.Error(err), Lacks: build.Lacks, Gaps: build.Gaps, Inputs: build.Inputs,
			Unresolved: build.Unresolved, Unset: build.Unset}
	}
	slices.SortFunc(build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
	return &build
}

// BuildRendered returns what a ResourceSet declares, from the objects that its templates gave.
func BuildRendered(job Job, objects [][]byte) *snapshot.Build {
	texts := make([]Text, len(objects))
	for i := range objects {
		texts[i].JSON = objects[i]
	}
	return BuildTexts(job, texts)
}

// BuildTexts returns what any applier declares with these objects.
func BuildTexts(job Job, texts []Text) *snapshot.Build {
	build := &snapshot.Build{Inexact: true}
	for _, text := range texts {
		if err := job.add(build, rendered{text: text.JSON, file: text.File, unsure: text.Unsure}); err != nil {
			return &snapshot.Build{Failure: redact.Error(err)}
		}
	}
	slices.SortFunc(build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
	return build
}

func (job Job) add(build *snapshot.Build, r rendered) error {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(r.text) != nil || object.GetName() == "" {
		return failure(r.file, "a manifest lacks its apiVersion, kind or name")
	}
	build.Inexact = build.Inexact || object.Object["sops"] != nil || bytes.Contains(r.text, []byte(snapshot.UnknownValue)) ||
		bytes.Contains(r.text, []byte(`"sops_mac"`))
	manifest, named, err := job.manifestOf(object)
	if err != nil {
		return failure(r.file, manifest.String()+" has a value of the wrong type")
	}
	manifest.File = r.file
	if !named {
		build.Unnamed++
		return nil
	}
	if job.Built != nil {
		manifest.Change.Unset, manifest.Change.IsUnsure = slices.Clone(r.unset), r.unsure
		job.Built(&manifest, r.text, object)
	}
	build.Manifests = append(build.Manifests, manifest)
	return nil
}
