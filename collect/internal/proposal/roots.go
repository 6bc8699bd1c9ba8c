package proposal

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// rootSource stands for the source of a root that the repository does not define.
var rootSource = snapshot.Ref{GroupKind: snapshot.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}, Name: "the checkout"}

// RootsIn returns the Kustomizations of a cluster that no other one applies. The one that bootstrapped it comes first.
func RootsIn(cluster *snapshot.Context) (roots []*snapshot.Object) {
	for _, object := range cluster.Objects {
		if object.GroupKind != snapshot.Kustomization.GroupKind || object.Details().Applier == nil {
			continue
		}
		parent, named := snapshot.Kustomization.NamedBy(object.Labels)
		set, _ := snapshot.ResourceSet.NamedBy(object.Labels)
		switch {
		case parent == object.Ref():
			roots = slices.Insert(roots, 0, object)
		case (!named || cluster.Find(parent) == nil) && cluster.Find(set) == nil:
			roots = append(roots, object)
		}
	}
	return roots
}

// RootAt returns the Kustomization that applies a folder of the checkout: the one that the folder defines for itself, or a stand-in.
func RootAt(ctx context.Context, options Options, folder string) (*snapshot.Object, error) {
	root := &snapshot.Object{
		Type: &snapshot.Type{GroupKind: snapshot.Kustomization.GroupKind, Version: "v1"}, Namespace: "flux-system", Name: "flux-system",
		Detail: &snapshot.Detail{Applier: &snapshot.Applier{Path: folder, Prune: true, Decrypts: true, Source: &rootSource}},
	}
	isFolder := func(other string) bool { return path.Clean("/"+other) == path.Clean("/"+folder) }
	w := newWalk(options, nil)
	w.wants = func(text []byte) bool {
		var manifest struct {
			Metadata struct{ Name string }
			Spec     struct{ Path string }
		}
		err := json.Unmarshal(text, &manifest, json.MatchCaseInsensitiveNames(true))
		return err != nil || manifest.Metadata.Name == root.Name || isFolder(manifest.Spec.Path)
	}
	probe := &snapshot.Proposed{Object: WithStatusOf(root, nil)}
	if err := w.buildOnce(ctx, probe); err != nil {
		return nil, err
	}
	for _, child := range childrenOf(probe) {
		if isFolder(child.Detail.Applier.Path) && child.Detail.Applier.Source != nil {
			return child, nil
		}
	}
	if w.defined[root.Ref()] != nil {
		root.Name = "root"
	}
	return root, nil
}

// AsCluster returns the cluster that applying the walk's builds would give, and the clusters of its remote appliers.
func (w *Walk) AsCluster(name string) []*snapshot.Context {
	newContext := func(name string) *snapshot.Context {
		return &snapshot.Context{Name: name, Origin: snapshot.Live, Whole: true, Unrelated: true, Kinds: w.kinds}
	}
	contexts, objects := []*snapshot.Context{newContext(name)}, map[snapshot.Ref]*snapshot.Object{}
	for _, p := range w.Appliers {
		spec, into := p.Detail.Applier, objects
		if spec.Build == nil || spec.Build.Failure != "" {
			continue
		}
		if spec.Remote {
			into = map[snapshot.Ref]*snapshot.Object{}
		}
		spec.Inventory = []string{}
		writer := &snapshot.Writer{Manager: snapshot.ApplierKindOf(p.GroupKind).Manager, Operation: snapshot.Apply}
		for _, manifest := range spec.Build.Manifests {
			spec.Inventory, into[manifest.Ref] = append(spec.Inventory, manifest.InventoryID()), w.objectOf(manifest, writer)
		}
		if spec.Remote {
			spoke := newContext("the cluster of " + p.Ref().String())
			spoke.Objects, contexts = inOrder(into), append(contexts, spoke)
		}
	}
	for _, p := range w.Appliers {
		applier := WithStatusOf(p.Object, nil)
		if made := objects[p.Ref()]; made != nil {
			applier.Labels, applier.Entries = made.Labels, made.Entries
		}
		applier.Detail.Applier.Inventory, objects[p.Ref()] = p.Detail.Applier.Inventory, applier
	}
	contexts[0].Objects = inOrder(objects)
	return contexts
}

func inOrder(objects map[snapshot.Ref]*snapshot.Object) []*snapshot.Object {
	return slices.SortedFunc(maps.Values(objects), func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
}

func (w *Walk) objectOf(manifest snapshot.Manifest, writer *snapshot.Writer) *snapshot.Object {
	object := &snapshot.Object{
		Type: &snapshot.Type{GroupKind: manifest.GroupKind, Version: manifest.Version}, Namespace: manifest.Namespace, Name: manifest.Name,
	}
	if decoded := manifest.Change.Object; decoded != nil {
		*object = *decoded
	}
	detail := object.Details()
	if content := w.contents[manifest.Change]; content != nil {
		detail.Content = content
	}
	detail.Scales = manifest.Scales
	if detail.Applier != nil && detail.Applier.Helm != nil {
		detail.Applier.Revision = manifest.Change.ChartVersion
	}
	object.Detail, object.Labels, object.Annotations = &detail, manifest.Labels, manifest.Annotations
	object.Entries = []snapshot.Entry{{Writer: writer, Fields: manifest.Fields}}
	return object
}
