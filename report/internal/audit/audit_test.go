package audit_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestAnIDSurvivesAChangeOfVerdictVersionAndAlias(t *testing.T) {
	older := ByKubectl
	older.Type.Version = "v1beta2"
	first := Only(t, Applied(Apps, ByKubectl), report.Options{}, "out-of-band-change")
	second := Only(t, Applied(Apps.NotReady("BuildFailed"), older), report.Options{Policy: report.Policy{Aliases: map[string]string{"prod": "p"}}},
		"out-of-band-change")
	// Waivers and tickets hold ids, so this one may never change.
	if first.ID != "fa9aceef4357d0ac" || second.ID != first.ID || second.Verdict == first.Verdict || second.Context != "p" {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestFiltersNarrowFindingsAndStillConsultAppliers(t *testing.T) {
	snap := Cluster(Apps.Lists(Web, Settings), ByKubectl.Label("tier", "web").Under(Apps), Settings.Entry("k9s Update", "data.other").Under(Apps))
	for want, filter := range map[string]report.Filter{
		"web reverted;": {Labels: Must(labels.Parse("tier=web"))}, "settings unknown;": {Verdicts: []report.Verdict{report.Unknown}},
		"settings reverted;web reverted;": {Severity: report.Error, Namespaces: []string{"shop"}}, "": {ExcludeNamespaces: []report.Pattern{"sh*"}},
	} {
		got := ""
		for _, f := range Findings(snap, report.Options{Filter: filter}, "") {
			got += f.Object.Name + " " + string(f.Verdict) + ";"
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", filter.String(), got, want)
		}
	}
}

func TestWaiversKeepFindingsVisibleAndExpire(t *testing.T) {
	snap := Applied(Apps, Web.Entry("kubectl-edit Update", Replicas, App+".image"))
	for waiver, want := range map[*report.Waiver]report.WaiverStatus{
		{Cluster: "pr*", Kind: "deployment", Manager: "kubectl-*"}: report.WaiverActive, {Field: "spec.*"}: report.WaiverActive,
		{Field: Replicas}:            report.WaiverUnused,
		{Name: "web", Expires: Noon}: report.WaiverActive, {Name: "web", Expires: Noon.Add(-time.Second)}: report.WaiverExpired,
	} {
		r := report.Build(snap, report.Options{Policy: report.Policy{Waivers: []*report.Waiver{waiver}}})
		if found := slices.Collect(r.Findings); r.Waivers[0].Status != want || r.Reaches(report.Info) == (want == report.WaiverActive) ||
			(found[0].Waiver != nil) != (want == report.WaiverActive) {
			t.Errorf("%s is %s, want %s", waiver, r.Waivers[0].Status, want)
		}
	}
}

func TestAPolicyRanksNamesAndAssignsTeams(t *testing.T) {
	snap := Cluster(A("Namespace", "shop").Label("team", "checkout"), Apps.Reconciled(time.Minute).Lists(Web),
		Web.Under(Apps).Entry("k9s Update", Replicas).Entry("manager Update", "spec.paused"))
	got := Only(t, snap, report.Options{Policy: report.Policy{
		TeamLabel: "team", Managers: []report.Manager{{Name: "manager", Class: "controller"}},
		Severities: []report.SeverityOverride{{Verdict: report.Sticks, Severity: report.Error}, {Rule: "out-of-band-change", Severity: report.Info}},
	}}, "")
	if got.Team != "checkout" || got.Severity != report.Error {
		t.Errorf("%+v", got)
	}
}

func TestAFleetsFindingsAreCountedByClusterAndCanBeReadTwice(t *testing.T) {
	var dumps []collect.File
	for i := range 7 {
		dumps = append(dumps, DumpOf(fmt.Sprint("cluster-", i), Apps.Lists(Web), ByKubectl.Under(Apps)))
	}
	r := report.Build(FleetOf(dumps...), report.Options{})
	all := slices.Collect(r.Findings)
	if len(all) != 7 || !reflect.DeepEqual(all, slices.Collect(r.Findings)) || r.Counts.Undone != 7 ||
		r.Coverage[6].Counts.Errors != 1 {
		t.Fatalf("%+v\n%+v", r, all)
	}
}

func TestAnAuditStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := report.BuildContext(ctx, Applied(Apps, ByKubectl), report.Options{}); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("%+v, %v", r, err)
	}
}
