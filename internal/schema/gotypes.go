package schema

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// StoresZero reports whether the API server keeps the field when it is false, 0 or empty. A built-in kind does so only for one that can be unset.
func StoresZero(kind snapshot.Type, path snapshot.Path) bool {
	_, keeps := describe(kind, path)
	return keeps
}

func describe(kind snapshot.Type, path snapshot.Path) (exists, keepsZero bool) {
	typed, err := scheme.Scheme.New(runtimeschema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind})
	if err != nil {
		return true, !IsKubernetes(kind.GroupKind)
	}
	goType, keeps := reflect.TypeOf(typed), false
	for _, step := range path.Steps() {
		if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		}
		if goType.Kind() == reflect.Map || goType.Kind() == reflect.Slice {
			goType, keeps = goType.Elem(), true
			continue
		}
		goType = FieldsOf(goType)[step.Name()]
		if goType == nil {
			return false, false
		}
		keeps = goType.Kind() == reflect.Pointer
	}
	return true, keeps
}

var structFields sync.Map

// FieldsOf returns the types of a struct's fields by their JSON names, or nil for a type that is no struct or reads its own JSON.
func FieldsOf(goType reflect.Type) map[string]reflect.Type {
	if known, found := structFields.Load(goType); found {
		fields, _ := known.(map[string]reflect.Type)
		return fields
	}
	if goType.Kind() != reflect.Struct || IsOpaque(goType) {
		return nil
	}
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, FieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	structFields.Store(goType, fields)
	return fields
}

// IsOpaque reports whether the type reads its own JSON, as a quantity does.
func IsOpaque(goType reflect.Type) bool {
	return reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// HasField reports whether a built-in kind has the field. The API server drops one that it does not have. Any other kind may have it.
func HasField(kind snapshot.Type, path snapshot.Path) bool {
	exists, _ := describe(kind, path)
	return exists
}
