package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// Suspension says what becomes of the subject's present suspension.
func (s *Subject) Suspension() Outcome { return s.suspension(nil) }

func (s *Subject) suspension(suspended []*snapshot.Object) Outcome {
	field, _ := ownership.SuspendField(s.Object)
	for _, claim := range s.Claims {
		if claim.Owns(field) && (claim.Manifest == nil || claim.Manifest.Fields.Touches(field)) {
			outcome := sticks(Declared, "the entry of "+claim.Role.Manager+" owns the suspension")
			outcome.Claim = claim
			return outcome
		}
	}
	// The suspension lasts as long as any owner's hold on it does.
	mildest := sticks(Unapplied, "no manager owns the suspension")
	for i, owner := range ownership.Owners(s.Object, field) {
		edit := Made(owner, field)
		edit.suspended = suspended
		if outcome := s.Judge(edit); i == 0 || mildest.outranks(&outcome) {
			mildest = outcome
		}
	}
	return mildest
}

// WaitingParent returns an applier of the subject whose health check is failing on it, or nil.
func (s *Subject) WaitingParent() *Claim {
	for _, claim := range s.Claims {
		failure := claim.Spec.Failure
		if failure != nil && failure.Step == snapshot.AfterApply &&
			slices.ContainsFunc(failure.Objects, func(named snapshot.Ref) bool { return reconcile.IsNamed(s.Object, named) }) {
			return claim
		}
	}
	return nil
}
