package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// waitsForDependency returns the state of an applier that a dependency holds up, or will at its next turn.
func (a *Applier) waitsForDependency() (reconcileState, bool) {
	blocker, waiting := a.directBlocker(), a.Spec.Ready == "False" && a.Spec.Reason == "DependencyNotReady"
	if !waiting && (blocker == nil || blocker.Spec.Ready != "False") {
		return reconcileState{}, false
	}
	fault := "waits for a dependency"
	if root := a.Blocker(); root != nil {
		fault = "waits for " + root.title + ", which is not ready"
		if _, suspended := SuspendField(root.Object); suspended {
			fault = "waits for " + root.title + ", which is suspended"
		}
	}
	state := a.stopped(fault, "has its dependencies ready")
	if waiting && !a.waitsItsTurn() {
		state.fault = fault
	}
	return state, true
}

// Blocker returns the dependency to repair, or nil. It looks past those that only wait for another.
func (a *Applier) Blocker() *Applier {
	blocker, seen := a.directBlocker(), map[*Applier]bool{a: true}
	for blocker != nil && blocker.Spec.Reason == "DependencyNotReady" {
		seen[blocker] = true
		next := blocker.directBlocker()
		if _, suspended := SuspendField(blocker.Object); suspended || next == nil || seen[next] {
			break
		}
		blocker = next
	}
	return blocker
}

// directBlocker returns a dependency that is failing or, if none is, one that is suspended. It may be nil.
func (a *Applier) directBlocker() (blocker *Applier) {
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
