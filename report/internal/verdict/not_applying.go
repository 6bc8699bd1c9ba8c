package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// NotApplying is why an applier does not enforce its objects.
type NotApplying struct {
	reconcile.Cause
	// Since is when it last applied everything or, failing that, when its Ready condition last changed. It may be zero.
	Since time.Time
	// Unenforced counts those of its inventory that no try is known to reach.
	Unenforced int
	// Blocker is the object that its Ready message names, if that was read.
	Blocker *Subject
}

// NotApplying returns why the applier is not applying, or nil. A suspension does not count, nor does a failed health check.
func (a *Applier) NotApplying() *NotApplying {
	if ownership.IsSuspended(a.Object) || a.Is(snapshot.Deleting) {
		return nil
	}
	state := a.presentState()
	if state.Fault.Kind == 0 {
		return nil
	}
	s, failure := &NotApplying{Cause: state.Fault}, cmp.Or(a.Spec.Failure, &snapshot.Failure{})
	s.Since = failure.Since.UTC()
	if i := slices.IndexFunc(a.Spec.History, func(run snapshot.Reconciliation) bool { return reconcile.HasApplied(run.Status) }); i >= 0 {
		s.Since = a.Spec.History[i].Ended.UTC()
	}
	for _, id := range a.Spec.Inventory {
		ref, _ := snapshot.ParseInventoryID(id)
		listed := &snapshot.Object{Type: &snapshot.Type{GroupKind: ref.GroupKind}, Namespace: ref.Namespace, Name: ref.Name}
		if state.On(listed).Verdict != model.Reverted {
			s.Unenforced++
		}
	}
	if target := a.Target(); target != nil && len(failure.Objects) > 0 && failure.Step != snapshot.AfterApply {
		for _, object := range target.Objects {
			if reconcile.IsNamed(object, failure.Objects[0]) && (s.Blocker == nil || slices.Contains(a.Spec.Inventory, object.Ref().InventoryID())) {
				s.Blocker = target.Subject(object)
			}
		}
	}
	return s
}

// ImmutableFields are the fields of an object that cannot change, by what the applier's manifest would do to them.
type ImmutableFields struct {
	// Owned are all that the applier has set. Without its source, the others are empty.
	Owned, Dropped, Changed []snapshot.Path
}

// ImmutableFields compares the object with the revision that the applier tries to apply.
func (c *Claim) ImmutableFields() (fields ImmutableFields) {
	for _, field := range schema.Immutable(c.Subject.GroupKind) {
		if c.Owns(field) {
			fields.Owned = append(fields.Owned, field)
		}
		differs := func(v snapshot.Value) bool {
			return v.Field.Within(field) && (v.Is == snapshot.Different || v.Is == snapshot.Removed)
		}
		switch manifest := c.Manifest; {
		case manifest == nil:
		case slices.ContainsFunc(manifest.Values, differs):
			fields.Changed = append(fields.Changed, field)
		case c.Owns(field) && !manifest.Fields.Touches(field) && len(ownership.Owners(c.Subject.Object, field)) == 1:
			fields.Dropped = append(fields.Dropped, field)
		}
	}
	return fields
}
