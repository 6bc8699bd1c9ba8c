package source

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
)

// plainReader reads kustomizations that only list resources, as a cluster's root folder does. kustomize compares each resource with
// every other, so its time grows with their square; see BenchmarkDeletingKustomizations.
type plainReader struct {
	files     filesys.FileSystem
	top       string
	resources []*resource.Resource
	origins   []string
	seen      map[string]bool
}

// readPlain returns what kustomize would, or false if that takes any work of kustomize's, or ends in an error.
func readPlain(files *offline, dir string, spec buildspec.Spec) (_ []*resource.Resource, origins []string, isPlain bool) {
	spec.PostBuild = nil
	if !reflect.ValueOf(spec).IsZero() || files.bases != nil { // Flux's search must come before a base is put in the tree.
		return nil, nil, false
	}
	kustomizeState.RLock()
	defer kustomizeState.RUnlock()
	defer func() { _ = recover() }() // kustomize's parser crashes on some YAML.
	r := &plainReader{files: files, top: dir, seen: map[string]bool{}}
	if kustomizationIn(dir) == dir {
		isPlain = r.search(dir)
	} else {
		isPlain = r.readFolder(dir, nil)
	}
	return r.resources, r.origins, isPlain
}

// search reads what Flux lists for a folder with no kustomization file: each YAML file below it, but for the folders that have one.
func (r *plainReader) search(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		switch name := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir():
			return slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) && !r.readFile(name)
		case kustomizationIn(name) == name:
			return !r.search(name)
		default:
			return !r.readFolder(name, []string{r.top})
		}
	})
}

func (r *plainReader) readFolder(dir string, above []string) bool {
	names := slices.DeleteFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return !r.files.Exists(filepath.Join(dir, name)) })
	if len(names) != 1 || slices.ContainsFunc(above, func(other string) bool { return strings.HasPrefix(other+"/", dir+"/") }) {
		return false
	}
	var file types.Kustomization
	text, err := r.files.ReadFile(filepath.Join(dir, names[0]))
	if err != nil || file.Unmarshal(text) != nil {
		return false
	}
	file.FixKustomization()
	plain := types.Kustomization{Resources: file.Resources}
	plain.FixKustomization()
	return len(file.Resources) > 0 && reflect.DeepEqual(file, plain) && !slices.ContainsFunc(file.Resources, func(entry string) bool {
		name := filepath.Join(dir, entry)
		if r.files.IsDir(name) {
			return filepath.IsAbs(entry) || !r.readFolder(name, append(slices.Clip(above), dir))
		}
		return filepath.IsAbs(entry) || !r.readFile(name)
	})
}

func (r *plainReader) readFile(name string) bool {
	text, err := r.files.ReadFile(name)
	if err != nil || bytes.Contains(text, []byte("config.kubernetes.io/")) || bytes.Contains(text, []byte("config.k8s.io/")) {
		return false // Those annotations direct kustomize.
	}
	resources, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
	origin, _ := filepath.Rel(r.top, name) // Both are absolute.
	for _, resource := range resources {
		id := resource.CurId()
		key := id.Gvk.String() + " " + id.EffectiveNamespace() + " " + id.Name
		if r.seen[key] || resource.SetAnnotations(resource.GetAnnotations()) != nil {
			return false
		}
		r.seen[key], r.resources, r.origins = true, append(r.resources, resource), append(r.origins, origin)
	}
	return err == nil
}
