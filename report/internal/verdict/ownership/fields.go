// Package ownership reads one object's managedFields: who owns a field, and what an entry stands for.
package ownership

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Paths that verdicts and rules name.
var (
	Suspend         = schema.Suspend
	Replicas        = schema.Replicas
	Labels          = snapshot.PathOf("metadata", "labels")
	Annotations     = snapshot.PathOf("metadata", "annotations")
	Status          = snapshot.PathOf("status")
	HelmReleaseName = Annotations.Field("meta.helm.sh/release-name")

	finalizers      = snapshot.PathOf("metadata", "finalizers")
	ownerReferences = snapshot.PathOf("metadata", "ownerReferences")
)

// Owners returns the entries that own the field or anything beneath it.
func Owners(object *snapshot.Object, field snapshot.Path) (owners []*snapshot.Entry) {
	for i := range object.Entries {
		if object.Entries[i].Fields.Touches(field) {
			owners = append(owners, &object.Entries[i])
		}
	}
	return owners
}

// ItemsOf returns the items of a list that any entry knows.
func ItemsOf(object *snapshot.Object, list snapshot.Path) (items []snapshot.Path) {
	for _, entry := range object.Entries {
		if !entry.Fields.Touches(list) {
			continue
		}
		for path := range entry.Fields.Paths() {
			if path.Parent() == list && path.IsItem() && !slices.Contains(items, path) {
				items = append(items, path)
			}
		}
	}
	return items
}

// IsOwnerLabel reports whether the field is the label that names an applier.
func IsOwnerLabel(field snapshot.Path) bool {
	return field.Parent() == Labels &&
		slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return k.NameLabel == field.Name() })
}

// IsOwned reports whether anyone owns the field, or an atomic value that holds it.
func IsOwned(object *snapshot.Object, field snapshot.Path) bool {
	if slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return e.Fields.Touches(field) }) {
		return true
	}
	if known, builtIn := schema.Lookup(*object.Type, field); builtIn {
		return len(Owners(object, known.Owned)) > 0
	}
	if field == Suspend {
		return false
	}
	for at := field.Parent(); !at.IsRoot() && at != Labels && at != Annotations; at = at.Parent() {
		if owners := Owners(object, at); len(owners) > 0 {
			return !at.IsItem() && !slices.ContainsFunc(owners, func(e *snapshot.Entry) bool { return !e.Fields.HasLeaf(at) })
		}
	}
	return false
}

// suspendAnnotations suspend the kinds of a group that has no spec.suspend.
var suspendAnnotations = map[string]snapshot.Path{
	snapshot.ResourceSet.Group:    Annotations.Field("fluxcd.controlplane.io/reconcile"),
	"source.extensions.fluxcd.io": Annotations.Field("source.extensions.fluxcd.io/reconcile"),
}

// SuspendField returns the field that suspends the object, and whether the object is suspended.
func SuspendField(object *snapshot.Object) (field snapshot.Path, suspended bool) {
	if field, found := suspendAnnotations[object.Group]; found {
		return field, strings.EqualFold(object.Annotations.Get(field.Name()), "disabled")
	}
	return Suspend, object.Is(snapshot.Suspended)
}

// IsSuspended reports whether the object is suspended.
func IsSuspended(object *snapshot.Object) bool {
	_, suspended := SuspendField(object)
	return suspended
}
