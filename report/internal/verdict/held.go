package verdict

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// Hold is what keeps an applier's manifest from an object: an opt-out, or the suspension of the applier or of its source.
type Hold struct {
	// OptOut is nil for a suspension, and Suspended for an opt-out.
	OptOut    *optout.Marker
	Suspended *snapshot.Object
	// Fields are those that the manifest would set or remove, and that no one has changed by hand.
	Fields   []snapshot.Path
	Manifest *snapshot.Manifest
}

// HeldBack returns what the applier's source would change on the object, and what stops that. It has no Fields if there is nothing.
func (c *Claim) HeldBack() (hold Hold) {
	if c.Spec.Build == nil || c.Spec.Helm != nil || c.Subject.EntryOf(c.Role) == nil {
		return hold
	}
	hold.Manifest = c.Manifest
	suspended := ownership.IsSuspended(c.Object)
	switch marker, optedOut := c.OptOut(optout.StopsApply); {
	case optedOut:
		hold.OptOut = &marker
	case c.buildIsProven() && c.buildWasApplied():
		return Hold{}
	case suspended:
		hold.Suspended = c.Object
	case c.Stall() != nil && c.Stall().Cause == reconcile.SourceSuspended:
		hold.Suspended, hold.Manifest = c.Stall().Source, c.Built() // The cluster cannot know of a newer commit.
	default:
		return Hold{}
	}
	if hold.Manifest != nil {
		hold.Fields = c.fieldsBehind(hold.Manifest, hold.OptOut != nil)
	}
	return hold
}

func (c *Claim) fieldsBehind(manifest *snapshot.Manifest, optedOut bool) (fields []snapshot.Path) {
	s := c.Subject
	for _, value := range manifest.Values {
		if value.Is == snapshot.Different || value.Is == snapshot.Removed {
			fields = append(fields, value.Field)
		}
	}
	for field := range ownership.Substantial(s.EntryOf(c.Role)) {
		if !manifest.Fields.Touches(field) && !slices.ContainsFunc(manifest.Uncertain, field.Within) && !underUnsplitList(manifest.Fields, field) {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	removals := s.Removals()
	return slices.DeleteFunc(fields, func(field snapshot.Path) bool {
		return optedOut && isKeyOf(field, optout.ReconcileKey, optout.SSAKey) || c.ignores(field) == yes ||
			slices.ContainsFunc(removals, func(r Removal) bool { return field.Within(r.Field) }) ||
			slices.ContainsFunc(ownership.Owners(s.Object, field), func(owner *snapshot.Entry) bool { return !ownership.WrittenBy(c.Role, owner) })
	})
}

// WaitingRevision returns the revision or chart version that a suspended applier's source has, if the applier has another.
func (a *Applier) WaitingRevision() string {
	if !ownership.IsSuspended(a.Object) || a.Spec.Revision == "" {
		return ""
	}
	for _, ref := range a.Upstream() {
		source := a.Cluster.Find(ref)
		if source == nil {
			continue
		}
		switch detail := source.Details(); {
		case a.Spec.Helm == nil && detail.Artifact != nil && detail.Artifact.Revision != a.Spec.Revision:
			return detail.Artifact.Revision
		case a.Spec.Helm == nil:
		case detail.Fetch != nil && detail.Fetch.Version != "" && detail.Fetch.Version != a.Spec.Revision:
			return detail.Fetch.Version
		case source.Kind == "OCIRepository" && detail.Artifact != nil && !hasDigestOf(a.Spec.Revision, detail.Artifact.Revision):
			return detail.Artifact.Revision
		}
	}
	return ""
}

// hasDigestOf reports whether a chart version such as 1.2.0+0b0b may be from an artifact such as 1.2.0@sha256:0b0b0b.
func hasDigestOf(version, revision string) bool {
	_, digest, _ := strings.Cut(version, "+")
	return strings.Contains(revision, ":"+digest)
}

// Unapplied returns the objects that the applier's build has and its inventory lacks, and those that it would prune.
func (a *Applier) Unapplied() (added, dropped []snapshot.Ref) {
	if a.Spec.Helm != nil || a.Spec.Inventory == nil || !a.HasSource() || a.Target() == nil {
		return nil, nil
	}
	target, build := a.Target(), a.Spec.Build
	for i := range build.Manifests {
		manifest := &build.Manifests[i]
		if target.Find(manifest.Ref) == nil && !optout.AnyStopsApply(manifest.Metadata) &&
			!slices.Contains(a.Spec.Inventory, manifest.InventoryID()) {
			added = append(added, manifest.Ref)
		}
	}
	for ref := range a.listed {
		object := target.Find(ref)
		if object != nil && a.manifestOf(ref) == nil && build.Unnamed+len(build.Lacks) == 0 &&
			target.Subject(object).PreviewClaim(a).Protection(true) == "" {
			dropped = append(dropped, ref)
		}
	}
	return added, dropped
}
