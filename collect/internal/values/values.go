// Package values compares what a manifest declares with a live object, as the API server would store both.
// Only the types that JSON has are in its maps.
package values

import (
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/sensitive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Options say which values may be kept.
type Options struct {
	// All keeps every value that cannot be secret, and not only the plain ones.
	All bool
	// FromSecret is set if any value of the manifest may have come from a Secret. Then only plain ones are kept.
	FromSecret bool
	// Owned also compares the fields that the applier alone owns. Of those, only the differences are kept.
	Owned bool
	// IsUnknown, if set, tells the declared values that only stand in for one that was not at hand.
	IsUnknown func(snapshot.Path, any) bool
}

var (
	statusField   = snapshot.PathOf("status")
	metadataField = snapshot.PathOf("metadata")
)

// IsOthers reports whether an entry holds a value that someone other than Flux's appliers has set.
func IsOthers(entry snapshot.Entry) bool {
	if snapshot.IsApplierManager(entry.Manager) || entry.Subresource == "status" {
		return false
	}
	for field := range entry.Fields.Leaves() {
		if isComparable(field) {
			return true
		}
	}
	return false
}

func isComparable(field snapshot.Path) bool {
	if !field.Within(metadataField) {
		return field != statusField
	}
	within := field.Parent().Name()
	return (within == "labels" || within == "annotations") && !catalogue.IsBookkeeping(field.Name(), "")
}

// Compare returns how the live object differs from its manifest, whose fields are those. It is nil if the object's content was not kept.
func Compare(manifest map[string]any, declared *snapshot.FieldSet, object *snapshot.Object, options Options) (values []snapshot.Value) {
	if object == nil || object.Detail == nil || object.Detail.Content == nil {
		return nil
	}
	fields := fieldsToCompare(manifest, declared, object)
	notOwn := len(fields)
	if options.Owned {
		fields = appendOwned(fields, manifest, declared)
	}
	if len(fields) == 0 {
		return nil
	}
	live := contentOf(object)
	if live == nil {
		return nil
	}
	for i, field := range fields {
		was, is := lookUp(manifest, field), lookUp(live, field)
		if options.IsUnknown != nil && options.IsUnknown(field, was) || isEncrypted(was) {
			continue
		}
		value := snapshot.Value{Field: field, Is: compare(object, field, was, is)}
		if value.Is != snapshot.Same {
			options.show(&value, object.GroupKind, was, is)
		}
		if (value.Is != snapshot.Undeclared || value.Live != "") && (i < notOwn || value.Is != snapshot.Same) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b snapshot.Value) int { return strings.Compare(a.Field.String(), b.Field.String()) })
	return values
}

// contentOf returns a live object with its labels, or nil.
func contentOf(object *snapshot.Object) (live map[string]any) {
	if utiljson.Unmarshal(object.Detail.Content, &live) != nil {
		return nil
	}
	if metadata, isMap := live["metadata"].(map[string]any); isMap {
		labels := map[string]any{}
		for _, pair := range object.Labels {
			labels[pair.Key] = pair.Value
		}
		metadata["labels"] = labels
	}
	return live
}

func compare(object *snapshot.Object, field snapshot.Path, declared, live any) snapshot.Comparison {
	switch {
	case declared == nil:
		return snapshot.Undeclared
	case live == nil && (!IsZero(declared) || schema.StoresZero(*object.Type, field)):
		return snapshot.Removed
	case equal(object.GroupKind, field, declared, live):
		return snapshot.Same
	}
	return snapshot.Different
}

// isEncrypted reports whether a declared value holds SOPS' ciphertext, as one from a generator's file or a patch does. The live one is clear.
func isEncrypted(declared any) bool { return strings.Contains(textOf(declared), "ENC[AES256_GCM,") }

// fieldsToCompare returns those that someone else owns, and the declared ones that no one does.
func fieldsToCompare(manifest map[string]any, declared *snapshot.FieldSet, object *snapshot.Object) (fields []snapshot.Path) {
	seen := map[snapshot.Path]bool{}
	for _, entry := range object.Entries {
		if !IsOthers(entry) {
			continue
		}
		for field := range entry.Fields.Leaves() {
			if isComparable(field) && !seen[field] {
				fields, seen[field] = append(fields, field), true
			}
		}
	}
	for field := range declared.Leaves() {
		if IsOwned(object, field) || !isComparable(field) {
			continue
		}
		if members, isMap := lookUp(manifest, field).(map[string]any); !isMap || len(members) > 0 {
			fields = append(fields, field)
		}
	}
	return fields
}

// appendOwned adds the declared fields that are not among those yet.
func appendOwned(fields []snapshot.Path, manifest map[string]any, declared *snapshot.FieldSet) []snapshot.Path {
	others := fields
	for field := range declared.Leaves() {
		if members, isMap := lookUp(manifest, field).(map[string]any); isComparable(field) && (!isMap || len(members) > 0) &&
			!slices.Contains(others, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// IsOwned reports whether anyone owns the field.
func IsOwned(object *snapshot.Object, field snapshot.Path) bool {
	return slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return e.Fields.Touches(field) })
}

// longestShown keeps a file in a ConfigMap from filling a report.
const longestShown, ellipsis = 200, "…"

func (o Options) show(value *snapshot.Value, kind snapshot.GroupKind, declared, live any) {
	isPlain := func(v any) bool {
		_, isQuantity := quantityOf(value.Field, v)
		return isQuantity || sensitive.IsPlain(value.Field, v)
	}
	plain := isPlain(declared) && isPlain(live)
	if sensitive.HoldsSecret(kind, value.Field, declared) || sensitive.HoldsSecret(kind, value.Field, live) || !plain && (!o.All || o.FromSecret) {
		return
	}
	shown := func(v any) string {
		text := textOf(v)
		if len(text) > longestShown {
			return strings.ToValidUTF8(text[:longestShown], "") + ellipsis
		}
		return strings.Clone(text) // Or it would keep the whole manifest in memory.
	}
	value.Declared, value.Live, value.OnRequest = shown(declared), shown(live), !plain
}

// Plain returns a declared image or count of replicas, as a report shows it.
func Plain(kind snapshot.GroupKind, field snapshot.Path, declared any) (value snapshot.Value, isPlain bool) {
	if name := field.Name(); name != "image" && name != "replicas" {
		return value, false
	}
	value.Field = field
	Options{}.show(&value, kind, declared, nil)
	return value, value.Declared != ""
}

// lookUp returns the value at a field, or nil. It finds a list's item by its keys, wherever that stands.
func lookUp(object map[string]any, field snapshot.Path) (value any) {
	value = object
	for _, step := range field.Steps() {
		if !step.IsItem() {
			members, _ := value.(map[string]any)
			value = members[step.Name()]
			continue
		}
		items, _ := value.([]any)
		i := slices.IndexFunc(items, func(item any) bool { return isItem(item, step) })
		if i < 0 {
			return nil
		}
		value = items[i]
	}
	return value
}

func isItem(item any, step snapshot.Path) bool {
	members, isMap := item.(map[string]any)
	if !isMap {
		return strings.Trim(strings.TrimPrefix(step.Key(), "v:"), `"`) == textOf(item)
	}
	keys := step.ItemKeys()
	for name, text := range keys {
		var key any
		if utiljson.Unmarshal(text, &key) != nil || members[name] != nil && textOf(members[name]) != textOf(key) ||
			members[name] == nil && name == "protocol" && key != "TCP" {
			return false
		}
	}
	return len(keys) > 0
}
