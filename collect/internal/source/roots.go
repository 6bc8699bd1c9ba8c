package source

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rootManifest is what tells that a manifest bootstraps a cluster.
type rootManifest struct {
	Kind string
	Spec struct {
		Path      string
		SourceRef struct{ Name string } `yaml:"sourceRef"`
		Sync      struct{ Path string }
		// Values are those of the chart that installs a FluxInstance.
		Values struct {
			Instance struct{ Sync struct{ Path string } }
		}
	}
}

// root returns the folder that a manifest in that file bootstraps a cluster with, or "".
func (m rootManifest) root(file string) string {
	if synced := cmp.Or(m.Spec.Sync.Path, m.Spec.Values.Instance.Sync.Path); synced != "" && (m.Kind == "FluxInstance" || m.Kind == "HelmRelease") {
		return local(synced)
	}
	// Many a Kustomization applies the top of another repository.
	if folder := local(m.Spec.Path); m.Kind == "Kustomization" && m.Spec.SourceRef.Name != "" &&
		(strings.HasPrefix(file, folder+"/") || folder == "." && m.Spec.SourceRef.Name == "flux-system" && path.Base(file) == "gotk-sync.yaml") {
		return folder
	}
	return ""
}

// RootsIn finds the folders of a checkout that clusters are bootstrapped with. If no manifest names one, it takes the folders in clusters.
func RootsIn(dir string) (roots []string, err error) {
	var found listing
	if err := found.add(dir, ".", workTreeAround(dir)); err != nil {
		return nil, err
	}
	var usual []string
	for _, name := range found.files {
		if ext := path.Ext(name); ext != ".yaml" && ext != ".yml" {
			continue
		}
		roots = append(roots, rootsNamedIn(dir, name)...)
		if steps := strings.Split(name, "/"); len(steps) > 2 && steps[0] == "clusters" {
			usual = append(usual, path.Join(steps[:2]...))
		}
	}
	tree := &Tree{Dir: dir}
	roots = slices.DeleteFunc(roots, func(root string) bool { return !tree.Has(root + "/.") })
	if len(roots) == 0 {
		roots = usual
	}
	slices.Sort(roots)
	all := slices.Clone(roots)
	return slices.DeleteFunc(slices.Compact(roots), func(root string) bool {
		return slices.ContainsFunc(all, func(outer string) bool { return strings.HasPrefix(root, outer+"/") })
	}), nil
}

func rootsNamedIn(dir, file string) (roots []string) {
	const largest = 1 << 20 // Larger files hold CRDs and controllers.
	name := filepath.Join(dir, file)
	if info, err := os.Stat(name); err != nil || info.Size() > largest {
		return nil
	}
	text, _ := os.ReadFile(name) // The build reports what cannot be read.
	if !bytes.Contains(text, []byte("kustomize.toolkit.fluxcd.io/v")) && !bytes.Contains(text, []byte("sync:")) {
		return nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var manifest rootManifest
		if err := decoder.Decode(&manifest); err != nil && !errors.As(err, new(*yaml.TypeError)) {
			return roots
		}
		if root := manifest.root(file); root != "" {
			roots = append(roots, root)
		}
	}
}
