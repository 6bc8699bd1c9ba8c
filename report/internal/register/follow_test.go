package register_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// rowsAfter records one reading a night, from two hours past noon, and describes the register's rows.
func rowsAfter(nights ...*snapshot.Snapshot) string {
	options := report.Options{History: &report.History{}, Ledger: &report.Ledger{}}
	for i, night := range nights {
		snap, context := *night, *night.Contexts[0]
		snap.TakenAt = Noon.Add(2*time.Hour).AddDate(0, 0, i)
		snap.Contexts, context.ReadAt, options.Run = []*snapshot.Context{&context}, snap.TakenAt, fmt.Sprint("night ", i)
		r := report.Build(&snap, options)
		options.Baseline, options.History, options.Ledger = &snap, r.History, r.Ledger
	}
	var said []string
	for _, row := range report.RegisterOf(options.Ledger, report.RegisterQuery{}).Changes {
		if row.Object.Name == Web.Name {
			said = append(said, strings.TrimSpace(fmt.Sprint(row.Action, " ", row.Status, " ", row.ClosedBy)))
		}
	}
	return strings.Join(said, ", ")
}

func TestHowAChangeEnds(t *testing.T) {
	type nights = []*snapshot.Snapshot
	const label = "metadata.labels.tier"
	other, ranSince := A("Deployment", "other"), Apps.Reconciled(30*time.Hour)
	declared := Applied(Apps, Web, Replicas)
	edited := Applied(Apps, Web.Entry("kubectl-edit Update +20h", Replicas))
	labelled := Applied(Apps, Web.Entry("k9s Update +20h", label), Replicas)
	deleted := Cluster(Apps.Lists(Web, other), other.Under(Apps))
	unread := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	for name, c := range map[string]struct {
		nights
		want string
	}{
		"it is still there":             {nights{declared, edited, edited}, "update open"},
		"the cluster is not read":       {nights{declared, edited, unread}, "update open"},
		"Flux takes the field back":     {nights{declared, edited, Applied(ranSince, Web, Replicas)}, "update reverted night 2"},
		"gone, and Flux has not run":    {nights{declared, edited, Applied(Apps.Reconciled(0), Web)}, "update closed night 2"},
		"the source declares the field": {nights{declared, labelled, Applied(ranSince, Web, Replicas, label)}, "update adopted night 2"},
		"a lasting field is removed":    {nights{declared, labelled, Applied(ranSince, Web, Replicas)}, "update closed night 2"},
		"the object is deleted by Flux": {nights{declared, edited, Applied(ranSince, other)}, "update closed night 2"},
		"Flux creates the object again": {nights{declared, deleted, Applied(ranSince, Web, Replicas)}, "delete reverted night 2"},
		"the source drops it as well":   {nights{declared, deleted, Applied(ranSince, other)}, "delete adopted night 2"},
		"the object is still not there": {nights{declared, deleted, deleted}, "delete open"},
	} {
		if got := rowsAfter(c.nights...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
