// Package verdict tells what becomes of a change to a field. Judge gives every verdict, for reports,
// explanations and previews alike; what each controller does is in the file that bears its name.
package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Edit is a write to a field that was made, or that might be.
type Edit struct {
	Field  snapshot.Path
	Writer *snapshot.Writer
	// Entry holds the edit, if it was made. Without one the verdict is a forecast.
	Entry *snapshot.Entry
	// Removed is set when a declared field was taken away, which leaves no entry.
	Removed bool
	// Deleted is set, with Removed, when the whole object was taken away.
	Deleted bool

	kind fieldKind
	// suspended lists the appliers to take as suspended: the one whose suspension is being judged, and those that wait on it.
	suspended []*snapshot.Object
}

// Made returns the change that an entry made to a field.
func Made(entry *snapshot.Entry, field snapshot.Path) Edit {
	return Edit{Field: field, Writer: entry.Writer, Entry: entry}
}

// By returns the forecast of a plain update to a field.
func By(manager string, field snapshot.Path) Edit {
	return Edit{Field: field, Writer: &snapshot.Writer{Manager: manager, Operation: snapshot.Update}}
}

// Judge says what becomes of a change to the subject.
func (s *Subject) Judge(edit Edit) Outcome {
	if edit.Field.Within(ownership.Status) {
		return unknown(model.Need{Rest: "the object's own controller, which writes its status"}, "no applier declares status")
	}
	s.prepare(&edit)
	var worst Outcome
	for i, claim := range s.Claims {
		if outcome := claim.judge(&edit); i == 0 || outcome.outranks(&worst) {
			worst = outcome
		}
	}
	if len(s.Claims) == 0 {
		worst = s.unapplied()
	}
	for _, outcome := range s.judgeOtherAppliers(&edit) {
		if outcome.outranks(&worst) || len(s.Claims) == 0 && worst.Basis == Unapplied {
			worst = outcome
		}
	}
	if worst.Verdict == model.Sticks && edit.Field == ownership.Replicas {
		if autoscaler := s.AutoscalerThatStopsAtZero(); autoscaler != nil {
			worst.because(autoscaler.Ref().String() + " overrides any count but zero, and leaves a workload at zero alone")
			return worst
		}
		for _, autoscaler := range s.Cluster.Autoscalers(s.Ref()) {
			worst.assuming("this speaks of appliers only: " + autoscaler.Ref().String() + " will go on scaling the workload")
		}
	}
	return worst
}

// Judge says what this applier alone makes of a change.
func (c *Claim) Judge(edit Edit) Outcome {
	c.Subject.prepare(&edit)
	return c.judge(&edit)
}

func (s *Subject) prepare(edit *Edit) {
	if edit.Entry == nil && !edit.Removed {
		edit.Field, edit.kind = s.ownedField(edit.Field)
	}
	if field, suspended := ownership.SuspendField(s.Object); edit.Field == field && applierSpec(s.Object) != nil && !edit.Removed {
		// An edit that was made left the applier as it is now, and one to come turns it the other way.
		if suspended == (edit.Entry != nil) {
			edit.suspended = append(slices.Clip(edit.suspended), s.Object)
		}
	}
}

func (s *Subject) unapplied() Outcome {
	outcome := sticks(Unapplied, "no applier applies the object")
	for _, left := range s.Abandoned {
		outcome.because(left.String())
		outcome.assuming(left.Assumption)
	}
	return outcome
}

func (a Abandonment) String() string {
	switch {
	case a.Applier != nil && a.Applier.Spec.Remote:
		return a.Applier.String() + " no longer applies the object to this cluster"
	case a.Applier != nil:
		return a.Applier.String() + " no longer lists the object in its inventory"
	case a.Ref.Name == "":
		return "no " + a.Ref.Kind + " lists the object in its inventory"
	}
	return a.Ref.String() + " no longer exists"
}

// facts are what a controller's behaviour turns on, and what the evidence may leave open.
type facts struct{ declared, ignored bool }

type certainty uint8

const (
	no certainty = iota
	maybe
	yes
)

func (c certainty) possibilities() []bool {
	both := []bool{true, false}
	return [...][]bool{no: both[1:], maybe: both, yes: both[:1]}[c]
}

// judge tries each reading of the evidence. If they agree, what is missing does not matter.
func (c *Claim) judge(edit *Edit) Outcome {
	declared, ignored := c.declares(edit), c.ignores(edit.Field)
	var outcome Outcome
	tried, agreed := false, true
	for _, isDeclared := range declared.possibilities() {
		for _, isIgnored := range ignored.possibilities() {
			next := c.behaviour().outcomeFor(c, *edit, facts{isDeclared, isIgnored})
			// Of readings that agree, the last assumes the least.
			agreed = agreed && (!tried || next.Verdict == outcome.Verdict)
			outcome, tried = next, true
		}
	}
	switch {
	case !agreed && declared.certainty == maybe:
		outcome = unknown(declared.needs, declared.evidence)
	case !agreed:
		outcome = unknown(model.Need{Input: inputs.Source, Rest: ", which gives the order of the list's items"},
			"an ignore rule of "+c.String()+" may or may not cover the field")
	case outcome.Basis == OptedOut || outcome.Basis == OwnApplier:
	case declared.certainty == maybe:
		outcome.because("the outcome is the same whether or not the field is declared")
	default:
		outcome.Evidence = slices.Insert(outcome.Evidence, 0, declared.evidence)
		outcome.assuming(declared.assumption)
	}
	c.weighTime(edit, &outcome)
	if doubt := c.doubts(); doubt != (model.Need{}) && (outcome.Verdict == model.Reverted || outcome.Verdict == model.Deferred) {
		outcome.unsettle(doubt)
	}
	outcome.Claim = c
	outcome.assuming(c.assumption)
	outcome.assuming(c.sourceAssumption())
	outcome.assuming(c.controllerAssumption())
	return outcome
}

// doubts returns the evidence without which no one can say that the applier will touch the object, if any.
func (c *Claim) doubts() model.Need {
	switch {
	case c.doubt != "" && c.Relation == MaybeSkipped:
		return model.Need{Input: inputs.Source, Rest: ", because " + c.doubt}
	case c.doubt != "":
		return model.Need{Rest: c.doubt}
	case slices.ContainsFunc(c.Markers, func(m optout.Marker) bool { return m.Flaw == optout.Unresolved && m.Meant.Effect != optout.StopsPrune }):
		return model.Need{Rest: "the value of the variable in the source's opt-out marker"}
	case c.Role == snapshot.Kustomization && c.Manifest == nil && c.seemsToSkip():
		return model.Need{Input: inputs.Source, Rest: ", because " + c.String() +
			" has been skipping the object, as it does when the source opts it out"}
	}
	return model.Need{}
}

// Scaling is what an autoscaler does.
var Scaling = Edit{
	Field: ownership.Replicas, Writer: &snapshot.Writer{Manager: "kube-controller-manager", Operation: snapshot.Update, Subresource: "scale"},
}
