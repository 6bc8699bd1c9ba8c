package reduce

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// unknownNumber is the placeholder where a number is wanted.
const unknownNumber = 1987654321

// typeCheck compares a manifest with its kind's Go type.
type typeCheck struct {
	dropped []snapshot.Dropped
	// refusals are for the values that their fields cannot hold.
	refusals []snapshot.Refusal
	// typed is the manifest as its Go type, if it is built in and fits that.
	typed metav1.Object
	// guessed names the fields whose placeholder stands for a value that, if zero, would not be declared at all.
	guessed map[string]bool
	// placeholders names every field that has one.
	placeholders map[string]bool
	// trail is the way from the object to the value being checked.
	trail []typedField
}

// typedField is a place in a manifest, which may be empty, with the Go type that belongs there.
type typedField struct {
	path   snapshot.Path
	goType reflect.Type
	value  any
}

// checkAgainstType finds the fields that normalisation will drop or the API server refuse, and gives each placeholder the type of its field.
func checkAgainstType(object *unstructured.Unstructured) *typeCheck {
	check := &typeCheck{guessed: map[string]bool{}, placeholders: map[string]bool{}}
	// Flux replaces labels that are not all text with its own.
	object.SetLabels(object.GetLabels())
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		annotations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations")
		check.visit(typedField{schema.Dotted("metadata.annotations"), reflect.TypeFor[map[string]string](), annotations})
		return check
	}
	delete(object.Object, "status")
	check.visit(typedField{goType: reflect.TypeOf(typed), value: object.Object})
	check.typed, err = normalize.FromUnstructured(object)
	// Flux applies as it is a manifest that it does not normalise, and the API server then refuses aloud.
	if kind := object.GetKind(); err != nil || kind == "Role" || kind == "ClusterRole" {
		check.refuseDropped(snapshot.NoSuchField)
	}
	return check
}

func (c *typeCheck) refuseDropped(cause snapshot.RefusalCause) {
	for _, dropped := range c.dropped {
		if field, err := snapshot.ParsePath(dropped.Field); err == nil {
			c.refusals = append(c.refusals, snapshot.Refusal{Cause: cause, Field: field, Detail: dropped.Likely})
		}
	}
	c.dropped = nil
}

// wanted names what a field of that type takes, if the value is something else.
func wanted(goType reflect.Type, value any) string {
	if value == nil {
		return ""
	}
	is, name := reflect.TypeOf(value).Kind(), ""
	switch kind := goType.Kind(); {
	case schema.IsOpaque(goType):
		if text, _ := json.Marshal(value); json.Unmarshal(text, reflect.New(goType).Interface()) != nil { // It was decoded from JSON.
			name = "a valid " + strings.NewReplacer("IntOrString", "number or text").Replace(goType.Name())
		}
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		if _, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err != nil || is != reflect.String {
			name = "text in base64"
		}
	case kind == reflect.Int || kind == reflect.Int32 || kind == reflect.Int64:
		if is != reflect.Int64 {
			name = "a whole number"
		}
	case is != kind && (is != reflect.Map || kind != reflect.Struct):
		name = typeNames[kind]
	}
	return name
}

var typeNames = map[reflect.Kind]string{
	reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map",
}

func (s typedField) plainType() reflect.Type {
	if s.goType.Kind() == reflect.Pointer {
		return s.goType.Elem()
	}
	return s.goType
}

// visit returns the value that should stand in the field.
func (c *typeCheck) visit(at typedField) any {
	goType := at.plainType()
	c.trail = append(c.trail, at)
	defer func() { c.trail = c.trail[:len(c.trail)-1] }()
	switch value := at.value.(type) {
	case string:
		if strings.Contains(value, snapshot.UnknownValue) {
			return c.typedPlaceholder(at)
		}
	case []any:
		for i := 0; i < len(value) && goType.Kind() == reflect.Slice; i++ {
			value[i] = c.visit(typedField{ItemPath(at.path, value[i], i), goType.Elem(), value[i]})
		}
	case map[string]any:
		if !schema.IsOpaque(goType) {
			c.visitMembers(at, value)
		}
	}
	if name := wanted(goType, at.value); name != "" {
		c.refusals = append(c.refusals, snapshot.Refusal{Cause: snapshot.WrongType, Field: at.path, Detail: name})
	}
	return at.value
}

func (c *typeCheck) visitMembers(at typedField, members map[string]any) {
	goType := at.plainType()
	fields := schema.FieldsOf(goType)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch path := at.path.Field(name); {
		case goType.Kind() == reflect.Map:
			members[name] = c.visit(typedField{path, goType.Elem(), members[name]})
		case fields[name] != nil:
			members[name] = c.visit(typedField{path, fields[name], members[name]})
		case goType.Kind() == reflect.Struct && members[name] != nil:
			c.dropped = append(c.dropped, snapshot.Dropped{Field: path.String(), Likely: c.likely(name, fields)})
		}
	}
}

func (c *typeCheck) typedPlaceholder(at typedField) any {
	goType := at.plainType()
	c.placeholders[at.path.Name()] = true
	// A pointer is declared whatever it holds, and so is a list's key.
	mayVanish := at.goType.Kind() != reflect.Pointer && !strings.HasSuffix(strings.ToLower(at.path.Name()), "port")
	switch kind := goType.Kind(); {
	case kind == reflect.Bool:
		c.guessed[at.path.Name()] = mayVanish
		return true
	case kind == reflect.Int32 || kind == reflect.Int64:
		c.guessed[at.path.Name()] = mayVanish
		return int64(unknownNumber)
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		return "AA=="
	case schema.IsOpaque(goType):
		return values.UnknownNumber
	case kind != reflect.String:
		c.guessed[at.path.Name()] = true
	}
	return at.value
}

// ItemPath names an item of a list by its name, or else by its index.
func ItemPath(list snapshot.Path, item any, index int) snapshot.Path {
	fields, _ := item.(map[string]any)
	if name, named := fields["name"].(string); named {
		quoted, _ := jsontext.AppendQuote(nil, name) // The only error is invalid UTF-8, which it replaces.
		if path, err := list.Item(map[string]jsontext.Value{"name": quoted}); err == nil {
			return path
		}
	}
	return list.Child("i:" + strconv.Itoa(index))
}

// likely returns the field that was probably meant: a near spelling in the same place, or the same name nearby.
func (c *typeCheck) likely(name string, siblings map[string]reflect.Type) string {
	here := c.trail[len(c.trail)-1].path
	best, bestCost := snapshot.Path{}, 0
	offer := func(path snapshot.Path, cost int) {
		if best.IsRoot() || cmp.Or(cost-bestCost, strings.Compare(path.String(), best.String())) < 0 {
			best, bestCost = path, cost
		}
	}
	for sibling := range siblings {
		if miss := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(sibling)); miss <= max(1, len(sibling)/4) {
			offer(here.Field(sibling), miss)
		}
	}
	var search func(at typedField, cost, depth int)
	search = func(at typedField, cost, depth int) {
		if goType := at.plainType(); goType.Kind() == reflect.Slice {
			items, _ := at.value.([]any)
			item := append(slices.Clip(items), nil)[0]
			at = typedField{ItemPath(at.path, item, 0), goType.Elem(), item}
		}
		members, _ := at.value.(map[string]any)
		for field, goType := range schema.FieldsOf(at.plainType()) {
			switch next := (typedField{at.path.Field(field), goType, members[field]}); {
			case field == name:
				offer(next.path, cost)
			case depth == 0 || field == "status":
			case next.value == nil:
				search(next, cost+4, depth-1) // A part that the manifest lacks is a less likely home.
			default:
				search(next, cost+1, depth-1)
			}
		}
	}
	for up, at := range slices.Backward(c.trail) {
		search(at, 1+len(c.trail)-up, 4)
	}
	return best.String()
}

// isUnknown reports whether a value is, or may hold, a placeholder.
func (c *typeCheck) isUnknown(field snapshot.Path, value any) bool {
	switch value := value.(type) {
	case string:
		return c.placeholders[field.Name()] || strings.Contains(value, snapshot.UnknownValue)
	case map[string]any:
		for name, child := range value {
			if c.isUnknown(field.Field(name), child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return c.isUnknown(field, item) })
	}
	return c.placeholders[field.Name()]
}
