// Package manifestfields tells which fields a manifest declares when its schema is not at hand.
// The live object's managedFields show which lists are keyed, and by what.
package manifestfields

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Result is a manifest without its values.
type Result struct {
	Fields *snapshot.FieldSet
	// Empty lists the fields that are an empty map or list.
	Empty []snapshot.Path
	// Null lists the fields that are null. They are not among Fields, although an apply owns them.
	Null []snapshot.Path
	// Order lists the items of keyed lists that have more than one.
	Order []snapshot.Path
}

// Walker visits a manifest's fields.
type Walker struct {
	// Guides are field sets of the same object. A list that none of them splits into items is taken as atomic.
	Guides []*snapshot.FieldSet
	// Leaf, if set, is called with each field that has none beneath it.
	Leaf func(path snapshot.Path, value any)

	// IsAtomic, if set, tells whether a map that a guide holds as one field is one. It may instead have been emptied.
	IsAtomic func(snapshot.Path) bool
	// Sets, if set, is shared by walks whose manifests often have the same fields. One goroutine uses it.
	Sets *SetCache

	members []snapshot.Path
	result  Result
}

// Of returns the fields of a manifest of the live object.
func Of(manifest map[string]any, live *snapshot.Object) Result {
	return (&Walker{Guides: GuidesOf(live)}).Walk(manifest)
}

// GuidesOf returns the field sets of a live object, which may be nil.
func GuidesOf(live *snapshot.Object) (guides []*snapshot.FieldSet) {
	if live != nil {
		for _, entry := range live.Entries {
			guides = append(guides, entry.Fields)
		}
	}
	return guides
}

var ownedMetadata = []snapshot.Path{
	snapshot.PathOf("metadata", "labels"), snapshot.PathOf("metadata", "annotations"),
	snapshot.PathOf("metadata", "finalizers"), snapshot.PathOf("metadata", "ownerReferences"),
}

// Walk returns the manifest's fields, without the identity and status that no manager owns.
func (w *Walker) Walk(manifest map[string]any) Result {
	w.members, w.result = w.members[:0], Result{}
	for name, value := range manifest {
		switch name {
		case "apiVersion", "kind", "status":
		case "metadata":
			metadata, _ := value.(map[string]any)
			for _, path := range ownedMetadata {
				if value := metadata[path.Name()]; value != nil {
					w.walk(path, value)
				}
			}
		default:
			w.walk(w.Sets.field(snapshot.Path{}, name), value)
		}
	}
	w.result.Fields = w.Sets.setOf(w.members)
	return w.result
}

func (w *Walker) walk(path snapshot.Path, value any) {
	empty := false
	switch value := value.(type) {
	case nil:
		w.result.Null = append(w.result.Null, path)
		return
	case map[string]any:
		if len(value) > 0 && w.IsAtomic != nil && slices.ContainsFunc(w.Guides, func(g *snapshot.FieldSet) bool { return g.HasLeaf(path) }) &&
			w.IsAtomic(path) {
			break
		}
		for name, child := range value {
			w.walk(w.Sets.field(path, name), child)
		}
		empty = len(value) == 0
		if !empty {
			return
		}
	case []any:
		empty = len(value) == 0
		if known := w.anItemOf(path); !empty && !known.IsRoot() {
			w.walkItems(path, value, known)
			return
		}
	}
	w.members = append(w.members, path)
	if empty {
		w.result.Empty = append(w.result.Empty, path)
	}
	if w.Leaf != nil {
		w.Leaf(path, value)
	}
}

func (w *Walker) walkItems(list snapshot.Path, items []any, known snapshot.Path) {
	knownKeys := w.Sets.keysOf(known)
	for _, item := range items {
		fields, isMap := item.(map[string]any)
		if !isMap || !strings.HasPrefix(known.Key(), "k:") {
			if path, err := snapshot.ParsePath(list.String() + "[=" + string(jsonOf(item)) + "]"); err == nil {
				w.members = append(w.members, path)
			}
			continue
		}
		path, err := w.Sets.item(list, fields, knownKeys)
		if err != nil {
			continue // Without its keys the API server would refuse the item too.
		}
		w.members = append(w.members, path)
		if len(items) > 1 {
			w.result.Order = append(w.result.Order, path)
		}
		w.walk(path, fields)
	}
}

func keysOf(item map[string]any, known map[string]jsontext.Value) map[string]jsontext.Value {
	keys := map[string]jsontext.Value{}
	for name, example := range known {
		switch value, present := item[name]; {
		case present:
			keys[name] = jsonOf(value)
		case name == "protocol":
			keys[name] = jsontext.Value(`"TCP"`)
		default:
			keys[name] = example // A key that was left out has a default, which the live item shows.
		}
	}
	return keys
}

func jsonOf(value any) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true)) // What was decoded from JSON encodes.
	return text
}

// anItemOf returns an item of the list that a guide knows, or the root if there is none.
func (w *Walker) anItemOf(list snapshot.Path) snapshot.Path {
	for _, guide := range w.Guides {
		if !guide.Touches(list) || guide.HasLeaf(list) {
			continue
		}
		afterList := false
		for path := range guide.Paths() {
			if afterList && path.IsItem() {
				return path
			} else if afterList {
				break
			}
			afterList = path == list
		}
	}
	return snapshot.Path{}
}
