package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// reconcileState is what becomes of a change that the applier's next apply would undo.
type reconcileState struct {
	verdict model.Verdict
	within  time.Duration
	// until is set for Deferred, and needs for Unknown.
	until                string
	needs                model.Need
	evidence, assumption string
	// fault is set if the applier is failing, has given up, or is not watched. It ends a sentence that begins with the applier.
	fault string
	// correctsDrift is set for a HelmRelease that is well.
	correctsDrift bool
	// reaches, if set, tells the objects that a failing apply still gets to. retry is the time between such applies.
	reaches func(*snapshot.Object) certainty
	retry   time.Duration
}

// on returns the state as it is for one object.
func (s reconcileState) on(object *snapshot.Object) reconcileState {
	if s.reaches == nil {
		return s
	}
	switch s.reaches(object) {
	case yes:
		s.verdict, s.within, s.evidence = model.Reverted, s.retry, s.evidence+", but each try still applies this object"
	case maybe:
		s.verdict, s.needs = model.Unknown, model.Need{Rest: "the order in which the objects are applied, to see whether each try gets as far as this one"}
	case no:
	}
	return s
}

// failing is stopped, for a reason that someone must repair.
func (a *Applier) failing(fault string) reconcileState {
	state := a.stopped(fault, "is repaired")
	state.fault = fault
	return state
}

func (a *Applier) running(interval time.Duration) reconcileState {
	if interval <= 0 {
		return reconcileState{verdict: model.Reverted, evidence: a.title + " reconciles at an interval that is not known"}
	}
	return reconcileState{verdict: model.Reverted, within: interval, evidence: a.title + " reconciles every " + words.Duration(interval)}
}

func (a *Applier) stopped(state, until string) reconcileState {
	return reconcileState{verdict: model.Deferred, until: a.title + " " + until, evidence: a.title + " " + state}
}

func duration(text string) time.Duration {
	parsed, _ := time.ParseDuration(text) // The API server validates it.
	return parsed
}

// undone returns the outcome of a change that the applier's next apply undoes.
func (c *Claim) undone(edit *Edit, basis Basis, evidence string) Outcome {
	if c.Object == c.Subject.Object && slices.Contains(edit.suspended, c.Object) {
		return sticks(OwnApplier, c.title+" applies itself, so suspending it stops the one applier that could undo that")
	}
	if field, _ := SuspendField(c.Object); c.Object == c.Subject.Object && edit.Field == field && !edit.Removed &&
		!c.Owns(field) && (c.Manifest == nil || !c.Manifest.Suspend) {
		return sticks(OwnApplier, c.title+" applies itself and was suspended by hand, so neither that nor lifting it is undone")
	}
	p := c.stateFor(edit).on(c.Subject.Object)
	if p.correctsDrift && basis != ReleasedByHand && c.Relation != Generated {
		p.evidence += ", and corrects drift"
	}
	return p.outcome(basis, evidence)
}

func (s reconcileState) outcome(basis Basis, evidence string) Outcome {
	outcome := Outcome{Verdict: s.verdict, Basis: basis, Within: s.within, Until: s.until, Needs: s.needs}
	outcome.because(evidence)
	outcome.because(s.evidence)
	outcome.assuming(s.assumption)
	return outcome
}

func (c *Claim) stateFor(edit *Edit) reconcileState {
	a := c.Applier
	switch field, _ := SuspendField(a.Object); {
	case a.previewed:
		return a.running(duration(a.Spec.Interval))
	case a.Object == c.Subject.Object && edit.Field == field:
		return a.resumedState() // The edit resumes it.
	case len(edit.suspended) > 0:
		return a.stateGiven(edit.suspended)
	}
	return a.presentState()
}

func (a *Applier) presentState() reconcileState {

	known := a.knownState.Load()
	if known == nil {
		known = new(a.stateGiven(nil))
		a.knownState.Store(known)
	}
	return *known
}

// longestChain bounds how many suspended appliers are followed upwards.
const longestChain = 32

func (a *Applier) stateGiven(suspended []*snapshot.Object) reconcileState {
	if slices.Contains(suspended, a.Object) {
		return a.stopped("is suspended", "is resumed")
	}
	if a.Is(snapshot.Deleting) {
		return reconcileState{verdict: model.Unknown, evidence: a.title + " is being deleted",
			needs: model.Need{Rest: "the end of that deletion, which may take the object with it"}}
	}
	if _, isSuspended := SuspendField(a.Object); !isSuspended {
		return a.unlessIdle(a.resumedState())
	}
	if len(suspended) > longestChain {
		return reconcileState{verdict: model.Unknown, evidence: a.title + " is suspended", needs: model.Need{Rest: "a shorter chain of suspended appliers"}}
	}
	switch suspension := a.Cluster.Subject(a.Object).suspension(suspended); suspension.Verdict {
	case model.Reverted:
		resumed := a.resumedState()
		resumed.retry = suspension.Within
		if resumed.verdict == model.Reverted {
			// A resumed applier reconciles at once, so the wait is its parent's.
			resumed.within, resumed.correctsDrift = suspension.Within, false
			resumed.evidence = a.title + " is suspended, but " + suspension.Claim.title + " will undo that suspension"
		}
		return resumed
	case model.Unknown:
		suspension.Needs.Rest += " (for the suspension of " + a.title + ")"
		return reconcileState{verdict: model.Unknown, evidence: a.title + " is suspended, and whether that will last is unknown", needs: suspension.Needs}
	default:
		return a.stopped("is suspended", "is resumed")
	}
}

// resumedState is the applier's state, suspension aside.
func (a *Applier) resumedState() reconcileState {
	switch controller := a.controller(); {
	case a.runBy.unwatched:
		return a.unwatched("is not watched: no " + a.Role.Manager + " takes its labels and namespace")
	case controller != nil && controller.ScaledToZero:
		return a.unwatched("is not watched: " + controller.Name + " is scaled to zero")
	}
	return a.behaviour().state(a)
}

func (a *Applier) unwatched(fault string) reconcileState {
	state := a.failing(fault)
	state.until = a.title + " is watched by a controller again"
	return state
}

// every is running, for an interval as the spec has it. At 0s the controller sets no timer.
func (a *Applier) every(interval string) reconcileState {
	if parsed, err := time.ParseDuration(interval); err == nil && parsed <= 0 {
		return a.stopped("has an interval of 0s, so it never reconciles on a timer", "is changed or asked to reconcile")
	}
	return a.running(duration(interval))
}

// missedTurns is how many intervals may pass without a reconciliation before no controller is taken to be watching.
const missedTurns = 3

// unlessIdle corrects the reconcileState of an applier that looks well but that no controller is reconciling.
func (a *Applier) unlessIdle(p reconcileState) reconcileState {
	controller := a.controller()
	if p.verdict != model.Reverted {
		return p
	}

	if len(a.Spec.History) == 0 || a.Spec.Ready != "True" || p.within == 0 {
		return p
	}
	last := slices.MaxFunc(a.Spec.History, func(x, y snapshot.Reconciliation) int { return int(x.Ended - y.Ended) }).Ended.UTC()
	overdue := last.Add(missedTurns*p.within + 5*time.Minute)
	// Idleness is measured against the rest of Flux's activity, so that the same objects get the same verdict live and
	// from a dump. The clock counts only when the controller is seen to be down.
	switch late := a.Cluster.ReadAt.After(overdue); {
	case a.Cluster.index().lastActivity.UTC().After(overdue) || late && controller != nil && controller.Unavailable:
		return a.unwatched("last ran at " + words.Time(last) + ", several intervals ago, so no controller seems to watch it")
	case late && a.Cluster.Origin == snapshot.Live:
		p.assumption = "Flux's controllers are running, although nothing of Flux's has changed in this cluster for several intervals"
	}
	return p
}
