package adopt

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// edit is a new text for one file.
type edit struct {
	file file
	text string
}

// wish is a value for a field of an object that an applier declares. A nil value removes the field.
type wish struct {
	applier *snapshot.Object
	object  snapshot.Ref
	field   snapshot.Path
	value   any
}

var (
	valuesField   = snapshot.PathOf("spec", "values")
	patchesField  = snapshot.PathOf("patches")
	fluxPatches   = snapshot.PathOf("spec", "patches")
	postRenderers = snapshot.PathOf("spec", "postRenderers")
)

// proposals yields the edits that may grant a wish, the smallest first. found is the setting behind its field, and may be nil.
func (v *view) proposals(w wish, found *candidate) iter.Seq[edit] {
	return func(yield func(edit) bool) {
		if found != nil && found.scalar != nil && found.adopted != "" {
			parsed, replacement := v.parse(v.text(found.file)), found.replacement(found.adopted)
			quoted := replacement
			quoted.Quote = true
			if !yield(edit{found.file, parsed.Replace(replacement)}) || !yield(edit{found.file, parsed.Replace(quoted)}) {
				return
			}
		}
		wishes := []wish{w}
		if w.applier.Detail.Applier.Helm != nil {
			wishes = v.wishesOnRelease(w, found)
		}
		for _, each := range wishes {
			if slices.ContainsFunc(v.editsUnderKustomization(each), func(e edit) bool { return !yield(e) }) {
				return
			}
		}
	}
}

// wishesOnRelease returns changes to a HelmRelease that may grant a wish on one of its objects: its values, or else a post-renderer.
func (v *view) wishesOnRelease(w wish, found *candidate) (wishes []wish) {
	add := func(field snapshot.Path, value any) {
		wishes = append(wishes, wish{v.parentOf(w.applier), w.applier.Ref(), field, value})
	}
	if found != nil && found.valuesKey() != nil {
		key := snapshot.PathOf(append([]string{"spec", "values"}, found.valuesKey()...)...)
		switch {
		case w.value == nil || found.adopted == values.Text(w.value):
			add(key, w.value)
		case found.adopted != "":
			add(key, found.adopted)
		}
	}
	if loaded, _ := v.Chart(w.applier); loaded != nil {
		for _, key := range keysLike(w.field, loaded.Defaults(), valuesField) {
			add(key, w.value)
		}
	}
	patch := map[string]any{"kustomize": map[string]any{"patches": []any{patchFor(w, w.object.Name, v.objectOf(w.applier, w.object))}}}
	add(yamledit.NewItem(postRenderers), patch)
	return wishes
}

// keysLike guesses the values that a chart copies into a field, by their names: resources for resources, podLabels for labels.
func keysLike(field snapshot.Path, defaults map[string]any, at snapshot.Path) (keys []snapshot.Path) {
	const deepest = 4
	steps := field.Steps()
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		i := slices.IndexFunc(steps[1:], func(step snapshot.Path) bool {
			return !step.IsItem() && step.Name() != "spec" && strings.HasSuffix(strings.ToLower(name), strings.ToLower(step.Name()))
		})
		if i >= 0 {
			key := at.Field(name)
			for _, step := range steps[i+2:] {
				key = key.Child(step.Key())
			}
			keys = append(keys, key)
		} else if inner, isMap := defaults[name].(map[string]any); isMap && len(at.Steps()) < deepest {
			keys = append(keys, keysLike(field, inner, at.Field(name))...)
		}
	}
	return keys
}

// editsUnderKustomization returns an edit of the object's manifest, a patch in the Kustomization's folder, and a patch in its spec.
func (v *view) editsUnderKustomization(w wish) (all []edit) {
	if w.applier == nil || w.applier.Detail.Applier.Source == nil {
		return nil
	}
	set := func(f file, document yamledit.Document, field snapshot.Path, value any) {
		if text, done := v.parse(v.text(f)).Set(document, field, value); done {
			all = append(all, edit{f, text})
		}
	}
	name, object := w.object.Name, v.objectOf(w.applier, w.object)
	if f, document, known := v.manifestOf(w.applier, w.object); known {
		name = document.Name // A patch finds the object before a prefix or a variable renames it.
		set(f, document, w.field, w.value)
	}
	// A patch replaces a list whose items have no keys, so it can only start one.
	if w.field.IsItem() && w.field.ItemKeys() == nil && values.At(object, w.field.Parent()) != nil || object == nil {
		return all
	}
	patch, tree := patchFor(w, name, object), v.treeOf(w.applier)
	if own := v.kustomizationIn(tree, inSource(w.applier.Detail.Applier.Path)); own != "" {
		f := v.fileOf(tree, own)
		for _, document := range v.parse(v.text(f)).Documents {
			set(f, document, yamledit.NewItem(patchesField), patch)
		}
	}
	if f, document, known := v.manifestOf(v.listers[w.applier.Ref().InventoryID()], w.applier.Ref()); known {
		set(f, document, yamledit.NewItem(fluxPatches), patch)
	}
	return all
}

// patchItem is an item of a kustomization's patches.
type patchItem struct {
	Target map[string]string `yaml:"target"`
	Patch  string            `yaml:"patch"`
}

// patchFor returns a strategic merge, unless that would replace a list, or remove a label: Kustomize makes its null a string.
func patchFor(w wish, name string, object map[string]any) patchItem {
	target := map[string]string{"kind": w.object.Kind, "name": regexp.QuoteMeta(name)}
	pointer, inList := pointerTo(object, w.field)
	if inList && !schema.IsBuiltIn(w.object.GroupKind) || !inList && w.value == nil {
		operation := map[string]any{"op": "remove", "path": pointer}
		if w.value != nil {
			operation["op"], operation["value"] = "add", w.value
		}
		return patchItem{target, yamledit.Block([]any{operation})}
	}
	value := w.value
	if value == nil && w.field.IsItem() {
		value = map[string]any{"$patch": "delete"}
	}
	merge, _ := yamledit.Nest(w.field.Steps(), value).(map[string]any)
	metadata, _ := merge["metadata"].(map[string]any)
	merge["apiVersion"], merge["kind"] = object["apiVersion"], w.object.Kind
	merge["metadata"] = loader.MergeMaps(metadata, map[string]any{"name": name})
	return patchItem{target, yamledit.Block(merge)}
}

// pointerTo returns the JSON pointer of a field, and whether it leads through an item that the object has.
func pointerTo(object map[string]any, field snapshot.Path) (pointer string, inList bool) {
	for _, step := range field.Steps() {
		if !step.IsItem() {
			pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step.Name())
			continue
		}
		items, _ := values.At(object, step.Parent()).([]any)
		i := slices.IndexFunc(items, func(item any) bool { return values.IsItem(item, step) })
		pointer, inList = pointer+"/"+strconv.Itoa(i), i >= 0
	}
	return pointer, inList
}
