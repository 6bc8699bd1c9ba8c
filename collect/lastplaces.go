package collect

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// resetPlaces gives an applier whose build is the last run's the places of that run. Those of any other that was built are yet to be found.
func (s *sources) resetPlaces() {
	var earlier map[*snapshot.Context]*snapshot.Context
	if s.Earlier != nil && len(s.Checkouts) == 0 {
		earlier = snapshot.Counterparts(s.snap.Contexts, s.Earlier.Contexts)
	}
	for _, home := range s.snap.Contexts {
		last := earlier[home]
		if last == nil || slices.ContainsFunc(home.Objects, func(o *snapshot.Object) bool { return mayMovePlaces(o, last) }) {
			last = &snapshot.Context{}
		}
		for _, object := range home.Objects {
			if object.Detail != nil && object.Detail.Applier != nil && object.Detail.Applier.Build != nil {
				object.Detail.Applier.Places = lastPlaces(object, last)
			}
		}
	}
}

func detailIn(last *snapshot.Context, object *snapshot.Object) snapshot.Detail {
	return cmp.Or(last.Find(object.Ref()), &snapshot.Object{}).Details()
}

// mayMovePlaces tells a source with a new revision, since a field may be set in any source, and a new autoscaler, whose replicas need a place.
func mayMovePlaces(object *snapshot.Object, last *snapshot.Context) bool {
	switch now := object.Detail; {
	case now == nil:
	case now.Artifact != nil && object.Kind != "HelmChart":
		then := detailIn(last, object).Artifact
		return then == nil || then.Revision != now.Artifact.Revision
	case now.Scales != nil:
		then := detailIn(last, object).Scales
		return then == nil || *then != *now.Scales
	}
	return false
}

// lastPlaces is nil unless the build is the last run's.
func lastPlaces(applier *snapshot.Object, last *snapshot.Context) []snapshot.Place {
	if then := detailIn(last, applier).Applier; then != nil && then.Build == applier.Detail.Applier.Build {
		return append([]snapshot.Place{}, then.Places...)
	}
	return nil
}
