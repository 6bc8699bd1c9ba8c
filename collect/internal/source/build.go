// Package source builds a Kustomization's manifests as kustomize-controller would, and keeps only their shape.
package source

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/kustomize"
	fluxfs "github.com/fluxcd/pkg/kustomize/filesys"
	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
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
	build := &snapshot.Build{Revision: job.Tree.Revision, Uncommitted: job.Tree.Uncommitted}
	if err := job.build(ctx, build); err != nil {
		return &snapshot.Build{Revision: build.Revision, Failure: redact.Error(err), Lacks: build.Lacks, Gaps: build.Gaps, Inputs: build.Inputs,
			Unresolved: build.Unresolved, Unset: build.Unset}
	}
	slices.SortFunc(build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
	return build
}

func (job Job) build(ctx context.Context, build *snapshot.Build) error {
	spec, err := buildspec.Of(job.Kustomization.Detail.Applier.BuildSpec)
	if err != nil {
		return err
	}
	// kustomize cannot be stopped, so it works on copies, and is left behind if the context ends.
	var manifests []rendered
	own, variables, done := *build, job.variables(spec.PostBuild), make(chan error, 1)
	go func() {
		var err error
		manifests, err = job.render(ctx, spec, variables, &own)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
		*build = own
	}
	for i := 0; i < len(manifests) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), job.add(build, manifests[i]))
	}
	return err
}

func (job Job) render(ctx context.Context, spec buildspec.Spec, variables *variables, build *snapshot.Build) ([]rendered, error) {
	resources, files, err := job.kustomizeBuild(ctx, job.Kustomization.Detail.Applier.Path, spec, build)
	if err != nil {
		return nil, err
	}
	manifests := make([]rendered, len(files))
	for i, file := range files {
		manifests[i].file = file
	}
	if variables != nil {
		if err := variables.substitute(ctx, resources, manifests, build); err != nil {
			return nil, err
		}
	}
	sum := digest.Canonical.Digester()
	for i, resource := range resources {
		asJSON, err := resource.MarshalJSON()
		var text []byte
		if err == nil && job.Live != nil { // With no cluster to compare with, no one reads the digest.
			text, err = yaml.JSONToYAML(asJSON)
		}
		if err != nil {
			return nil, failure(files[i], cmp.Or(yamlFaultIn(filepath.Join(job.Tree.Dir, files[i])), redact.YAML(err, nil)).Error())
		}
		if i > 0 {
			text = append([]byte("---\n"), text...)
		}
		sum.Hash().Write(text)
		manifests[i].text = asJSON
	}
	build.Digest = sum.Digest().String()
	return manifests, nil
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
	if manifest.File = r.file; !named {
		build.Unnamed++
		return nil
	}
	if job.Built != nil {
		manifest.Change.Unset, manifest.Change.IsUnsure = r.unset, r.unsure
		job.Built(&manifest, r.text, object)
	}
	build.Manifests = append(build.Manifests, manifest)
	return nil
}

func kustomizationWith(spec buildspec.Spec) (kustomization unstructured.Unstructured, err error) {
	text, err := json.Marshal(struct {
		Spec buildspec.Spec `json:"spec"`
	}{spec})
	if err == nil {
		err = json.Unmarshal(text, &kustomization.Object)
	}
	return kustomization, err
}

// kustomizeBuild returns the resources and, for each, the file that it came from if that is known.
func (job Job) kustomizeBuild(ctx context.Context, path string, spec buildspec.Spec, build *snapshot.Build) ([]*resource.Resource, []string, error) {
	root, inside := job.Tree.Dir, filepath.Clean("/"+path)
	dir := filepath.Join(root, inside)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		build.AddGaps(job.Tree.lacksUnder(inside, false)...)
		return nil, nil, failure("", "the source has no folder "+path)
	}
	kustomization, err := kustomizationWith(spec)
	if err != nil {
		return nil, nil, err
	}
	text, file, _, err := kustomize.NewGenerator(root, kustomization).GenerateManifest(dir)
	if err != nil {
		return nil, nil, describe(err, root, kustomizationIn(dir))
	}
	text, wantsOrigins, err := withOrigins(text)
	if err != nil {
		return nil, nil, describe(err, root, kustomizationIn(dir))
	}
	disk, err := fluxfs.MakeFsOnDiskSecure(root)
	if err != nil {
		return nil, nil, err
	}
	files := &offline{FileSystem: fluxfs.MakeFsInMemory(disk), stopped: ctx.Err, tree: job.Tree, skipsRemotes: job.Built != nil}
	if job.FetchBase != nil {
		files.bases = &fetchedBases{root: root, fetch: func(address string) (*Tree, string, error) { return job.FetchBase(ctx, address) }}
		defer files.bases.remove()
	}
	if err := files.WriteFile(file, text); err != nil {
		return nil, nil, err
	}
	resources, origins, isPlain := readPlain(files, dir)
	if !isPlain || wantsOrigins {
		resources, origins, err = runKustomize(files, dir, wantsOrigins)
	}
	if files.skipsRemotes {
		build.Inputs = files.read
		build.AddGaps(files.gaps(err != nil)...)
	}
	if kustomizationIn(dir) == dir || err != nil {
		build.AddGaps(job.Tree.lacksUnder(inside, err != nil)...)
	}
	if err != nil {
		return nil, nil, files.describe(err, dir, file)
	}
	for i, origin := range origins {
		if origin != "" {
			origins[i] = strings.TrimPrefix(filepath.ToSlash(filepath.Join(inside, origin)), "/")
		}
	}
	return resources, origins, nil
}

// runKustomize also returns each resource's file, from that folder.
func runKustomize(files *offline, dir string, keepsOrigins bool) ([]*resource.Resource, []string, error) {
	resources, err := buildWithFluxOptions(files, dir)
	if err != nil {
		return nil, nil, err
	}
	origins := make([]string, resources.Size())
	for i, resource := range resources.Resources() {
		if origin, _ := resource.GetOrigin(); origin != nil {
			origins[i] = cmp.Or(origin.Path, origin.ConfiguredIn)
		}
	}
	if !keepsOrigins {
		err = resources.RemoveOriginAnnotations()
	}
	return resources.Resources(), origins, err
}

// kustomizeState guards kustomize's global schema, which a build may change.
var kustomizeState sync.RWMutex

// buildWithFluxOptions runs kustomize. Flux's own Build parses Kubernetes' whole schema anew each time, which takes
// most of a build, so it is used only when a kustomization brings a schema of its own that must not outlast it.
func buildWithFluxOptions(files *offline, dir string) (resources resmap.ResMap, err error) {
	kustomizeState.Lock()
	defer kustomizeState.Unlock()
	defer func() {
		if recover() != nil {
			err = failure("", "kustomize crashed on it")
		}
		if files.ownSchema {
			resources, err = kustomize.Build(files, dir)
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(files, dir)
}

// withOrigins makes kustomize note each resource's file, and reports whether the kustomization already asked for that.
func withOrigins(text []byte) (_ []byte, asked bool, err error) {
	var file types.Kustomization
	if err := yaml.Unmarshal(text, &file); err != nil || slices.Contains(file.BuildMetadata, types.OriginAnnotations) {
		return text, true, err
	}
	file.BuildMetadata = append(file.BuildMetadata, types.OriginAnnotations)
	text, err = yaml.Marshal(file)
	return text, false, err
}
