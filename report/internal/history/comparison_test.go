package history_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestAFindingIsResolvedOnlyIfItsKindWasReadBothTimes(t *testing.T) {
	baseline := Cluster(Apps.Lists(Web, Settings), ByKubectl.Under(Apps), Settings.Under(Apps))
	denied := Cluster(Apps.Lists(Web, Settings), A("Deployment", "other"), A("ConfigMap", "other"))
	denied.Contexts[0].Unread = []snapshot.Unread{{GroupKind: Settings.Type.GroupKind, Resource: "configmaps", Cause: snapshot.Denied}}
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	for name, c := range map[string]struct {
		snap *snapshot.Snapshot
		want string
	}{
		"mended":         {Cluster(Apps.Lists(Web, Settings), Web.Under(Apps), Settings.Under(Apps)), "unchanged settings, resolved web"},
		"changed anew":   {Cluster(Apps.Lists(Web), ByKubectl.Under(Apps).Entry("kubectl-set Update", "spec.paused")), "unchanged web, new web"},
		"denied":         {denied, "new web, resolved web"},
		"not in a dump":  {Cluster(Apps.Lists(Web, Settings)), ""},
		"a dead cluster": {dead, ""},
	} {
		r := report.Build(c.snap, report.Options{Baseline: baseline})
		var got []string
		for _, f := range slices.Collect(r.Findings) {
			got = append(got, string(f.Change)+" "+f.Object.Name)
		}
		for _, f := range r.Resolved {
			got = append(got, string(f.Change)+" "+f.Object.Name)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestContextsPairByIdentityBeforeName(t *testing.T) {
	reading := func(name, uid string) *snapshot.Snapshot {
		snap := Applied(Apps, ByKubectl)
		snap.Contexts[0].Name = name
		snap.Contexts[0].ClusterUID = uid
		snap.Contexts[0].Origin = snapshot.Live
		return snap
	}
	for baseline, want := range map[*snapshot.Snapshot]report.Change{
		reading("old-name", "1"): report.Unchanged, reading("prod", "2"): report.New, reading("prod", ""): report.Unchanged,
		reading("other", ""): report.New,
	} {
		if got := Only(t, reading("prod", "1"), report.Options{Baseline: baseline}, ""); got.Change != want {
			t.Errorf("against %+v it is %s", baseline.Contexts[0], got.Change)
		}
	}
}
