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
	until, needs         string
	evidence, assumption string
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
	p := c.stateFor(edit)
	outcome := Outcome{Verdict: p.verdict, Basis: basis, Within: p.within, Until: p.until, Needs: p.needs}
	outcome.because(evidence)
	outcome.because(p.evidence)
	outcome.assuming(p.assumption)
	return outcome
}

func (c *Claim) stateFor(edit *Edit) reconcileState {
	a := c.Applier
	switch field, _ := SuspendField(a.Object); {
	case a.previewed:
		return a.running(duration(a.Spec.Interval))
	case a.Object == c.Subject.Object && edit.Field == field:
		return a.behaviour().state(a) // The change resumes it.
	case len(edit.suspended) > 0:
		return a.stateGiven(edit.suspended)
	}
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
		return reconcileState{verdict: model.Unknown, evidence: a.title + " is being deleted", needs: "the end of that deletion, which may take the object with it"}
	}
	if _, isSuspended := SuspendField(a.Object); !isSuspended {
		return a.unlessIdle(a.behaviour().state(a))
	}
	if len(suspended) > longestChain {
		return reconcileState{verdict: model.Unknown, evidence: a.title + " is suspended", needs: "a shorter chain of suspended appliers"}
	}
	switch suspension := a.Cluster.Subject(a.Object).suspension(suspended); suspension.Verdict {
	case model.Reverted:
		resumed := a.behaviour().state(a)
		if resumed.verdict == model.Reverted {
			// A resumed applier reconciles at once, so the wait is its parent's.
			resumed.within = suspension.Within
			resumed.evidence = a.title + " is suspended, but " + suspension.Claim.title + " will undo that suspension"
		}
		return resumed
	case model.Unknown:
		return reconcileState{
			verdict: model.Unknown, evidence: a.title + " is suspended, and whether that will last is unknown",
			needs: suspension.Needs + " (for the suspension of " + a.title + ")",
		}
	default:
		return a.stopped("is suspended", "is resumed")
	}
}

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

// missedTurns is how many intervals may pass without a reconciliation before no controller is taken to be watching.
const missedTurns = 3

// unlessIdle corrects the reconcileState of an applier that looks well but that no controller is reconciling.
func (a *Applier) unlessIdle(p reconcileState) reconcileState {
	controller := a.controller()
	if p.verdict != model.Reverted {
		return p
	}
	if controller != nil && controller.ScaledToZero {
		return a.stopped("has no running controller: "+controller.Name+" is scaled to zero", "has a running controller again")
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
		return a.stopped("last reconciled at "+words.Time(last)+", several intervals ago, so no controller seems to watch it",
			"is watched by a controller again")
	case late && a.Cluster.Origin == snapshot.Live:
		p.assumption = "Flux's controllers are running, although nothing of Flux's has changed in this cluster for several intervals"
	}
	return p
}

// blockedBy returns a dependency that will hold up the applier's next reconciliation, or nil.
func (a *Applier) blockedBy() *Applier {
	for _, ref := range a.Spec.DependsOn {
		if dependency := a.Cluster.Applier(ref); dependency != nil && dependency.Spec.Ready == "False" {
			return dependency
		}
	}
	return nil
}

// failsBeforeApplying are the Ready reasons of a reconciliation that applied nothing.
var failsBeforeApplying = []string{
	"BuildFailed", "ArtifactFailed", "DependencyNotReady", "AccessDenied", "InvalidCELExpression", "DirectoryCreationFailed", "FeatureGateDisabled",
}

// stateByReadiness is the reconcileState of a Kustomization, ResourceSet or FluxInstance.
func (a *Applier) stateByReadiness(interval, retry time.Duration) reconcileState {
	reason := a.Spec.Reason
	if a.Spec.Ready != "False" {
		// While a retry is under way Ready is Unknown, and only the history shows how the last one ended.
		reason = ""
		if a.Spec.Ready == "Unknown" && len(a.Spec.History) > 0 && !slices.Contains(appliedReasons, a.Spec.History[0].Status) {
			reason = a.Spec.History[0].Status
		}
	}
	switch dependency := a.blockedBy(); {
	case reason == "DependencyNotReady":
		return a.stopped("is waiting on a dependency", "has its dependencies ready")
	case slices.Contains(failsBeforeApplying, reason):
		return a.stopped("is failing before it applies ("+reason+")", "is repaired")
	case dependency != nil:
		return a.stopped("depends on "+dependency.title+", which is not ready", "has its dependencies ready")
	case reason == "":
		return a.running(interval)
	case slices.Contains(appliedReasons, reason):
		p := a.running(retry)
		p.evidence = a.title + " is not ready (" + reason + ") but has applied, and tries again every " + words.Duration(retry)
		return p
	}
	return reconcileState{
		verdict: model.Unknown, evidence: a.title + " is failing (" + reason + "), and may have applied some of its objects",
		needs: "the Ready message of " + a.title + ", to see whether it gets as far as this object",
	}
}
