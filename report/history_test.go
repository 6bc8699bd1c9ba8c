package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// lastOf audits each snapshot against the one before, as an archive does, and describes the last report.
func lastOf(nights ...*snapshot.Snapshot) string {
	options := Options{History: &History{}, Filter: Filter{Rules: []string{outOfBandChange.ID, autoscalerConflict.ID}}}
	r := (*Report)(nil)
	for _, taken := range nights {
		r = Build(taken, options)
		options.History = new(History)
		must(0, json.Unmarshal(must(json.Marshal(r.History)), options.History))
		if taken.Contexts[0].Failure == "" {
			options.Baseline = taken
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
	byHand := web.entry("k9s Update +1h", replicas)
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	declared := applied(release, web, replicas)
	undeclared := applied(release, web)
	edited := applied(release, byHand)
	upgraded := func(o object, fields ...string) *snapshot.Snapshot {
		taken := applied(release, o, fields...)
		entries := taken.Contexts[0].Find(o.ref()).Entries
		entries[len(entries)-1].Time += 60
		return taken
	}
	autoscaler := a("HorizontalPodAutoscaler", "web").says("scaleTargetRef: {kind: Deployment, name: web}")
	autoscaled := cluster(release.lists(web), web.entry("kube-controller-manager Update scale", replicas).under(release), autoscaler)
	for name, c := range map[string]struct {
		nights
		want string
	}{
		"a declared field":                 {nights{declared, edited, edited, edited}, "unchanged deferred"},
		"an undeclared field":              {nights{undeclared, edited, edited, edited}, "unchanged sticks"},
		"over a night that was not read":   {nights{declared, edited, dead, edited}, "unchanged deferred"},
		"a removal":                        {nights{declared, undeclared, undeclared, undeclared}, "unchanged deferred"},
		"a removal that an upgrade undid":  {nights{declared, undeclared, undeclared, upgraded(web, replicas)}, "resolved"},
		"replicas that an autoscaler took": {nights{declared, autoscaled, autoscaled}, "unchanged deferred"},
		"with no night before the edit":    {nights{edited, edited}, "unchanged unknown"},
		"edited again after an upgrade":    {nights{undeclared, edited, upgraded(byHand)}, "unchanged unknown"},
		"due to be undone, and not undone": {nights{applied(apps, web, replicas), applied(apps, byHand), applied(apps, byHand)}, "unchanged unknown"},
	} {
		if got := lastOf(c.nights...); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAHistoryOfFormat1OpensWhole(t *testing.T) {
	var history History
	must(0, json.Unmarshal(must(os.ReadFile("testdata/history-v1.json")), &history, json.RejectUnknownMembers(true)))
	edited := applied(release, web.entry("k9s Update +1h", replicas))
	if got := only(t, edited, Options{Baseline: edited, History: &history}, outOfBandChange.ID); got.Verdict != Deferred {
		t.Errorf("%+v", got)
	}
}
