package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Preview makes verdicts predict an apply of the applier's Build, whatever its state and revision.
func (a *Applier) Preview() { a.previewed = true }

// Target returns the cluster that the applier applies to, or nil if that is not in the fleet.
func (a *Applier) Target() *Cluster {
	if !a.Spec.Remote {
		return a.Cluster
	}
	for _, r := range a.Cluster.Fleet.remotes[a.Ref()] {
		if r.home == a.Cluster && len(r.targets) > 0 {
			return r.targets[0]
		}
	}
	return nil
}

// PreviewClaim returns the subject's claim by the applier, adding one if the applier does not apply it yet.
func (s *Subject) PreviewClaim(applier *Applier) *Claim {
	for _, claim := range s.Claims {
		if claim.Object == applier.Object {
			claim.doubt, claim.assumption = "", "" // They are about the last apply, and this is the next.
			return claim
		}
	}
	return s.claim(Claim{Applier: applier, Listed: slices.Contains(applier.Spec.Inventory, s.Ref().InventoryID())})
}

// Omits reports whether the source is known not to declare the field, and no ignore rule keeps it as it is.
func (c *Claim) Omits(field snapshot.Path) bool {
	return c.Manifest != nil && c.declares(&Edit{Field: field}).certainty == no && c.ignores(field) == no
}

// Protection says why the applier would not prune the object, or is empty if it would. seen tells whether the object was read.
func (c *Claim) Protection(seen bool) string {
	if !c.Spec.Prune {
		return c.title + " has prune: false"
	}
	if c.isFromCRDsFolder() {
		return "Helm never deletes what a chart's crds folder holds"
	}
	// Pruning looks at the live object alone.
	for _, marker := range c.Markers {
		if marker.Live && c.Honours(marker) && c.Effect(marker)&StopsPrune != 0 {
			return "it has " + marker.String()
		}
	}
	if owner, _ := c.Role.NamedBy(c.Subject.Labels); seen && owner != c.Ref() {
		return "its owner labels no longer name " + c.title
	}
	return ""
}
