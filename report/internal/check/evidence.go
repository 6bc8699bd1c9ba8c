package check

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Evidence is a set of things that a finding can rest on.
type Evidence uint16

// The kinds of evidence. Their values are part of the archive's format.
const (
	// Object is the object itself, which every rule reads.
	Object Evidence = 1 << iota
	// Appliers are those that apply the object, in any cluster.
	Appliers
	// Source is each applier's manifests: a build, or Helm's stored release.
	Source
	// Variables are the values that the build needed.
	Variables
	// AuditLog is the event behind the entry that the finding is about.
	AuditLog
	ServedVersions
	Autoscalers
	// Controllers are the Deployments of the appliers' controllers.
	Controllers
	// Templates are a ResourceSet's, with all their inputs.
	Templates
	// Presence is that every object of its kind was read, so that one which was not seen is not there.
	Presence
	// HelmStorage are the Secrets of a HelmRelease's own release.
	HelmStorage

	// Verdicts is all that a verdict can rest on.
	Verdicts = Object | Appliers | Source | Variables | Controllers
)

// RestsOn returns the evidence that the finding's rule states and that its subject's reading has.
func (f Found) RestsOn(s *verdict.Subject) Evidence {
	missing := Missing(s, nil, f.Manager)
	if slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.Built() != nil }) {
		missing &^= Source // One of several is enough to raise a finding.
	}
	return f.Check.Evidence &^ missing
}

// Missing returns the evidence that the reading lacks for a subject, and for a finding about that manager's entry.
// then is the subject in the baseline, and may be nil.
func Missing(now, then *verdict.Subject, manager string) (missing Evidence) {
	if !now.Cluster.Read(now.Ref()) {
		return ^Evidence(0)
	}
	entry := slices.IndexFunc(now.Entries, func(e snapshot.Entry) bool { return e.Manager == manager })
	if manager != "" && entry < 0 {
		return 0 // The write is gone, whatever else was read.
	}
	lacks := func(evidence Evidence, condition bool) {
		if condition {
			missing |= evidence
		}
	}
	for _, claim := range now.Claims {
		lacks(Appliers, claim.Unread)
		lacks(Source, lacksSource(claim, then, manager))
		lacks(Variables, !claim.HasSource() || len(claim.Spec.Build.Unresolved) > 0)
		lacks(Controllers, !claim.HasController())
	}
	detail := now.Details()
	lacks(AuditLog, !slices.ContainsFunc(detail.Attributions, func(by snapshot.Attribution) bool { return now.Entries[by.Entry].Manager == manager }))
	lacks(Presence, !now.Cluster.ShowsAbsence(now.Ref()) && now.Cluster.Find(now.Ref()) == nil)
	lacks(ServedVersions, !now.Cluster.KnowsVersions(now.GroupKind))
	if own := now.Cluster.Applier(now.Ref()); own != nil {
		lacks(Templates, own.Spec.Templates != nil && own.Spec.Templates.Failure != "")
		lacks(Controllers, !own.HasController())
		lacks(HelmStorage, own.Spec.Helm != nil && own.Spec.Helm.Storage == nil && !own.HasStoredRelease())
	}
	if then != nil {
		for _, claim := range then.Claims {
			lacks(Appliers, !claim.Unread && !now.Cluster.Fleet.WasReadAgain(claim.Applier))
		}
		for _, autoscaler := range then.Cluster.Autoscalers(then.Ref()) {
			lacks(Autoscalers, !now.Cluster.Shows(autoscaler.Ref()))
		}
		// An applier that is called gone only from a whole reading is merely not seen in a partial one.
		lacks(Appliers, len(now.Claims) == 0 && len(now.Abandoned) == 0 && then.Cluster.Whole && !now.Cluster.Whole)
	}
	return missing
}

// lacksSource allows for a rendering that leaves out the object, or the field of a removal, which names no manager.
func lacksSource(claim *verdict.Claim, then *verdict.Subject, manager string) bool {
	return !claim.HasSource() || claim.Spec.Build.Rendered && (claim.Manifest == nil || manager == "" && hasUncertainRemoval(claim, then))
}

// WasReadAgain reports whether a finding that rested on that evidence would have been raised again if it still held.
func WasReadAgain(restsOn, missing Evidence) bool { return restsOn != 0 && restsOn&missing == 0 }

// hasUncertainRemoval reports whether a field that was removed in the baseline, which may be nil, has no known value in the claim's rendering.
func hasUncertainRemoval(claim *verdict.Claim, then *verdict.Subject) bool {
	if len(claim.Manifest.Uncertain) == 0 || then == nil {
		return len(claim.Manifest.Uncertain) > 0
	}
	return slices.ContainsFunc(then.Removals(), func(r verdict.Removal) bool { return slices.ContainsFunc(claim.Manifest.Uncertain, r.Field.Within) })
}
