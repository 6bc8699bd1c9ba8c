package values

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Changes returns the declared fields that get another value, images first. It keeps only the values that are always shown.
func (c Comparer) Changes(declared *snapshot.FieldSet, manifest Object, object *snapshot.Object, live Object) (changes []snapshot.Value) {
	for field := range declared.Leaves() {
		next, was := manifest.At(field), live.At(field)
		if isRoutine(field) || !c.Exact && isNotTheSources(object, field, next) {
			continue
		}
		if is := c.Compare(field, next, was); is == snapshot.Different || is == snapshot.Undeclared {
			change := snapshot.Value{Field: field, Is: is}
			if !HoldsPlaceholder(textOf(next) + textOf(was)) {
				Options{}.show(&change, c.Kind, next, was)
			}
			changes = append(changes, change)
		}
	}
	rank := func(v snapshot.Value) int { return slices.Index([]string{"replicas", "image"}, v.Field.Name()) }
	slices.SortFunc(changes, func(a, b snapshot.Value) int {
		return cmp.Or(rank(b)-rank(a), strings.Compare(a.Field.String(), b.Field.String()))
	})
	return changes
}

var labelsField = snapshot.PathOf("metadata", "labels")

// isRoutine tells the labels and checksums that every new version of a chart changes.
func isRoutine(field snapshot.Path) bool {
	switch name := field.Name(); field.Parent().Name() {
	case "labels":
		return slices.Contains([]string{"helm.sh/chart", "chart", "app.kubernetes.io/version"}, name)
	case "annotations":
		return strings.Contains(name, "checksum") || strings.HasPrefix(name, "meta.helm.sh/")
	}
	return false
}

// isNotTheSources reports whether a difference from a live object may have another cause. Its content has no labels.
func isNotTheSources(object *snapshot.Object, field snapshot.Path, declared any) bool {
	defaulted, _ := schema.IsDefaulted(object.GroupKind, field)
	return field.Parent() == labelsField || defaulted && IsZero(declared) && !schema.StoresZero(*object.Type, field) ||
		slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return !snapshot.IsApplierManager(e.Manager) && e.Fields.Touches(field) })
}
