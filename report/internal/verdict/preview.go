package verdict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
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

// FailsOnUnsetVariables reports whether a variable with no value fails the applier's build.
func (a *Applier) FailsOnUnsetVariables() bool {
	const gate = "StrictPostBuildSubstitutions"
	if controller := a.RunBy.Deployment; controller != nil && slices.Contains(controller.DisabledGates, gate) {
		return false
	}
	return a.RunBy.HasGate(gate) || !a.RunBy.OlderThan(strictByDefault)
}

// IsForced reports whether the applier deletes the object when the API server calls its manifest invalid.
func (c *Claim) IsForced() bool {
	key := c.Role.Group + "/force"
	return c.Spec.Force || slices.ContainsFunc(slices.Concat(c.Manifest.Labels, c.Manifest.Annotations, c.Subject.Labels, c.Subject.Annotations),
		func(pair snapshot.Pair) bool { return pair.Key == key && strings.EqualFold(pair.Value, "enabled") })
}

var strictByDefault = version.MustParseGeneric("1.9.0")

// KeepsOnDeletion says why deleting the applier would delete nothing that it applied, or is empty.
func (a *Applier) KeepsOnDeletion() string {
	suspended := ownership.IsSuspended(a.Object)
	switch policy := a.Spec.DeletionPolicy; {
	case suspended:
		return a.String() + " is suspended"
	case policy == "Orphan":
		return a.String() + " has deletionPolicy: Orphan"
	case a.Role == snapshot.Kustomization && !a.Spec.Prune && (policy == "" || policy == "MirrorPrune"):
		return a.String() + " has prune: false"
	}
	return ""
}

// Protection says why the applier would not prune the object, or is empty if it would. seen tells whether the object was read.
func (c *Claim) Protection(seen bool) string {
	if !c.Spec.Prune {
		return c.String() + " has prune: false"
	}
	return c.OwnProtection(seen)
}

// OwnProtection says what on the object itself keeps the applier from deleting it, or is empty.
func (c *Claim) OwnProtection(seen bool) string {
	if c.Spec.Helm != nil {
		return c.protectionFromHelm(seen)
	}
	// Pruning looks at the live object alone.
	for _, marker := range c.Markers {
		if marker.Live && c.Honours(marker) && c.Effect(marker)&optout.StopsPrune != 0 {
			return "it has " + marker.String()
		}
	}
	if owner, _ := c.Role.NamedBy(c.Subject.Labels); seen && owner != c.Ref() {
		return "its owner labels no longer name " + c.String()
	}
	return ""
}

func (c *Claim) protectionFromHelm(seen bool) string {
	key, keep, _ := strings.Cut(HelmKeep, ": ")
	owners := ownership.Owners(c.Subject.Object, ownership.Annotations.Field(key))
	// An uninstall goes by the release's manifest, so a policy that was set by hand does not count.
	isDeclared := len(owners) == 0 || slices.ContainsFunc(owners, func(e *snapshot.Entry) bool {
		return ownership.WrittenBy(c.Role, e) || ownership.IsHelmCLI(e)
	})
	switch {
	case c.Manifest == nil && c.isFromCRDsFolder() && (seen || c.HasSource()):
		return "Helm never deletes what a chart's crds folder holds"
	case c.Relation == Hook:
		return "an uninstall leaves hooks behind"
	case c.Manifest != nil && c.Manifest.Annotations.Get(key) == keep, c.Manifest == nil && isDeclared && c.Subject.Annotations.Get(key) == keep:
		return "it has " + HelmKeep
	}
	return ""
}
