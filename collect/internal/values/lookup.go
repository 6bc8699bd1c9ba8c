package values

import "github.com/fluxaudit/fluxaudit/collect/snapshot"

// At returns the value at a field of an object, or nil.
func At(object map[string]any, field snapshot.Path) any { return lookUp(object, field) }

// IsItem reports whether a list's item is the one that a step names.
func IsItem(item any, step snapshot.Path) bool { return isItem(item, step) }

// Text writes a string as it is, and anything else as JSON.
func Text(value any) string { return textOf(value) }

// Live returns the content that was kept of a live object, with its labels, or nil.
func Live(object *snapshot.Object) map[string]any {
	if object == nil || object.Details().Content == nil {
		return nil
	}
	return contentOf(object)
}
