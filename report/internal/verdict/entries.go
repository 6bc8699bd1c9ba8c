package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// EntryOf returns the subject's first entry by that kind of applier, or nil.
func (s *Subject) EntryOf(role *snapshot.ApplierKind) *snapshot.Entry {
	return ownership.EntryOf(s.Object, role)
}

// Owns reports whether the claim's applier has the field in its entry.
func (c *Claim) Owns(field snapshot.Path) bool {
	for i := range c.Subject.Entries {
		if entry := &c.Subject.Entries[i]; ownership.WrittenBy(c.Role, entry) && entry.Fields.Touches(field) {
			return true
		}
	}
	return false
}

// Class returns the catalogue's class for an entry's manager.
func (s *Subject) Class(entry *snapshot.Entry) catalogue.Class {
	return s.Cluster.Fleet.Catalogue.Lookup(entry.Manager).Class
}

// IsReplaced reports whether the entry is left from Helm's CLI or from a restore, on an object that Flux now applies.
func (s *Subject) IsReplaced(entry *snapshot.Entry) bool {
	if len(s.Claims) == 0 || entry.Subresource != "" {
		return false
	}
	if ownership.IsHelmCLI(entry) {
		return !slices.ContainsFunc(s.Claims, func(c *Claim) bool { return c.IsReleasedByHand(entry) })
	}
	return s.Class(entry) == catalogue.Restore
}

// IsOtherApplier reports whether the entry is that of an applier that is not Flux's, and is taken to be running.
func (s *Subject) IsOtherApplier(entry *snapshot.Entry) bool {
	if entry.Operation != snapshot.Apply || entry.Subresource != "" || snapshot.IsApplierManager(entry.Manager) || s.IsReplaced(entry) {
		return false
	}
	if ownership.IsHelmCLI(entry) && len(s.Claims) > 0 {
		return false // It was run by hand on the applier's own release.
	}
	// The Flux CLI applies once: to hand over to a Kustomization, or to suspend.
	return entry.Manager != "flux" || len(s.Claims) == 0 && ownership.IsBootstrap(entry)
}

// IsContainer reports whether an entry's leaf is only the map around other managers' fields.
func (s *Subject) IsContainer(entry *snapshot.Entry, field snapshot.Path) bool {
	return slices.ContainsFunc(ownership.Owners(s.Object, field), func(other *snapshot.Entry) bool {
		return other != entry && !other.Fields.HasLeaf(field)
	})
}
