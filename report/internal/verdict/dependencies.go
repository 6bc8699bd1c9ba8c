package verdict

import (
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// waitsForDependency returns the state of an applier that a dependency holds up, or will at its next turn.
func (a *Applier) waitsForDependency() (reconcileState, bool) {
	blocker, waiting := a.directBlocker(), a.Spec.Ready == "False" && a.Spec.Reason == "DependencyNotReady"
	if !waiting && (blocker == nil || blocker.Spec.Ready != "False") {
		return reconcileState{}, false
	}
	fault := a.describeWait()
	state := a.stopped(fault, "has its dependencies ready")
	if waiting && !a.waitsItsTurn() {
		state.fault = fault
	}
	return state, true
}

func (a *Applier) describeWait() string {
	if circle := a.Circle(); len(circle) == 1 {
		return "waits in a circle: it depends on itself"
	} else if circle != nil {
		text := "waits in a circle: it depends on "
		for _, member := range circle[1:] {
			text += member.title + ", which depends on "
		}
		return text + "it"
	}
	if missing, found := a.MissingDependency(); found {
		return "waits for " + missing.String() + ", which does not exist"
	}
	if root := a.Blocker(); root != nil {
		if _, suspended := SuspendField(root.Object); suspended {
			return "waits for " + root.title + ", which is suspended"
		}
		return "waits for " + root.title + ", which is not ready"
	}
	var names []string
	for _, ref := range slices.Concat(a.Spec.DependsOn, a.Spec.Awaits) {
		if dependency := a.Cluster.Applier(ref); dependency == nil || dependency.Spec.Ready != "True" || slices.Contains(a.Spec.Awaits, ref) {
			names = append(names, ref.String())
		}
	}
	if len(names) == 0 {
		return "waits for a dependency"
	}
	return "waits for " + strings.Join(names, " or ")
}

// dependencies returns the appliers that this one depends on, and that were read.
func (a *Applier) dependencies() (all []*Applier) {
	for _, ref := range slices.Concat(a.Spec.DependsOn, a.Spec.Awaits) {
		if dependency := a.Cluster.Applier(ref); dependency != nil {
			all = append(all, dependency)
		}
	}
	return all
}

// Circle returns the appliers that wait for each other, this one first, or nil if it is in no such circle.
func (a *Applier) Circle() []*Applier {
	seen := map[*Applier]bool{}
	var follow func(path []*Applier) []*Applier
	follow = func(path []*Applier) []*Applier {
		for _, next := range path[len(path)-1].dependencies() {
			if next == a {
				return path
			}
			if next.Spec.Ready == "True" || seen[next] {
				continue
			}
			seen[next] = true
			if circle := follow(append(slices.Clip(path), next)); circle != nil {
				return circle
			}
		}
		return nil
	}
	return follow([]*Applier{a})
}

// MissingDependency returns a dependency that is known not to exist.
func (a *Applier) MissingDependency() (snapshot.Ref, bool) {
	for _, ref := range slices.Concat(a.Spec.DependsOn, a.Spec.Awaits) {
		if ref.IsFlux() && a.Cluster.ShowsAbsence(ref) && a.Cluster.Find(ref) == nil {
			return ref, true
		}
	}
	return snapshot.Ref{}, false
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
