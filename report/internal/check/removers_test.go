package check_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestALogThatEndsEarlyNamesNoOneForADeletionThatFluxMayHaveUndone(t *testing.T) {
	other := A("Deployment", "other")
	for name, c := range map[string]struct {
		applied, logEnds time.Duration
		want             []string
	}{
		"the log runs to the reading": {2 * time.Hour, 3 * time.Hour, []string{"bob"}},
		"Flux has not applied since":  {0, time.Hour, []string{"bob"}},
		"Flux applied after its end":  {2 * time.Hour, time.Hour, nil},
	} {
		snap := Cluster(Apps.Lists(Web, other).Reconciled(c.applied), other.Under(Apps))
		snap.Contexts[0].ReadAt = Noon.Add(3 * time.Hour)
		snap.Contexts[0].AuditLog = &snapshot.AuditLog{From: Noon, To: Noon.Add(c.logEnds), Logged: []snapshot.LoggedWrite{
			{Time: Noon.Add(time.Hour), Object: Web.Ref(), Action: snapshot.Deleted, User: "bob"},
		}}
		if got := Only(t, snap, report.Options{}, "object-missing").Users; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
