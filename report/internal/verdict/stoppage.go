package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Stoppage is why an applier does not enforce its objects.
type Stoppage struct {
	// Fault ends a sentence that begins with the applier.
	Fault string
	// NamesObject is set if that names the object on which the applier fails.
	NamesObject bool
	// Since is when it last applied everything or, failing that, when its Ready condition last changed. It may be zero.
	Since time.Time
	// Objects counts those of its inventory that no try is known to reach.
	Objects int
	// Blocker is the object that its Ready message names, if that was read.
	Blocker *Subject
}

// Stoppage returns why the applier is not applying, or nil. A suspension is no stoppage, nor is a failed health check.
func (a *Applier) Stoppage() *Stoppage {
	if _, suspended := SuspendField(a.Object); suspended || a.Is(snapshot.Deleting) {
		return nil
	}

	state := a.presentState()
	if state.fault == "" {
		return nil
	}
	s, trouble := &Stoppage{Fault: state.fault, NamesObject: state.reaches != nil}, cmp.Or(a.Spec.Trouble, &snapshot.Trouble{})
	s.Since = trouble.Since.UTC()
	if i := slices.IndexFunc(a.Spec.History, func(run snapshot.Reconciliation) bool { return slices.Contains(appliedReasons, run.Status) }); i >= 0 {
		s.Since = a.Spec.History[i].Ended.UTC()
	}
	for _, id := range a.Spec.Inventory {
		ref, _ := snapshot.ParseInventoryID(id)
		listed := &snapshot.Object{Type: &snapshot.Type{GroupKind: ref.GroupKind}, Namespace: ref.Namespace, Name: ref.Name}
		if state.on(listed).verdict != model.Reverted {
			s.Objects++
		}
	}
	if target := a.Target(); target != nil && len(trouble.Objects) > 0 && trouble.Step != snapshot.AfterApply {
		for _, object := range target.Objects {
			if isNamed(object, trouble.Objects[0]) && (s.Blocker == nil || slices.Contains(a.Spec.Inventory, object.Ref().InventoryID())) {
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
		case c.Owns(field) && !manifest.Fields.Touches(field) && len(Owners(c.Subject.Object, field)) == 1:
			fields.Dropped = append(fields.Dropped, field)
		}
	}
	return fields
}
