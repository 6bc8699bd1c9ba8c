package verdict_test

import (
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

func TestEveryKindOfApplierHasItsOwnBehaviourAndWords(t *testing.T) {
	for _, kind := range snapshot.ApplierKinds {
		by := Applier(kind.Kind, "applier")
		by.Type = snapshot.Type{GroupKind: kind.GroupKind, Version: "v1"}
		snap := Applied(by, Web, Replicas)
		traits := verdict.NewFleet(snap, &report.Options{}).Clusters[0].Applier(by.Ref()).Traits()
		if slices.Contains([]string{traits.PathNoun, traits.Declarer, traits.AssumedRelease, traits.KeepMarker}, "") || traits.Needs.Input == "" ||
			traits.Freeze == nil && traits.WithoutFreeze == "" || traits.Freeze != nil && traits.Freeze.Reader != kind.Manager {
			t.Errorf("%s has the traits %+v", kind.Kind, traits)
		}
		if got := Forecast(snap, Web, Replicas, "k9s"); got.Verdict == report.Sticks || got.Verdict == report.Unknown {
			t.Errorf("under a %s: %+v", kind.Kind, got)
		}
	}
}
