// Package schema knows the structure of Kubernetes' built-in kinds.
package schema

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// IsBuiltIn reports whether the kind has a Go type in client-go, which is what Helm and Flux go by.
func IsBuiltIn(kind snapshot.GroupKind) bool { return builtInGroups()[kind.Group] }

// IsKubernetes reports whether the API server itself serves the kind, and no CRD.
func IsKubernetes(kind snapshot.GroupKind) bool {
	return IsBuiltIn(kind) || kind.Group == "apiextensions.k8s.io" || kind.Group == "apiregistration.k8s.io"
}

var builtInGroups = sync.OnceValue(func() map[string]bool {
	groups := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		groups[kind.Group] = true
	}
	return groups
})

// Field is what the schema says of a path.
type Field struct {
	Exists bool
	// Owned is the path that has an owner: the path itself, or the atomic map or list that holds it.
	Owned snapshot.Path
	// Granular is set for a map or list whose members have owners of their own.
	Granular bool
}

// Converter gives the objects of built-in kinds their schema.
var Converter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// Preload parses the schemas in the background. That takes a fifth of a second, for which the first Lookup would keep every worker waiting.
var Preload = sync.OnceFunc(func() { go Lookup(snapshot.TypeOf("v1", "ConfigMap"), snapshot.Path{}) })

// roots holds a *typed.TypedValue for each snapshot.Type that has a schema.
var roots sync.Map

// rootOf returns an empty object of a built-in kind, or nil.
func rootOf(kind snapshot.Type) *typed.TypedValue {
	known, _ := roots.Load(kind)
	if root, isKnown := known.(*typed.TypedValue); isKnown || !IsBuiltIn(kind.GroupKind) {
		return root
	}
	empty := &unstructured.Unstructured{}
	empty.SetAPIVersion(kind.APIVersion())
	empty.SetKind(kind.Kind)
	root, err := Converter().ObjectToTyped(empty)
	if err != nil {
		return nil
	}
	roots.Store(kind, root)
	return root
}

// Lookup describes a path of a built-in kind, and returns false for any other kind.
func Lookup(kind snapshot.Type, path snapshot.Path) (Field, bool) {
	root := rootOf(kind)
	if root == nil {
		return Field{}, false
	}
	field := Field{Exists: true, Owned: path}
	atom, _ := root.Schema().Resolve(root.TypeRef())
	for _, step := range path.Steps() {
		if !isGranular(atom) && field.Owned == path {
			field.Owned = step.Parent()
		}
		next, exists := child(atom, step)
		if !exists {
			return Field{Owned: path}, true
		}
		atom, _ = root.Schema().Resolve(next)
	}
	field.Granular = field.Owned == path && isGranular(atom)
	return field, true
}

func isGranular(atom smd.Atom) bool {
	return atom.Scalar == nil && (atom.Map != nil && atom.Map.ElementRelationship != smd.Atomic ||
		atom.List != nil && atom.List.ElementRelationship == smd.Associative)
}

func child(atom smd.Atom, step snapshot.Path) (smd.TypeRef, bool) {
	switch {
	case step.IsItem() && atom.List != nil:
		return atom.List.ElementType, true
	case step.IsItem() || atom.Map == nil:
		return smd.TypeRef{}, false
	}
	if field, found := atom.FindField(step.Name()); found {
		return field.Type, true
	}
	// A struct's element type is only there to tolerate unknown fields.
	return atom.Map.ElementType, len(atom.Fields) == 0 && atom.Map.ElementType != smd.TypeRef{}
}
