package ownership

import (
	"iter"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
)

// IsBookkeeping reports whether writing the field is routine, whoever does it.
func IsBookkeeping(field snapshot.Path) bool { return isBookkeepingOf("", field) }

func isBookkeepingOf(manager string, field snapshot.Path) bool {
	if parent := field.Parent(); parent == Annotations || parent == Labels {
		return catalogue.IsBookkeeping(field.Name(), manager)
	}
	return field == Status || field == Labels || field == Annotations || field.Within(finalizers) || field.Within(ownerReferences)
}

// Substantial yields what the entry owns beyond bookkeeping.
func Substantial(entry *snapshot.Entry) iter.Seq[snapshot.Path] {
	return func(yield func(snapshot.Path) bool) {
		if entry.Subresource == "status" {
			return
		}
		for field := range entry.Fields.Leaves() {
			if !isBookkeepingOf(entry.Manager, field) && !yield(field) {
				return
			}
		}
	}
}

// IsSubstantial reports whether the entry owns anything but bookkeeping.
func IsSubstantial(entry *snapshot.Entry) bool {
	for range Substantial(entry) {
		return true
	}
	return false
}

// HasBookkeeping reports whether a write that changed nothing of substance, such as a request to reconcile, may have renewed the entry.
func HasBookkeeping(entry *snapshot.Entry) bool {
	for field := range entry.Fields.Leaves() {
		if parent := field.Parent(); parent == Annotations && field.Name() != "kubectl.kubernetes.io/last-applied-configuration" &&
			isBookkeepingOf(entry.Manager, field) {
			return true
		}
	}
	return false
}

// WrittenBy reports whether an entry is one through which that kind of applier declares fields.
// Only Helm declares through Updates: its client-side installs and its drift corrections.
func WrittenBy(role *snapshot.ApplierKind, entry *snapshot.Entry) bool {
	return entry.Manager == role.Manager && entry.Subresource == "" &&
		(entry.Operation == snapshot.Apply || role == snapshot.HelmRelease)
}

// EntryOf returns the object's first entry by that kind of applier, or nil.
func EntryOf(object *snapshot.Object, role *snapshot.ApplierKind) *snapshot.Entry {
	for i := range object.Entries {
		if entry := &object.Entries[i]; WrittenBy(role, entry) && IsSubstantial(entry) {
			return entry
		}
	}
	return nil
}

// LastApplied returns when one of Flux's appliers last wrote the object, or zero.
func LastApplied(object *snapshot.Object) (latest snapshot.Time) {
	for i := range object.Entries {
		if entry := &object.Entries[i]; snapshot.IsApplierManager(entry.Manager) && IsSubstantial(entry) {
			latest = max(latest, entry.Time)
		}
	}
	return latest
}

// IsHelmCLI knows Helm by its annotation too, since as a library it writes under its host's name.
func IsHelmCLI(entry *snapshot.Entry) bool {
	return entry.Manager == "helm" || entry.Manager == "Helm" ||
		strings.HasPrefix(entry.Manager, "terraform-provider-helm") && entry.Fields.Has(HelmReleaseName)
}

// IsBootstrap reports whether the entry is what `flux bootstrap` or `flux install` leaves, and not a suspension.
func IsBootstrap(entry *snapshot.Entry) bool {
	return entry.Manager == "flux" && entry.Operation == snapshot.Apply && !onlySuspends(entry)
}

func onlySuspends(entry *snapshot.Entry) bool {
	for field := range entry.Fields.Leaves() {
		if field != Suspend && !IsBookkeeping(field) {
			return false
		}
	}
	return true
}

// IsClientSide reports whether Helm, under that manager name, wrote the object without server-side apply.
func IsClientSide(object *snapshot.Object, manager string) bool {
	wrote := func(operation snapshot.Operation) bool {
		return slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool {
			return e.Manager == manager && e.Operation == operation && e.Subresource == ""
		})
	}
	return wrote(snapshot.Update) && !wrote(snapshot.Apply)
}
