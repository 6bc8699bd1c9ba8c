package values

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Object is a manifest, or the content of a live object.
type Object map[string]any

// ContentOf returns the content that was kept of an object, or nil. The object may be nil.
func ContentOf(object *snapshot.Object) (content Object) {
	var members map[string]any
	if object == nil || utiljson.Unmarshal(object.Details().Content, &members) != nil {
		return nil
	}
	return members
}

// At returns the value of a field, or nil.
func (o Object) At(field snapshot.Path) any { return lookUp(o, field) }

// Get is At for a field whose names hold no dot.
func (o Object) Get(dotted string) any { return lookUp(o, schema.Dotted(dotted)) }

// Quantity returns the value of a field that holds a resource quantity.
func (o Object) Quantity(field snapshot.Path) (resource.Quantity, bool) {
	return quantityOf(field, o.At(field))
}

// Comparer compares a manifest's values with those of the object that is there.
type Comparer struct {
	Kind snapshot.GroupKind
	// Exact is set if the other object is a manifest too, which has the same placeholders and no defaults.
	Exact bool
	// HasDefaults passes over what only a live object has, and Except over the fields of those names.
	HasDefaults bool
	Except      []string
}

// UpgradeInputs compares the fields whose change starts a Helm upgrade. It keeps no value.
func (c Comparer) UpgradeInputs(manifest, live Object) (differences []snapshot.Value) {
	for _, field := range schema.UpgradeInputs(c.Kind) {
		if is := c.Compare(field, manifest.At(field), live.At(field)); is != snapshot.Same {
			differences = append(differences, snapshot.Value{Field: field, Is: is})
		}
	}
	return differences
}

// Compare compares the two values of a field.
func (c Comparer) Compare(field snapshot.Path, declared, live any) snapshot.Comparison {
	switch is := c.compare(field, declared, live); {
	case is == snapshot.Same:
		return is
	case declared == nil:
		return snapshot.Removed
	case live == nil && is == snapshot.Different:
		return snapshot.Undeclared
	default:
		return is
	}
}

func (c Comparer) compare(field snapshot.Path, declared, live any) snapshot.Comparison {
	if slices.Contains(c.Except, field.Name()) {
		return snapshot.Same
	}
	switch declared := declared.(type) {
	case map[string]any:
		if len(declared) == 0 && schema.IsDefault(c.Kind, field, textOf(live)) {
			return snapshot.Same
		}
		members, _ := live.(map[string]any)
		return c.compareMaps(field, declared, members)
	case []any:
		items, _ := live.([]any)
		return c.compareLists(field, declared, items)
	}
	return c.compareScalars(field, declared, live)
}

// worse returns the outcome of two comparisons together.
func worse(a, b snapshot.Comparison) snapshot.Comparison {
	if a == snapshot.Different || b == snapshot.Same {
		return a
	}
	return b
}

func (c Comparer) compareMaps(field snapshot.Path, declared, live map[string]any) snapshot.Comparison {
	if _, hasUnknownKeys := declared[snapshot.UnknownValue]; hasUnknownKeys && !c.Exact {
		return snapshot.Unsure
	}
	result := snapshot.Same
	for name, value := range declared {
		result = worse(result, c.compare(field.Field(name), value, live[name]))
	}
	for name, value := range live {
		if _, isDeclared := declared[name]; !isDeclared && (c.Exact || !c.HasDefaults) {
			result = worse(result, c.compare(field.Field(name), nil, value))
		}
	}
	return result
}

func (c Comparer) compareLists(field snapshot.Path, declared, live []any) snapshot.Comparison {
	if c.HasDefaults && !c.Exact {
		// Admission adds named items, such as a Pod's token volume.
		live = slices.DeleteFunc(slices.Clone(live), func(item any) bool {
			return nameOf(item) != "" && !slices.ContainsFunc(declared, func(own any) bool { return nameOf(own) == nameOf(item) })
		})
	}
	if len(live) != len(declared) {
		return snapshot.Different
	}
	result := snapshot.Same
	for i := range declared {
		result = worse(result, c.compare(field, declared[i], live[i]))
	}
	return result
}

func nameOf(item any) string {
	members, _ := item.(map[string]any)
	return textOf(members["name"])
}

// unsetAs are the values that Flux's CRDs give a compared field that is left out.
var unsetAs = map[string]string{"version": "*", "valuesKey": "values.yaml"}

var helmValues = snapshot.PathOf("spec", "values")

// UnknownNumber is the placeholder where a number or a quantity is wanted.
const UnknownNumber = "1987654321"

// HoldsPlaceholder reports whether a text is, or holds, the stand-in for a value that is not at hand.
func HoldsPlaceholder(text string) bool {
	return strings.Contains(text, snapshot.UnknownValue) || strings.Contains(text, UnknownNumber)
}

func (c Comparer) compareScalars(field snapshot.Path, declared, live any) snapshot.Comparison {
	isValues := field.Within(helmValues)
	isUnset := func(value any) bool {
		text := textOf(value)
		return value == nil || !isValues && (IsZero(value) || text == unsetAs[field.Name()] || schema.IsDefault(c.Kind, field, text))
	}
	switch text := textOf(declared); {
	case text == textOf(live) || isUnset(declared) && isUnset(live):
		return snapshot.Same
	case !c.Exact && (HoldsPlaceholder(text) || text == "AA=="):
		return snapshot.Unsure
	case declared != nil && live != nil && !isValues && equal(c.Kind, field, declared, live):
		return snapshot.Same
	}
	return snapshot.Different
}
