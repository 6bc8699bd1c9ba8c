package reconcile

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

const dependencyNotReady = "DependencyNotReady"

func specOf(applier *snapshot.Object) *snapshot.Applier { return applier.Detail.Applier }

// applier returns the one with that identity, or nil.
func (c *Cluster) applier(ref snapshot.Ref) *snapshot.Object {
	if object := c.context.Find(ref); object != nil && object.Details().Applier != nil {
		return object
	}
	return nil
}

// IsWaiting reports whether a dependency holds the applier up, or will at its next turn.
func (a *Applier) IsWaiting() bool {
	blocker := a.cluster.directBlocker(a.Object)
	return a.Spec.Ready == "False" && a.Spec.Reason == dependencyNotReady || blocker != nil && specOf(blocker).Ready == "False"
}

func (a *Applier) causeOfWait() Cause {
	if circle := a.cluster.circleFrom([]snapshot.Ref{a.Ref()}, map[snapshot.Ref]bool{}); circle != nil {
		return Cause{Kind: WaitsInCircle, Objects: circle}
	}
	var awaited []snapshot.Ref
	for _, ref := range slices.Concat(a.Spec.DependsOn, a.Spec.Awaits) {
		if ref.IsFlux() && a.cluster.showsAbsence(ref) && a.cluster.context.Find(ref) == nil {
			return Cause{Kind: WaitsForMissing, Objects: []snapshot.Ref{ref}}
		}
		if dependency := a.cluster.applier(ref); dependency == nil || specOf(dependency).Ready != "True" || slices.Contains(a.Spec.Awaits, ref) {
			awaited = append(awaited, ref)
		}
	}
	switch root := a.rootBlocker(); {
	case root == nil:
		return Cause{Kind: Waits, Objects: awaited}
	case ownership.IsSuspended(root):
		return Cause{Kind: WaitsForSuspended, Objects: []snapshot.Ref{root.Ref()}}
	default:
		return Cause{Kind: WaitsForFailing, Objects: []snapshot.Ref{root.Ref()}}
	}
}

// circleFrom follows dependencies that are not ready from the end of the path, and returns the path if that leads back to its start.
func (c *Cluster) circleFrom(path []snapshot.Ref, seen map[snapshot.Ref]bool) []snapshot.Ref {
	last := c.applier(path[len(path)-1])
	if last == nil || len(path) > 1 && specOf(last).Ready == "True" || seen[last.Ref()] {
		return nil
	}
	seen[last.Ref()] = true
	for _, next := range slices.Concat(specOf(last).DependsOn, specOf(last).Awaits) {
		if next == path[0] {
			return path
		}
		if circle := c.circleFrom(append(slices.Clip(path), next), seen); circle != nil {
			return circle
		}
	}
	return nil
}

// rootBlocker returns the dependency to repair, or nil. It looks past those that only wait for another.
func (a *Applier) rootBlocker() *snapshot.Object {
	blocker, seen := a.cluster.directBlocker(a.Object), map[*snapshot.Object]bool{a.Object: true}
	for blocker != nil && specOf(blocker).Reason == dependencyNotReady {
		seen[blocker] = true
		next := a.cluster.directBlocker(blocker)
		if ownership.IsSuspended(blocker) || next == nil || seen[next] {
			break
		}
		blocker = next
	}
	return blocker
}

// directBlocker returns a dependency that is failing or, if none is, one that is suspended. It may be nil.
func (c *Cluster) directBlocker(applier *snapshot.Object) (blocker *snapshot.Object) {
	for _, ref := range specOf(applier).DependsOn {
		switch dependency := c.applier(ref); {
		case dependency == nil:
		case specOf(dependency).Ready == "False":
			return dependency
		case ownership.IsSuspended(dependency):
			blocker = dependency
		}
	}
	return blocker
}

// usualWait is how long appliers may wait for each other after an ordinary commit.
const usualWait = 15 * time.Minute

// waitsItsTurn reports whether the wait is recent, and leads only to appliers that are well or are waiting too.
func (a *Applier) waitsItsTurn() bool {
	seen := map[*snapshot.Object]bool{}
	var isWell func(at *snapshot.Object) bool
	isWell = func(at *snapshot.Object) bool {
		if at == nil || seen[at] {
			return at != nil && at != a.Object // A cycle never ends.
		}
		seen[at] = true
		spec := specOf(at)
		if ownership.IsSuspended(at) || spec.Ready == "False" && spec.Reason != dependencyNotReady {
			return false
		}
		return spec.Ready != "False" ||
			len(spec.DependsOn) > 0 && !slices.ContainsFunc(spec.DependsOn, func(ref snapshot.Ref) bool { return !isWell(a.cluster.applier(ref)) })
	}
	return a.Spec.Failure != nil && a.cluster.context.ReadAt.Sub(a.Spec.Failure.Since.UTC()) < usualWait && isWell(a.Object)
}
