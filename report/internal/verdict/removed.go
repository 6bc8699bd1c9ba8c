package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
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
		for _, missing := range claim.missingFields() {
			field := s.outermostUnownedItem(missing.field)
			if ownership.IsBookkeeping(field) || slices.ContainsFunc(removals, func(r Removal) bool { return r.Field == field }) {
				continue
			}
			outcome := s.Judge(removalOf(field))
			if missing.needs != (model.Need{}) && outcome.Verdict != model.Sticks {
				outcome.unsettle(missing.needs)
			}
			removals = append(removals, Removal{field, outcome, claim.mayHaveDropped(field)})
		}
	}
	return removals
}

// outermostUnownedItem returns the field, or the list item around it that is gone as a whole.
func (s *Subject) outermostUnownedItem(field snapshot.Path) snapshot.Path {
	for at := field; !at.IsRoot(); at = at.Parent() {
		if at.IsItem() && len(ownership.Owners(s.Object, at)) == 0 {
			field = at
		}
	}
	return field
}

// missingField looks removed. If it may instead be innocent, needs is what would tell.
type missingField struct {
	field snapshot.Path
	needs model.Need
}

func (c *Claim) missingFields() (missing []missingField) {
	s, own := c.Subject, c.Subject.EntryOf(c.Role)
	if _, skipped := c.OptOut(optout.StopsApply); own != nil && c.Manifest != nil && c.buildWasApplied() && !skipped {
		missing = c.missingFromSource(own)
	}
	for r := range declarers[c.Role].priorDeclarations(s) {
		if r.Declared && c.lacks(r.Field) {
			missing = append(missing, missingField{field: r.Field})
		}
	}
	if own != nil && s.Before != nil && s.Before.Created == s.Created {
		missing = append(missing, c.missingSinceBaseline(own)...)
	}
	// Nothing but a scaling sets replicas to zero and leaves them with no owner. Some autoscalers do that.
	if s.Is(snapshot.ScaledToZero) && own != nil && !s.autoscalesToZero() {
		missing = append(missing, missingField{field: ownership.Replicas})
	}
	// An apply that changes no value is skipped, so a field may be unowned and still as declared.
	return slices.DeleteFunc(missing, func(m missingField) bool { return c.IsAsDeclared(m.field) })
}

// lacks reports whether no one owns a field that the source may still declare.
func (c *Claim) lacks(field snapshot.Path) bool {
	return !ownership.IsOwned(c.Subject.Object, field) &&
		(c.Manifest == nil || c.Manifest.Fields.Touches(field) || slices.ContainsFunc(c.Manifest.Uncertain, field.Within))
}

func (c *Claim) missingSinceBaseline(own *snapshot.Entry) (missing []missingField) {
	s := c.Subject
	for i := range s.Before.Entries {
		then := &s.Before.Entries[i]
		if !ownership.WrittenBy(c.Role, then) || then.Fields.Equal(own.Fields) {
			continue
		}
		var needs model.Need
		if c.revisionMoved() && c.Manifest == nil {
			needs = model.Need{Input: inputs.Source, Rest: ", because the new revision may have dropped the field"}
		}
		for field := range then.Fields.Leaves() {
			// If the applier has written since, it most likely dropped the field itself.
			if c.lacks(field) && s.lost(declarers[c.Role], field) {
				missing = append(missing, missingField{field, needs})
			}
		}
	}
	return missing
}

func (c *Claim) missingFromSource(own *snapshot.Entry) (missing []missingField) {
	manifest, history := c.Manifest, c.Spec.History
	// Flux skips an apply that changes no value, so a field added to the source with its default value has no owner either.
	// That cannot be so if these manifests are the only ones ever applied, or were written to the object.
	written := len(history) == 1 || len(history) > 1 && own.Time > history[1].Ended
	for field := range manifest.Fields.Leaves() {
		if own.Fields.Touches(field) || slices.Contains(manifest.Empty, field) || ownership.IsOwned(c.Subject.Object, field) ||
			slices.ContainsFunc(manifest.Uncertain, field.Within) || c.ignores(field) != no && c.Spec.Helm == nil {
			continue
		}
		switch defaulted, known := schema.IsDefaulted(c.Subject.GroupKind, field); {
		case c.Spec.Helm != nil || c.ValueOf(field) != nil || written || known && !defaulted || field == ownership.Replicas && !manifest.OneReplica:
			missing = append(missing, missingField{field: field})
		case !known || field == ownership.Replicas:
			missing = append(missing, missingField{field, model.Need{
				Rest: "the field's live value, since one declared with its default value has no owner either",
			}})
		}
	}
	return missing
}

// mayHaveDropped: on a client-side write, the API server silently drops a field that the CRD lacks. Any owner shows that the CRD has it.
func (c *Claim) mayHaveDropped(field snapshot.Path) bool {
	s := c.Subject
	if schema.IsBuiltIn(s.GroupKind) || !ownership.IsClientSide(s.Object, c.Role.Manager) || field.Within(ownership.Labels.Parent()) {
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
