package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Removal is a declared field that no one owns any more, with what becomes of that.
type Removal struct {
	Field snapshot.Path
	Outcome
	// MayBeDropped is set if the API server may never have stored the field.
	MayBeDropped bool
}

var remover = &snapshot.Writer{Operation: snapshot.Update}

func removalOf(field snapshot.Path) Edit {
	return Edit{Field: field, Writer: remover, Removed: true}
}

// Removals returns the declared fields that someone removed. Removing leaves no entry, so it takes the source or a baseline.
func (s *Subject) Removals() (removals []Removal) {
	if len(s.Entries) == 0 || s.Is(snapshot.Damaged) {
		return nil
	}
	for _, claim := range s.Claims {
		claim.eachMissing(func(field snapshot.Path, needs string) {
			// A list item goes as a whole.
			for at := field; !at.IsRoot(); at = at.Parent() {
				if at.IsItem() && len(Owners(s.Object, at)) == 0 {
					field = at
				}
			}
			if IsBookkeeping(field) || slices.ContainsFunc(removals, func(r Removal) bool { return r.Field == field }) {
				return
			}
			outcome := s.Judge(removalOf(field))
			if needs != "" && outcome.Verdict != model.Sticks {
				outcome.Verdict = model.Unknown
				outcome.Basis = Unsettled
				outcome.Within = 0
				outcome.Needs = needs
			}
			removals = append(removals, Removal{field, outcome, claim.mayHaveDropped(field)})
		})
	}
	return removals
}

// eachMissing calls found with each field that looks removed and, if it may instead be innocent, what would tell.
func (c *Claim) eachMissing(found func(field snapshot.Path, needs string)) {
	s := c.Subject
	own := s.EntryOf(c.Role)
	_, skipped := c.OptOut(StopsApply)
	if own != nil && c.Manifest != nil && c.buildWasApplied() && !skipped {
		c.eachMissingFromSource(own, found)
	}
	// An apply that changes no value is skipped, so a baseline's field may be unowned and still as declared.
	report := found
	found = func(field snapshot.Path, needs string) {
		if !c.IsAsDeclared(field) {
			report(field, needs)
		}
	}
	// Nothing but a scaling sets replicas to zero and leaves them with no owner. Some autoscalers do that.
	if s.Is(snapshot.ScaledToZero) && own != nil && !s.autoscalesToZero() {
		defer found(Replicas, "")
	}
	for r := range declarers[c.Role].priorDeclarations(s) {
		if r.Declared && !isOwned(s.Object, r.Field) && (c.Manifest == nil || c.Manifest.Fields.Touches(r.Field)) {
			found(r.Field, "")
		}
	}
	if own == nil || s.Before == nil || s.Before.Created != s.Created {
		return
	}
	for i := range s.Before.Entries {
		then := &s.Before.Entries[i]
		if !WrittenBy(c.Role, then) || then.Fields.Equal(own.Fields) {
			continue
		}
		for field := range then.Fields.Leaves() {
			switch {
			case isOwned(s.Object, field) || c.Manifest != nil && !c.Manifest.Fields.Touches(field):
			case !s.lost(declarers[c.Role], field):
				// The applier has written since, so it most likely dropped the field itself.
			case c.revisionMoved() && c.Manifest == nil:
				found(field, inputs.Source+", because the new revision may have dropped the field")
			default:
				found(field, "")
			}
		}
	}
}

func (c *Claim) eachMissingFromSource(own *snapshot.Entry, found func(field snapshot.Path, needs string)) {
	manifest, history := c.Manifest, c.Spec.History
	// Flux skips an apply that changes no value, so a field added to the source with its default value has no owner either.
	// That cannot be so if these manifests are the only ones ever applied, or were written to the object.
	written := len(history) == 1 || len(history) > 1 && own.Time > history[1].Ended
	for field := range manifest.Fields.Leaves() {
		if own.Fields.Touches(field) || slices.Contains(manifest.Empty, field) || isOwned(c.Subject.Object, field) ||
			slices.ContainsFunc(manifest.Uncertain, field.Within) || c.ignores(field) != no && c.Spec.Helm == nil || c.IsAsDeclared(field) {
			continue
		}
		defaulted, known := schema.IsDefaulted(c.Subject.GroupKind, field)
		switch {
		case c.Spec.Helm != nil || c.ValueOf(field) != nil || written || known && !defaulted || field == Replicas && !manifest.OneReplica:
			found(field, "")
		case !known || field == Replicas:
			found(field, "the field's live value, since one declared with its default value has no owner either")
		}
	}
}

// isOwned reports whether anyone owns the field, or an atomic value that holds it.
func isOwned(object *snapshot.Object, field snapshot.Path) bool {
	if slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return e.Fields.Touches(field) }) {
		return true
	}
	if known, builtIn := schema.Lookup(*object.Type, field); builtIn {
		return len(Owners(object, known.Owned)) > 0
	}
	if field == Suspend {
		return false
	}
	for at := field.Parent(); !at.IsRoot() && at != Labels && at != Annotations; at = at.Parent() {
		if owners := Owners(object, at); len(owners) > 0 {
			return !at.IsItem() && !slices.ContainsFunc(owners, func(e *snapshot.Entry) bool { return !e.Fields.HasLeaf(at) })
		}
	}
	return false
}

// mayHaveDropped: on a client-side write, the API server silently drops a field that the CRD lacks. Any owner shows that the CRD has it.
func (c *Claim) mayHaveDropped(field snapshot.Path) bool {
	s := c.Subject
	if schema.IsBuiltIn(s.GroupKind) || !isClientSide(s.Object, c.Role.Manager) || field.Within(Labels.Parent()) {
		return false
	}
	holds := func(o *snapshot.Object) bool {
		return o != nil && o.GroupKind == s.GroupKind &&
			slices.ContainsFunc(o.Entries, func(e snapshot.Entry) bool { return e.Fields.Touches(field) })
	}
	return !holds(s.Before) && !slices.ContainsFunc(s.Cluster.Objects, holds)
}

func (s *Subject) autoscalesToZero() bool {
	return slices.ContainsFunc(s.Cluster.Autoscalers(s.Ref()), func(autoscaler *snapshot.Object) bool {
		return autoscaler.Detail.ScalesToZero || autoscaler.Kind == "ScaledObject" || autoscaler.Labels.Has("scaledobject.keda.sh/name")
	})
}

// AutoscalerThatStopsAtZero returns the workload's HorizontalPodAutoscaler, if nothing would scale it up from zero. It may be nil.
func (s *Subject) AutoscalerThatStopsAtZero() *snapshot.Object {
	if autoscalers := s.Cluster.Autoscalers(s.Ref()); len(autoscalers) > 0 && !s.autoscalesToZero() {
		return autoscalers[0]
	}
	return nil
}
