package register_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestADeletionNamesNoOneIfItMayHaveBeenMadeAgainAfterTheLogsEnd(t *testing.T) {
	other := A("Deployment", "other")
	for name, c := range map[string]struct {
		applied, logEnds time.Duration
		want             string
	}{
		"the log runs to the reading": {2 * time.Hour, 3 * time.Hour, "[bob] open"},
		"Flux has not applied since":  {0, time.Hour, "[bob] open"},
		"Flux applied after its end":  {2 * time.Hour, time.Hour, "[] open, [bob] unknown"},
	} {
		snap := Cluster(Apps.Lists(Web, other).Reconciled(c.applied), other.Under(Apps))
		snap.Contexts[0].ReadAt = Noon.Add(3 * time.Hour)
		snap.Contexts[0].AuditLog = &snapshot.AuditLog{
			From: Noon, To: Noon.Add(c.logEnds), Hours: []snapshot.LoggedHour{{From: Noon, To: Noon.Add(c.logEnds)}},
			Logged: []snapshot.LoggedWrite{{Time: Noon.Add(time.Hour), Object: Web.Ref(), Action: snapshot.Deleted, User: "bob"}},
		}
		var rows []string
		for _, row := range report.RegisterOf(report.Build(snap, report.Options{Ledger: &report.Ledger{}}).Ledger, report.RegisterQuery{}).Changes {
			if row.Object.Name == Web.Name {
				rows = append(rows, fmt.Sprint(row.Users, " ", row.Status))
			}
		}
		if got := strings.Join(slices.Sorted(slices.Values(rows)), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARootThatSomeoneMadeIsCreatedAndNotChanged(t *testing.T) {
	root := A("GitRepository", "fleet").Entry("kubectl-create Update", "spec.url").Entry("kubectl-edit Update +1h", "spec.interval")
	snap := Cluster(root)
	snap.Contexts[0].Objects[0].Created = snapshot.Time(Noon.Unix())
	var rows []string
	for _, row := range (recorded{}).then(day, snap, "prod").register(report.RegisterQuery{}).Changes {
		rows = append(rows, fmt.Sprint(row.Action, " ", row.Fields))
	}
	if got := strings.Join(slices.Sorted(slices.Values(rows)), ", "); got != "create [], update [spec.interval]" {
		t.Error(got)
	}
}
