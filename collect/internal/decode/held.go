package decode

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// MayBeHeldBack reports whether a Kustomization may have values for an object that it does not apply: it or its source is suspended,
// it fails on the object, or the object has an opt-out, live or declared. live may be nil, and find looks up the source.
func MayBeHeldBack(kustomization *snapshot.Object, declared snapshot.Metadata, live *snapshot.Object, find func(snapshot.Ref) *snapshot.Object) bool {
	applier := kustomization.Details().Applier
	if live == nil || applier == nil || applier.Source == nil {
		return false
	}
	source := find(*applier.Source)
	failsOnIt := applier.Failure != nil &&
		slices.ContainsFunc(applier.Failure.Objects, func(named snapshot.Ref) bool { return named.Kind == live.Kind && named.Name == live.Name })
	return failsOnIt || kustomization.Is(snapshot.Suspended) || source != nil && source.Is(snapshot.Suspended) ||
		slices.ContainsFunc([]snapshot.Pairs{live.Labels, live.Annotations, declared.Labels, declared.Annotations}, mayStopApply)
}

func mayStopApply(pairs snapshot.Pairs) bool {
	return strings.EqualFold(pairs.Get("kustomize.toolkit.fluxcd.io/reconcile"), "disabled") || pairs.Has("kustomize.toolkit.fluxcd.io/ssa")
}
