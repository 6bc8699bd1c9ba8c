package verdict

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Suspension says what becomes of the subject's present suspension.
func (s *Subject) Suspension() Outcome { return s.suspension(nil) }

func (s *Subject) suspension(suspended []*snapshot.Object) Outcome {
	field, _ := SuspendField(s.Object)
	for _, claim := range s.Claims {
		if claim.Owns(field) && (claim.Manifest == nil || claim.Manifest.Fields.Touches(field)) {
			outcome := sticks(Declared, "the entry of "+claim.Role.Manager+" owns the suspension")
			outcome.Claim = claim
			return outcome
		}
	}
	// The suspension lasts as long as any owner's hold on it does.
	mildest := sticks(Unapplied, "no manager owns the suspension")
	for i, owner := range Owners(s.Object, field) {
		edit := Made(owner, field)
		edit.suspended = suspended
		if outcome := s.Judge(edit); i == 0 || mildest.outranks(&outcome) {
			mildest = outcome
		}
	}
	return mildest
}

// suspendAnnotations suspend the kinds of a group that has no spec.suspend.
var suspendAnnotations = map[string]snapshot.Path{
	snapshot.ResourceSet.Group:    Annotations.Field(OperatorReconcileKey),
	"source.extensions.fluxcd.io": Annotations.Field("source.extensions.fluxcd.io/reconcile"),
}

// SuspendField returns the field that suspends the object, and whether the object is suspended.
func SuspendField(object *snapshot.Object) (field snapshot.Path, suspended bool) {
	if field, found := suspendAnnotations[object.Group]; found {
		return field, strings.EqualFold(object.Annotations.Get(field.Name()), "disabled")
	}
	return Suspend, object.Is(snapshot.Suspended)
}

// WaitingParent returns an applier of the subject whose health check is failing on it, or nil.
func (s *Subject) WaitingParent() *Claim {
	for _, claim := range s.Claims {
		trouble := claim.Spec.Trouble
		if trouble != nil && trouble.Step == snapshot.AfterApply && slices.ContainsFunc(trouble.Objects, s.isCalled) {
			return claim
		}
	}
	return nil
}

// isCalled reports whether a condition's message means the subject. It gives no group, and Helm may give no namespace.
func (s *Subject) isCalled(named snapshot.Ref) bool { return isNamed(s.Object, named) }

func isNamed(object *snapshot.Object, named snapshot.Ref) bool {
	return named.Kind == object.Kind && named.Name == object.Name && (named.Namespace == "" || named.Namespace == object.Namespace)
}
