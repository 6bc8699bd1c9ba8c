package coverage_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestDenialIsAGapOnlyForKindsThatFluxHasOrApplies(t *testing.T) {
	snap := Applied(Apps, Web)
	for _, o := range []Object{Web, Alert, Settings} {
		snap.Contexts[0].Unread = append(snap.Contexts[0].Unread,
			snapshot.Unread{GroupKind: o.Type.GroupKind, Resource: strings.ToLower(o.Type.Kind) + "s", Cause: snapshot.Denied})
	}
	got := report.CoverageOf(snap)[0]
	if got.Complete || len(got.Gaps) != 2 || len(got.Notes) != 1 ||
		!strings.Contains(got.Gaps[0].Reason, `{apiGroups: ["apps"], resources: ["deployments"], verbs: [get, list]}`) {
		t.Errorf("%+v", got)
	}
}

func TestAnAuditLogThatWasNotReadWholeIsAGap(t *testing.T) {
	snap := Applied(Apps, Web)
	snap.Contexts[0].AuditLog = &snapshot.AuditLog{Gaps: []snapshot.LogGap{{From: Noon, Reason: "a.gz is cut off"}, {Dropped: 2}}}
	got := report.CoverageOf(snap)[0]
	if !got.Failed() || len(got.Gaps) != 2 || got.Gaps[0].Reason != "a.gz is cut off; writes from 2026-12-25 12:00 UTC may be missing" ||
		!strings.Contains(got.Gaps[1].Reason, "by 2 writes") {
		t.Errorf("%+v", got)
	}
}
