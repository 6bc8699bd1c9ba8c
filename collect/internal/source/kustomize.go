package source

import (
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
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// output is what kustomize and the substitution make of a folder. Nothing in a cluster changes it, and builds share it.
type output struct {
	manifests []reduce.Text
	// build has the digests, the gaps and the variables.
	build snapshot.Build
	reads reads
	err   error
}

func (job Job) render(ctx context.Context, spec buildspec.Spec, variables *variables) (out output) {
	out.reads = reads{job.Tree, map[string]bool{}}
	resources, files, err := job.kustomizeBuild(ctx, spec, &out)
	out.manifests = make([]reduce.Text, len(files))
	for i, file := range files {
		out.manifests[i].File = file
	}
	if err == nil && variables != nil {
		err = variables.substitute(ctx, resources, out.manifests, &out.build)
	}
	out.err = err
	if err == nil {
		out.err = job.encode(resources, &out)
	}
	return out
}

// encode gives each manifest its text, and the build the digest that Flux would record. With no cluster, a cheaper digest does.
func (job Job) encode(resources []*resource.Resource, out *output) error {
	sum := digest.Canonical.Digester()
	for i, resource := range resources {
		manifest := &out.manifests[i]
		text, err := resource.MarshalJSON()
		manifest.JSON = text
		if err == nil && job.Live != nil && !job.NoCluster {
			text, err = yaml.JSONToYAML(text)
		}
		if err != nil {
			return redact.InFile(manifest.File, cmp.Or(yamlFaultIn(filepath.Join(job.Tree.Dir, manifest.File)), redact.YAML(err, nil)).Error())
		}
		if i > 0 {
			sum.Hash().Write([]byte("---\n"))
		}
		sum.Hash().Write(text)
	}
	out.build.Digest = sum.Digest().String()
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
func (job Job) kustomizeBuild(ctx context.Context, spec buildspec.Spec, out *output) ([]*resource.Resource, []string, error) {
	path, build := job.Applier.Detail.Applier.Path, &out.build
	root, inside := job.Tree.Dir, filepath.Clean("/"+path)
	dir := filepath.Join(root, inside)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		build.AddGaps(job.Tree.lacksUnder(inside, false)...)
		return nil, nil, redact.InFile("", "the source has no folder "+path)
	}
	disk, err := fluxfs.MakeFsOnDiskSecure(root)
	if err != nil {
		return nil, nil, err
	}
	out.reads.ofGenerator(dir, spec)
	unread := offline{FileSystem: fluxfs.MakeFsInMemory(recorder{disk, out.reads}), stopped: ctx.Err, tree: job.Tree, skipsRemotes: job.Built != nil}
	if job.FetchBase != nil {
		unread.bases = &fetchedBases{root: root, fetch: func(address string) (*Tree, string, error) { return job.FetchBase(ctx, address) }}
		defer unread.bases.remove()
	}
	files := new(unread)
	resources, origins, isPlain := readPlain(files, dir, spec)
	if !isPlain {
		files = &unread
		file, wantsOrigins, refusal := generate(files, dir, spec)
		if refusal != nil {
			return nil, nil, describe(refusal, root, kustomizationIn(dir))
		}
		if resources, origins, err = runKustomize(files, dir, wantsOrigins); err != nil {
			err = files.describe(err, dir, file)
		}
	}
	if files.skipsRemotes {
		build.Inputs = files.read
		build.AddGaps(files.gaps(err != nil)...)
	}
	if kustomizationIn(dir) == dir || err != nil {
		build.AddGaps(job.Tree.lacksUnder(inside, err != nil)...)
	}
	for i, origin := range origins {
		if origin != "" {
			origins[i] = strings.TrimPrefix(filepath.ToSlash(filepath.Join(inside, origin)), "/")
		}
	}
	return resources, origins, err
}

// generate writes, to memory, the kustomization file that Flux makes of a folder and a spec.
func generate(files *offline, dir string, spec buildspec.Spec) (file string, wantsOrigins bool, err error) {
	kustomization, err := kustomizationWith(spec)
	if err != nil {
		return "", false, err
	}
	text, file, _, err := kustomize.NewGenerator(files.tree.Dir, kustomization).GenerateManifest(dir)
	if err == nil {
		text, wantsOrigins, err = withOrigins(text)
	}
	if err != nil {
		return "", false, err
	}
	return file, wantsOrigins, files.WriteFile(file, text)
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
			err = redact.InFile("", "kustomize crashed on it")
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
