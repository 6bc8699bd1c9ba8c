package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// waitsForDependency returns the state of an applier that a dependency holds up, or will at its next turn.
func (a *Applier) waitsForDependency() (reconcileState, bool) {
	blocker, waiting := a.Blocker(), a.Spec.Ready == "False" && a.Spec.Reason == "DependencyNotReady"
	if !waiting && (blocker == nil || blocker.Spec.Ready != "False") {
		return reconcileState{}, false
	}
	fault := "waits for a dependency"
	if blocker != nil {
		fault = "waits for " + blocker.title + ", which is not ready"
		if _, suspended := SuspendField(blocker.Object); suspended {
			fault = "waits for " + blocker.title + ", which is suspended"
		}
	}
	state := a.stopped(fault, "has its dependencies ready")
	if waiting && !a.waitsItsTurn() {
		state.fault = fault
	}
	return state, true
}

// Blocker returns a dependency that is failing or, if none is, one that is suspended. It may be nil.
func (a *Applier) Blocker() (blocker *Applier) {
	for _, ref := range a.Spec.DependsOn {
		dependency := a.Cluster.Applier(ref)
		if dependency == nil {
			continue
		}
		if dependency.Spec.Ready == "False" {
			return dependency
		}
		if _, suspended := SuspendField(dependency.Object); suspended {
			blocker = dependency
		}
	}
	return blocker
}

// usualWait is how long appliers may wait for each other after an ordinary commit.
const usualWait = 15 * time.Minute

// waitsItsTurn reports whether the wait is recent, and leads only to appliers that are well or are waiting too.
func (a *Applier) waitsItsTurn() bool {
	seen := map[*Applier]bool{}
	var isWell func(at *Applier) bool
	isWell = func(at *Applier) bool {
		if seen[at] {
			return at != a // A cycle never ends.
		}
		seen[at] = true
		if _, suspended := SuspendField(at.Object); suspended || at.Spec.Ready == "False" && at.Spec.Reason != "DependencyNotReady" {
			return false
		}
		return at.Spec.Ready != "False" || len(at.Spec.DependsOn) > 0 && !slices.ContainsFunc(at.Spec.DependsOn, func(ref snapshot.Ref) bool {
			dependency := a.Cluster.Applier(ref)
			return dependency == nil || !isWell(dependency)
		})
	}
	return a.Spec.Trouble != nil && a.Cluster.ReadAt.Sub(a.Spec.Trouble.Since.UTC()) < usualWait && isWell(a)
}
