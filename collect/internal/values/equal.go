package values

import (
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// quantityMaps hold resource quantities, and quantityFields are some.
var (
	quantityMaps = []string{"requests", "limits", "hard", "capacity", "overhead", "default", "defaultRequest", "max", "min", "maxAllowed",
		"minAllowed"}
	quantityFields = []string{"sizeLimit", "averageValue", "divisor"}
)

func quantityOf(field snapshot.Path, value any) (resource.Quantity, bool) {
	if !slices.Contains(quantityMaps, field.Parent().Name()) && !slices.Contains(quantityFields, field.Name()) &&
		(field.Name() != "value" || field.Parent().Name() != "target") {
		return resource.Quantity{}, false
	}
	const longest = 32 // A huge exponent would take long to work out.
	text := textOf(value)
	if len(text) > longest || hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

// IsZero reports whether a value is one that the API server leaves out when it stores a field that cannot be unset.
func IsZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if !IsZero(child) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == false || value == "" || value == int64(0) || value == float64(0)
}

// equal reports whether the API server would store the declared value as the live one is.
func equal(kind snapshot.GroupKind, field snapshot.Path, declared, live any) bool {
	switch declared := declared.(type) {
	case map[string]any:
		liveMap, isMap := live.(map[string]any)
		return (isMap || live == nil) && equalMaps(kind, field, declared, liveMap)
	case []any:
		liveList, isList := live.([]any)
		return (isList || live == nil) && slices.EqualFunc(declared, liveList, func(a, b any) bool { return equal(kind, field, a, b) })
	}
	if live == nil {
		return IsZero(declared)
	}
	if a, isQuantity := quantityOf(field, declared); isQuantity {
		b, isQuantity := quantityOf(field, live)
		return isQuantity && a.Cmp(b) == 0
	}
	_, declaredText := declared.(string)
	_, liveText := live.(string)
	return declaredText == liveText && textOf(declared) == textOf(live)
}

// equalMaps compares a map that is, or is inside, one field. The live one may hold the server's defaults too.
func equalMaps(kind snapshot.GroupKind, field snapshot.Path, declared, live map[string]any) bool {
	for name, value := range declared {
		if value != nil && !equal(kind, field.Field(name), value, live[name]) {
			return false
		}
	}
	for name, value := range live {
		if declared[name] == nil && !IsZero(value) && !schema.IsDefault(kind, field.Field(name), textOf(value)) {
			return false
		}
	}
	return true
}

// textOf writes a string as it is, and anything else as JSON.
func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // What was decoded from JSON encodes.
	return string(text)
}
