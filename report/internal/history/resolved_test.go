package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// reportsOf audits each snapshot against the one before, as an archive does.
func reportsOf(nights ...*snapshot.Snapshot) (reports []*report.Report) {
	options := report.Options{History: &report.History{}}
	for i, night := range nights {
		context := *night.Contexts[0]
		context.ReadAt = Noon.AddDate(0, 0, 1+i)
		snap := &snapshot.Snapshot{TakenAt: context.ReadAt, Contexts: []*snapshot.Context{&context}}
		r := report.Build(snap, options)
		options.History, reports = r.History, append(reports, r)
		if snap.Contexts[0].Failure == "" {
			options.Baseline = snap
		}
	}
	return reports
}

func named(name string, snap *snapshot.Snapshot) *snapshot.Snapshot {
	renamed := *snap.Contexts[0]
	renamed.Name, renamed.ClusterUID = name, "1"
	return &snapshot.Snapshot{TakenAt: snap.TakenAt, Contexts: []*snapshot.Context{&renamed}}
}

func TestAResolvedFindingSaysWhatItSaidAndGivesNoAdvice(t *testing.T) {
	type nights = []*snapshot.Snapshot
	declared, removed, edited := Applied(Apps, Web, Replicas), Applied(Apps, Web), Applied(Apps, Web.Entry("k9s Update +1h", Replicas))
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	for name, nights := range map[string]nights{
		"an edit that only the baseline could judge": {declared, edited, declared},
		"a removal":                      {declared, removed, declared},
		"over a night that was not read": {declared, edited, dead, declared},
		"a removal that took two nights": {declared, removed, removed, declared},
		"under a new name":               {named("prod", declared), named("prod", edited), named("production", declared)},
	} {
		reports := reportsOf(nights...)
		said, last := slices.Collect(reports[1].Findings)[0], reports[len(reports)-1]
		if slices.ContainsFunc(reports[:len(reports)-1], func(r *report.Report) bool { return len(r.Resolved) > 0 }) || len(last.Resolved) != 1 {
			t.Errorf("%s: it was resolved too soon, or not once: %v", name, last.Resolved)
			continue
		}
		got := last.Resolved[0]
		if got.Verdict != report.Reverted || got.Severity != said.Severity || got.Summary != said.Summary || !slices.Equal(got.Fields, said.Fields) ||
			got.Object != said.Object ||
			!got.FirstSeen.Equal(said.FirstSeen) || got.Context != last.Coverage[0].Context || got.Advice+got.Command+got.Undo != "" ||
			!strings.HasSuffix(got.Message, said.Summary+". Flux was due to undo it within "+said.Within+".") {
			t.Errorf("%s: %+v\nwas %+v", name, got, said)
		}
	}
}

func TestTheTrendDoesNotFallForWhatWasNotRead(t *testing.T) {
	edited := Applied(Apps, ByKubectl)
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	var got []string
	for _, point := range reportsOf(edited, Cluster(Apps.Lists(Web)), dead, edited, Applied(Apps, Web))[4].History.Trend {
		got = append(got, fmt.Sprint(point.Counts.Errors, " ", point.Partial))
	}
	if want := []string{"1 false", "1 true", "1 true", "1 false", "0 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
