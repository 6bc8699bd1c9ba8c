package verdict

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// Built returns the object's manifest in the applier's build, whatever revision that is of, or nil.
func (c *Claim) Built() *snapshot.Manifest { return c.manifestOf(c.Subject.Ref()) }

func (a *Applier) manifestOf(object snapshot.Ref) *snapshot.Manifest {
	if a.Spec.Build == nil {
		return nil
	}
	manifests := a.Spec.Build.Manifests
	i, found := slices.BinarySearchFunc(manifests, object, func(m snapshot.Manifest, ref snapshot.Ref) int { return m.Compare(ref) })
	if !found {
		return nil
	}
	return &manifests[i]
}

func (c *Claim) consultSource() {
	switch manifest := c.Built(); {
	case manifest == nil:
	case c.previewed || c.SourceMismatch() == "":
		c.Manifest = manifest
	case optout.AnyStopsApply(manifest.Metadata) &&
		!optout.AnyStopsApply(snapshot.Metadata{Labels: c.Subject.Labels, Annotations: c.Subject.Annotations}):
		c.doubt = "a checkout of the applied revision, since the one given opts the object out"
	}
}

// buildIsProven reports whether the build gave exactly the manifests that the applier last reconciled.
func (a *Applier) buildIsProven() bool {
	return len(a.Spec.History) > 0 && a.Spec.Build.Digest != "" && a.Spec.History[0].Digest == a.Spec.Build.Digest
}

// buildWasApplied reports whether the build is, as far as is known, what has been applied and not only what is next.
func (a *Applier) buildWasApplied() bool {
	if a.Spec.Helm != nil {
		return a.Spec.Helm.Status == "deployed"
	}
	return a.Spec.Ready != "False" && !a.Is(snapshot.Suspended) && a.Spec.Build.Revision == "" ||
		a.buildIsProven() && reconcile.HasApplied(a.Spec.History[0].Status) || sameRevision(a.Spec.Build.Revision, a.Spec.Revision)
}

// SourceMismatch says how the applier's build differs in revision from what it applies, or is empty.
func (a *Applier) SourceMismatch() string {
	build := a.Spec.Build
	if build == nil || build.Revision == "" || a.Spec.Revision == "" || a.buildIsProven() {
		return ""
	}
	next := a.Spec.AttemptedRevision
	if a.Spec.Source != nil {
		if source := a.Cluster.Find(*a.Spec.Source); source != nil && source.Details().Artifact != nil {
			next = source.Detail.Artifact.Revision
		}
	}
	if sameRevision(build.Revision, a.Spec.Revision) || sameRevision(build.Revision, next) {
		return ""
	}
	return "the checkout is at " + build.Revision + ", which is not the applied revision " + a.Spec.Revision
}

// sameRevision compares a commit, or an artifact's revision, with one such as main@sha1:COMMIT.
func sameRevision(built, applied string) bool {
	return built != "" && (built == applied || strings.HasSuffix(applied, ":"+built) || strings.HasSuffix(applied, "/"+built))
}

// sourceAssumption says what is taken for granted about the source, or why it could not be used.
func (c *Claim) sourceAssumption() string {
	switch build := c.Spec.Build; {
	case build == nil || c.Relation == Hook || c.Relation == Generated || c.isFromCRDsFolder():
		return ""
	case c.Spec.Helm != nil && build.Rendered:
		return c.chartAssumption()
	case c.ReleaseFailure() != "":
		return "the stored release was not used: " + build.Failure
	case c.Spec.Helm != nil && (c.Manifest != nil || build.Failure != ""):
		return ""
	case build.Failure != "":
		return "the source was not used, because its build failed: " + build.Failure
	case c.Built() == nil:
		return "the source was not used, because its build does not hold the object"
	case c.Manifest == nil:
		return "the source was not used, because " + c.SourceMismatch()
	case build.Revision == "" && !c.previewed && !c.buildIsProven():
		return "the checkout is the applied revision"
	}
	return ""
}

func (c *Claim) chartAssumption() string {
	switch {
	case c.Spec.Build.Failure != "":
		return "the chart was not used: " + c.Spec.Build.Failure
	case c.Manifest == nil:
		return "the rendered chart was not used, because it does not agree with the object"
	}
	return "the chart renders as it did for the last release"
}

// HasSource reports whether the applier's manifests were built, and are of a revision that it applies.
func (a *Applier) HasSource() bool {
	return a.Spec.Build != nil && a.Spec.Build.Failure == "" && a.SourceMismatch() == ""
}

// ValueOf returns how a field's live value compares with the applier's manifest, or nil if that is not known.
func (c *Claim) ValueOf(field snapshot.Path) *snapshot.Value {
	return c.Manifest.ValueOf(c.inManifest(field))
}

// IsAsDeclared reports whether the field is known to have the value that its applier declares.
func (c *Claim) IsAsDeclared(field snapshot.Path) bool {
	value := c.ValueOf(field)
	return value != nil && value.Is == snapshot.Same
}

// Agrees reports whether the applier declares the value that the field has: its entry shares the field, or the values were compared.
func (c *Claim) Agrees(field snapshot.Path) bool {
	mayDeclare := c.Manifest == nil || c.Manifest.Fields.Touches(c.inManifest(field)) || slices.ContainsFunc(c.Manifest.Uncertain, field.Within)
	return c.Owns(field) && mayDeclare || c.IsAsDeclared(field)
}

// HasStoredRelease reports whether the applier's manifests are those that Helm stored, and not a rendering of its chart.
func (a *Applier) HasStoredRelease() bool { return a.HasSource() && !a.Spec.Build.Rendered }
