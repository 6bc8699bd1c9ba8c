package adopt

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// definition is a Flux Kustomization as a file of the repository has it.
type definition struct {
	*snapshot.Object
	file string
}

// otherClusters returns what other clusters may build from a checkout: each Flux Kustomization in it, and each overlay, that is not
// this cluster's alone. It errs on the safe side, so an overlay that nothing uses counts too.
func (r *repository) otherClusters(tree *source.Tree) (others []*snapshot.Object) {
	own := map[string]bool{}
	for _, applier := range r.appliers() {
		if applier.Detail.Applier.Source != nil && r.treeOf(applier) != nil {
			for _, name := range r.filesOf(r.treeOf(applier), applier.Detail.Applier) {
				own[name] = own[name] || r.read(r.treeOf(applier), name) == r.read(tree, name)
			}
		}
	}
	overlays, definitions := r.scan(tree)
	for _, name := range overlays {
		if !own[name] {
			others = append(others, &snapshot.Object{
				Type:   &snapshot.Type{GroupKind: snapshot.Kustomization.GroupKind},
				Detail: &snapshot.Detail{Applier: &snapshot.Applier{Path: path.Dir(name)}},
			})
		}
	}
	isShared := func(d definition) bool {
		return !own[d.file] && !r.isOnlyDefinitionOfOwn(d, definitions) ||
			slices.ContainsFunc(others, func(other *snapshot.Object) bool {
				return slices.Contains(r.filesOf(tree, other.Detail.Applier), d.file)
			})
	}
	// One that is shared may define more.
	for pending := slices.Clone(definitions); ; {
		i := slices.IndexFunc(pending, isShared)
		if i < 0 {
			return others
		}
		others, pending = append(others, pending[i].Object), slices.Delete(pending, i, i+1)
	}
}

// isOnlyDefinitionOfOwn reports whether one of this cluster's Kustomizations, which Flux itself may not apply, can have come from nowhere else.
func (r *repository) isOnlyDefinitionOfOwn(d definition, all []definition) bool {
	isLike := func(other *snapshot.Object) bool {
		return other != nil && other.Ref() == d.Ref() && inSource(other.Detail.Applier.Path) == inSource(d.Detail.Applier.Path)
	}
	return isLike(r.Home.Find(d.Ref())) && !slices.ContainsFunc(all, func(other definition) bool { return other != d && isLike(other.Object) })
}

// scan returns a checkout's kustomization files, less its components, and its Flux Kustomizations.
func (r *repository) scan(tree *source.Tree) (overlays []string, definitions []definition) {
	_ = fs.WalkDir(os.DirFS(tree.Dir), ".", func(name string, _ fs.DirEntry, _ error) error { // It is our own copy, and all of it can be read.
		if !isYAML(name) && !isKustomizationFile(name) {
			return nil
		}
		text := r.read(tree, name)
		if isKustomizationFile(name) && !strings.Contains(text, "kind: Component") {
			overlays = append(overlays, name)
		}
		if strings.Contains(text, snapshot.Kustomization.Group+"/v") {
			definitions = append(definitions, r.definitionsIn(name, text)...)
		}
		return nil
	})
	return overlays, definitions
}

func (r *repository) definitionsIn(name, text string) (all []definition) {
	for _, document := range r.parse(text).Documents {
		var content map[string]any
		if snapshot.TypeOf(document.APIVersion, document.Kind).GroupKind != snapshot.Kustomization.GroupKind ||
			document.Root.Decode(&content) != nil {
			continue
		}
		// One that names no source is a patch on another.
		if applier := decodeApplier(content, "flux-system"); applier != nil && applier.Detail.Applier.Source.Name != "" {
			all = append(all, definition{applier, name})
		}
	}
	return all
}

// sharedWith returns the folder of another cluster that the edits change, or may change because it cannot be built. It may be "".
func (v *view) sharedWith(others []*snapshot.Object, tree *source.Tree, before *view) string {
	for _, other := range others {
		build, dir := source.Job{Reducer: reduce.Reducer{Applier: other}, Tree: tree}, inSource(other.Detail.Applier.Path)
		then, now := before.kustomizeJob(build), v.kustomizeJob(build)
		switch {
		case then.inputs == now.inputs:
		case v.run(then) == nil && dir == "." && v.kustomizationIn(tree, dir) == "": // It applies the whole of another repository.
		case v.run(then) == nil || v.run(now) == nil || len(differences(v.run(then), v.run(now))) > 0:
			return dir
		}
	}
	return ""
}
