package verdict

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// fieldKind is what a forecast must know of its field, which an edit that was made shows by itself.
type fieldKind struct {
	// granular is set for a map or list whose members have owners of their own.
	granular bool
	// maybeAtomic is a map above the field that is either atomic or empty.
	maybeAtomic snapshot.Path
}

// ownedField returns the field whose owner decides a change to this one: itself, or the atomic map or list around it.
func (s *Subject) ownedField(field snapshot.Path) (snapshot.Path, fieldKind) {
	if field == ownership.Suspend || field == ownership.Replicas || field.Parent() == ownership.Labels || field.Parent() == ownership.Annotations {
		return field, fieldKind{} // The common questions need no schema.
	}
	if known, builtIn := schema.Lookup(*s.Type, field); builtIn {
		return known.Owned, fieldKind{granular: known.Granular}
	}
	for at := field; !at.IsRoot() && len(ownership.Owners(s.Object, at)) == 0; at = at.Parent() {
		owners := ownership.Owners(s.Object, at.Parent())
		if len(owners) == 0 || slices.ContainsFunc(owners, func(e *snapshot.Entry) bool { return !e.Fields.HasLeaf(at.Parent()) }) {
			continue
		}
		if at.IsItem() {
			return at.Parent(), fieldKind{}
		}
		return field, fieldKind{maybeAtomic: at.Parent()}
	}
	return field, fieldKind{}
}

// Resolve turns a path as someone typed it into the one that has an owner. It completes a list item given by
// position or by some of its keys, and joins a label's or annotation's key that was split at its dots.
func (s *Subject) Resolve(typed snapshot.Path) snapshot.Path {
	var field snapshot.Path
	steps := typed.Steps()
	for i, step := range steps {
		if (field.Name() == "labels" || field.Name() == "annotations") && field.Parent().Name() == "metadata" && !step.IsItem() {
			var parts []string
			for _, rest := range steps[i:] {
				parts = append(parts, rest.Name())
			}
			return field.Field(strings.Join(parts, "."))
		}
		field = s.completeItem(field.Child(step.Key()))
	}
	field, _ = s.ownedField(field)
	return field
}

func (s *Subject) completeItem(typed snapshot.Path) snapshot.Path {
	if !typed.IsItem() {
		return typed
	}
	keys := typed.ItemKeys()
	matches := slices.DeleteFunc(ownership.ItemsOf(s.Object, typed.Parent()), func(item snapshot.Path) bool {
		if keys == nil {
			return typed.Key() != "i:0"
		}
		given := item.ItemKeys()
		maps.DeleteFunc(given, func(name string, _ jsontext.Value) bool { return keys[name] == nil })
		return !maps.EqualFunc(given, keys, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) })
	})
	if len(matches) == 1 {
		return matches[0]
	}
	return typed
}

// position says whether an item is at that index of its list. managedFields keep no order, and only the source has it.
func (c *Claim) position(item snapshot.Path, segment string) certainty {
	index, err := strconv.Atoi(segment)
	items := ownership.ItemsOf(c.Subject.Object, item.Parent())
	if !slices.Contains(items, item) {
		items = append(items, item)
	}
	if c.Manifest != nil {
		ordered := slices.DeleteFunc(slices.Clone(c.Manifest.Order), func(p snapshot.Path) bool { return p.Parent() != item.Parent() })
		if len(ordered) == len(items) && slices.Contains(ordered, item) {
			return certainlyIf(err == nil && slices.Index(ordered, item) == index)
		}
	}
	switch {
	case err != nil || index >= len(items):
		return no
	case len(items) == 1:
		return yes
	}
	return maybe
}

func certainlyIf(condition bool) certainty {
	if condition {
		return yes
	}
	return no
}
