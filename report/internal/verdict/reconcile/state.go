package reconcile

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// State is what becomes of a change that the applier's next apply would undo.
type State struct {
	Verdict model.Verdict
	Within  time.Duration
	// Until is set for Deferred, and Needs for Unknown.
	Until                string
	Needs                model.Need
	Evidence, Assumption string
	// Fault is set if the applier is failing, has given up, or is not watched.
	Fault Cause
	// CorrectsDrift is set for a HelmRelease that is well.
	CorrectsDrift bool
	// Retry is the time between failing applies, and reaches, if set, gives the verdict of each object under them.
	Retry   time.Duration
	reaches func(*snapshot.Object) model.Verdict
}

// On returns the state as it is for one object.
func (s State) On(object *snapshot.Object) State {
	if s.reaches == nil {
		return s
	}
	s.Verdict = s.reaches(object)
	switch s.Verdict {
	case model.Reverted:
		s.Within, s.Evidence = s.Retry, s.Evidence+", but each try still applies this object"
	case model.Unknown:
		s.Needs.Rest = "the order in which the objects are applied, to see whether each try gets as far as this one"
	case model.Deferred, model.Sticks:
	}
	return s
}

func revertedIf(reached bool) model.Verdict {
	if reached {
		return model.Reverted
	}
	return model.Deferred
}

// states has one for each of snapshot.ApplierKinds.
var states = map[*snapshot.ApplierKind]func(*Applier) State{
	snapshot.Kustomization: (*Applier).kustomizationState,
	snapshot.HelmRelease:   (*Applier).helmState,
	snapshot.ResourceSet:   (*Applier).operatorState,
	snapshot.FluxInstance:  (*Applier).operatorState,
}

// Resumed returns the applier's state, suspension aside.
func (a *Applier) Resumed() State {
	switch {
	case a.RunBy.Unwatched:
		return a.failing(Cause{Kind: NoShard, Detail: a.Role.Manager})
	case a.RunBy.IsOff():
		return a.failing(Cause{Kind: ControllerOff, Detail: a.Role.Manager})
	case a.IsWaiting() && a.Spec.Reason == dependencyNotReady && a.Spec.Ready == "False" && !a.waitsItsTurn():
		return a.failing(a.causeOfWait())
	case a.IsWaiting():
		return a.Stopped(a.causeOfWait())
	}
	return states[a.Role](a)
}

// Running returns the state of an applier that applies at that interval, which is zero if it is not known.
func (a *Applier) Running(interval time.Duration) State {
	if interval <= 0 {
		return State{Verdict: model.Reverted, Evidence: a.title + " reconciles at an interval that is not known"}
	}
	return State{Verdict: model.Reverted, Within: interval, Evidence: a.title + " reconciles every " + words.Duration(interval)}
}

// Stopped returns the state of an applier that does not apply.
func (a *Applier) Stopped(cause Cause) State {
	return State{Verdict: model.Deferred, Until: a.title + " " + cause.ending(), Evidence: a.title + " " + cause.String()}
}

// failing is Stopped, for a cause that someone must repair.
func (a *Applier) failing(cause Cause) State {
	state := a.Stopped(cause)
	state.Fault = cause
	return state
}

// every is Running, for an interval as the spec has it. At 0s the controller sets no timer.
func (a *Applier) every(interval string) State {
	if parsed, err := time.ParseDuration(interval); err == nil && parsed <= 0 {
		return a.Stopped(Cause{Kind: NoTimer})
	}
	return a.Running(duration(interval))
}

// Interval returns spec.interval, or zero.
func (a *Applier) Interval() time.Duration { return duration(a.Spec.Interval) }

func duration(text string) time.Duration {
	parsed, _ := time.ParseDuration(text) // The API server validates it.
	return parsed
}

// missedTurns is how many intervals may pass without a reconciliation before no controller is taken to be watching.
const missedTurns = 3

// Present returns the state of an applier that is not suspended. One that looks well may have no controller reconciling it.
func (a *Applier) Present() State {
	state, context := a.Resumed(), a.cluster.context
	if state.Verdict != model.Reverted || len(a.Spec.History) == 0 || a.Spec.Ready != "True" || state.Within == 0 {
		return state
	}
	last := slices.MaxFunc(a.Spec.History, func(x, y snapshot.Reconciliation) int { return int(x.Ended - y.Ended) }).Ended.UTC()
	overdue := last.Add(missedTurns*state.Within + 5*time.Minute)
	// Idleness is measured against the rest of Flux's activity, so that the same objects get the same verdict live and
	// from a dump. The clock counts only when the controller is seen to be down.
	switch late := context.ReadAt.After(overdue); {
	case a.cluster.lastActivity.UTC().After(overdue) || late && a.RunBy.Deployment != nil && a.RunBy.Deployment.Unavailable:
		return a.failing(Cause{Kind: Idle, Detail: words.Time(last)})
	case late && context.Origin == snapshot.Live:
		state.Assumption = "Flux's controllers are running, although nothing of Flux's has changed in this cluster for several intervals"
	}
	return state
}

// HasApplied reports whether a reconciliation with that Ready reason got as far as applying everything.
func HasApplied(reason string) bool {
	return reason == "ReconciliationSucceeded" || reason == "HealthCheckFailed" || reason == "HealthCheckCanceled" || reason == "PruneFailed"
}

// IsNamed reports whether a condition's message means the object. It gives no group, and Helm may give no namespace.
func IsNamed(object *snapshot.Object, named snapshot.Ref) bool {
	return named.Kind == object.Kind && named.Name == object.Name && (named.Namespace == "" || named.Namespace == object.Namespace)
}
