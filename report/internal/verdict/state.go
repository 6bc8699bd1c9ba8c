package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// undone returns the outcome of a change that the applier's next apply undoes.
func (c *Claim) undone(edit *Edit, basis Basis, evidence string) Outcome {
	if c.Object == c.Subject.Object && slices.Contains(edit.suspended, c.Object) {
		return sticks(OwnApplier, c.String()+" applies itself, so suspending it stops the one applier that could undo that")
	}
	if field, _ := ownership.SuspendField(c.Object); c.Object == c.Subject.Object && edit.Field == field && !edit.Removed &&
		!c.Owns(field) && (c.Manifest == nil || !c.Manifest.Suspend) {
		return sticks(OwnApplier, c.String()+" applies itself and was suspended by hand, so neither that nor lifting it is undone")
	}
	p := c.stateFor(edit).On(c.Subject.Object)
	if p.CorrectsDrift && basis != ReleasedByHand && c.Relation != Generated {
		p.Evidence += ", and corrects drift"
	}
	return outcomeIn(p, basis, evidence)
}

func outcomeIn(s reconcile.State, basis Basis, evidence string) Outcome {
	outcome := Outcome{Verdict: s.Verdict, Basis: basis, Within: s.Within, Until: s.Until, Needs: s.Needs}
	outcome.because(evidence)
	outcome.because(s.Evidence)
	outcome.assuming(s.Assumption)
	return outcome
}

func (c *Claim) stateFor(edit *Edit) reconcile.State {
	a := c.Applier
	switch field, _ := ownership.SuspendField(a.Object); {
	case a.previewed:
		return a.Running(a.Interval())
	case a.Object == c.Subject.Object && edit.Field == field:
		return a.Resumed() // The edit resumes it.
	case len(edit.suspended) > 0:
		return a.stateGiven(edit.suspended)
	}
	return a.presentState()
}

func (a *Applier) presentState() reconcile.State {
	known := a.knownState.Load()
	if known == nil {
		known = new(a.stateGiven(nil))
		a.knownState.Store(known)
	}
	return *known
}

// longestChain bounds how many suspended appliers are followed upwards.
const longestChain = 32

func (a *Applier) stateGiven(suspended []*snapshot.Object) reconcile.State {
	if slices.Contains(suspended, a.Object) {
		return a.Stopped(reconcile.Cause{Kind: reconcile.Suspended})
	}
	if a.Is(snapshot.Deleting) {
		return reconcile.State{Verdict: model.Unknown, Evidence: a.String() + " is being deleted",
			Needs: model.Need{Rest: "the end of that deletion, which may take the object with it"}}
	}
	if !ownership.IsSuspended(a.Object) {
		return a.Present()
	}
	if len(suspended) > longestChain {
		return reconcile.State{
			Verdict: model.Unknown, Evidence: a.String() + " is suspended", Needs: model.Need{Rest: "a shorter chain of suspended appliers"},
		}
	}
	switch suspension := a.Cluster.Subject(a.Object).suspension(suspended); suspension.Verdict {
	case model.Reverted:
		resumed := a.Resumed()
		resumed.Retry = suspension.Within
		if resumed.Verdict == model.Reverted {
			// A resumed applier reconciles at once, so the wait is its parent's.
			resumed.Within, resumed.CorrectsDrift = suspension.Within, false
			resumed.Evidence = a.String() + " is suspended, but " + suspension.Claim.String() + " will undo that suspension"
		}
		return resumed
	case model.Unknown:
		suspension.Needs.Rest += " (for the suspension of " + a.String() + ")"
		return reconcile.State{
			Verdict: model.Unknown, Evidence: a.String() + " is suspended, and whether that will last is unknown", Needs: suspension.Needs,
		}
	default:
		return a.Stopped(reconcile.Cause{Kind: reconcile.Suspended})
	}
}

// StallAbove is Stall, or that of the applier that applies this one: a release's values and a set's templates are in their own spec.
func (a *Applier) StallAbove() *reconcile.Stall {
	if stall := a.Stall(); stall != nil || a.Spec.Source != nil {
		return stall
	}
	for _, parent := range a.Cluster.Subject(a.Object).Chain() {
		if parent.Spec.Source != nil {
			return parent.Stall()
		}
	}
	return nil
}

// StallOf returns why a source fetches nothing, or nil.
func (c *Cluster) StallOf(source *snapshot.Object) *reconcile.Stall {
	return c.index().flux.StallOf(source)
}
