// Package adopt finds the place in a source that sets a field, and the edit that gives the field its live value. It proves both by building.
package adopt

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Inputs are one cluster and the sources of its appliers.
type Inputs struct {
	Home *snapshot.Context
	// Tree and Chart return nil for what is not at hand.
	Tree  func(source snapshot.Ref) *source.Tree
	Chart func(release *snapshot.Object) (*chart.Chart, chart.Cluster)
	// Given are values for the variables that come from no ConfigMap in a source.
	Given map[string]string
}

// repository remembers what was read and built, whatever the edits.
type repository struct {
	Inputs
	ctx context.Context
	// listers hold the applier of each object that another applier may be made from, by its inventory id.
	listers  map[string]*snapshot.Object
	texts    map[inTree]string
	filesets map[inTree][]string
	parsed   map[string]*parsedFile
	outputs  map[fingerprint]output
	// rendering guards Chart, the files and outputs while jobs run side by side.
	rendering sync.Mutex
}

type inTree struct {
	tree *source.Tree
	name string
}

type parsedFile struct {
	*yamledit.File
	scalars []*yamledit.Scalar
}

func newRepository(ctx context.Context, inputs Inputs) *repository {
	r := &repository{
		Inputs: inputs, ctx: ctx, listers: map[string]*snapshot.Object{}, texts: map[inTree]string{}, filesets: map[inTree][]string{},
		parsed: map[string]*parsedFile{}, outputs: map[fingerprint]output{},
	}
	for _, applier := range r.appliers() {
		for _, id := range applier.Detail.Applier.Inventory {
			isInput := strings.Contains(id, "fluxcd") || strings.HasSuffix(id, "_ConfigMap") || strings.HasSuffix(id, "_Secret")
			if isInput && !applier.Detail.Applier.Remote {
				r.listers[id] = applier
			}
		}
	}
	return r
}

func (r *repository) appliers() (all []*snapshot.Object) {
	for _, object := range r.Home.Objects {
		if object.Details().Applier != nil {
			all = append(all, object)
		}
	}
	return all
}

// read returns a file as its source has it, which is empty if it cannot be read.
func (r *repository) read(tree *source.Tree, name string) string {
	text, known := r.texts[inTree{tree, name}]
	if !known {
		content, _ := fs.ReadFile(os.DirFS(tree.Dir), name) // The build that needs it fails.
		text = string(content)
		r.texts[inTree{tree, name}] = text
	}
	return text
}

func (r *repository) parse(text string) *parsedFile {
	if r.parsed[text] == nil {
		file := yamledit.Parse(text)
		r.parsed[text] = &parsedFile{file, file.Scalars()}
	}
	return r.parsed[text]
}

func inSource(name string) string { return path.Join(".", path.Clean("/"+name)) }

// kustomizationIn returns the name of a folder's kustomization file, or "".
func (r *repository) kustomizationIn(tree *source.Tree, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if r.read(tree, path.Join(dir, name)) != "" {
			return path.Join(dir, name)
		}
	}
	return ""
}

// filesOf returns the files that a Kustomization's build may read, in order. A build is given no others, so it fails if one is missed.
func (r *repository) filesOf(tree *source.Tree, kustomization *snapshot.Applier) []string {
	spec, _ := buildspec.Of(kustomization.BuildSpec) // The build reports the error.
	dirs := []string{inSource(kustomization.Path)}
	for _, component := range spec.Components {
		dirs = append(dirs, inSource(path.Join(dirs[0], component)))
	}
	key := inTree{tree, strings.Join(dirs, "\n")}
	if _, known := r.filesets[key]; !known {
		seen, files := map[string]bool{}, []string{}
		for _, dir := range dirs {
			files = r.appendFiles(files, tree, dir, seen)
		}
		slices.Sort(files)
		r.filesets[key] = files
	}
	return r.filesets[key]
}

func (r *repository) appendFiles(files []string, tree *source.Tree, name string, seen map[string]bool) []string {
	if seen[name] {
		return files
	}
	seen[name] = true
	info, err := fs.Stat(os.DirFS(tree.Dir), name)
	switch {
	case err != nil:
		return files
	case !info.IsDir():
		return r.appendNamedIn(append(files, name), tree, name, seen)
	case r.kustomizationIn(tree, name) != "":
		return r.appendFiles(files, tree, r.kustomizationIn(tree, name), seen)
	}
	entries, _ := fs.ReadDir(os.DirFS(tree.Dir), name) // Flux takes every manifest below a folder that has no kustomization.
	for _, entry := range entries {
		if entry.IsDir() || isYAML(entry.Name()) {
			files = r.appendFiles(files, tree, path.Join(name, entry.Name()), seen)
		}
	}
	return files
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

func isKustomizationFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// loadingKeys are those under which a kustomization, or a plugin's configuration, names a file or a folder.
var loadingKeys = strings.Fields("resources bases components crds configurations generators transformers validators path paths files env envs " +
	"patchesStrategicMerge targetFilePath")

func (r *repository) appendNamedIn(files []string, tree *source.Tree, name string, seen map[string]bool) []string {
	text := r.read(tree, name)
	if !isKustomizationFile(name) && !strings.Contains(text, "builtin") {
		return files
	}
	for _, scalar := range r.parse(text).scalars {
		if scalar.Outer == nil && !scalar.IsBlock && slices.Contains(loadingKeys, scalar.Key()) {
			named := scalar.Value[strings.IndexByte(scalar.Value, '=')+1:]
			files = r.appendFiles(files, tree, inSource(path.Join(path.Dir(name), named)), seen)
		}
	}
	return files
}
