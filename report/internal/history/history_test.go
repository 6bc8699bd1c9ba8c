package history_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// lastOf audits each snapshot against the one before, as an archive does, and describes the last report.
func lastOf(nights ...*snapshot.Snapshot) string {
	options := report.Options{History: &report.History{}, Filter: report.Filter{Rules: []string{"out-of-band-change", "autoscaler-conflict"}}}
	r := (*report.Report)(nil)
	for _, snap := range nights {
		r = report.Build(snap, options)
		options.History = new(report.History)
		Must(0, json.Unmarshal(Must(json.Marshal(r.History)), options.History))
		if snap.Contexts[0].Failure == "" {
			options.Baseline = snap
		}
	}
	var said []string
	for _, f := range slices.Collect(r.Findings) {
		said = append(said, fmt.Sprint(f.Change, " ", f.Verdict))
	}
	for range r.Resolved {
		said = append(said, "resolved")
	}
	return strings.Join(said, ", ")
}

func TestAVerdictOutlastsTheBaselineThatSettledIt(t *testing.T) {
	type nights = []*snapshot.Snapshot
	byHand := Web.Entry("k9s Update +1h", Replicas)
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	declared := Applied(Release, Web, Replicas)
	undeclared := Applied(Release, Web)
	edited := Applied(Release, byHand)
	upgraded := func(o Object, fields ...string) *snapshot.Snapshot {
		snap := Applied(Release, o, fields...)
		entries := snap.Contexts[0].Find(o.Ref()).Entries
		entries[len(entries)-1].Time += 60
		return snap
	}
	autoscaler := A("HorizontalPodAutoscaler", "web").Says("scaleTargetRef: {kind: Deployment, name: web}")
	autoscaled := Cluster(Release.Lists(Web), Web.Entry("kube-controller-manager Update scale", Replicas).Under(Release), autoscaler)
	for name, c := range map[string]struct {
		nights
		want string
	}{
		"a declared field":                 {nights{declared, edited, edited, edited}, "unchanged deferred"},
		"an undeclared field":              {nights{undeclared, edited, edited, edited}, "unchanged sticks"},
		"over a night that was not read":   {nights{declared, edited, dead, edited}, "unchanged deferred"},
		"a removal":                        {nights{declared, undeclared, undeclared, undeclared}, "unchanged deferred"},
		"a removal that an upgrade undid":  {nights{declared, undeclared, undeclared, upgraded(Web, Replicas)}, "resolved"},
		"replicas that an autoscaler took": {nights{declared, autoscaled, autoscaled}, "unchanged deferred"},
		"with no night before the edit":    {nights{edited, edited}, "unchanged unknown"},
		"edited again after an upgrade":    {nights{undeclared, edited, upgraded(byHand)}, "unchanged unknown"},
		"due to be undone, and not undone": {nights{Applied(Apps, Web, Replicas), Applied(Apps, byHand), Applied(Apps, byHand)}, "unchanged unknown"},
	} {
		if got := lastOf(c.nights...); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAHistoryOfFormat1OpensWhole(t *testing.T) {
	var history report.History
	Must(0, json.Unmarshal(Must(os.ReadFile("testdata/history-v1.json")), &history, json.RejectUnknownMembers(true)))
	edited := Applied(Release, Web.Entry("k9s Update +1h", Replicas))
	if got := Only(t, edited, report.Options{Baseline: edited, History: &history}, "out-of-band-change"); got.Verdict != report.Deferred {
		t.Errorf("%+v", got)
	}
}
