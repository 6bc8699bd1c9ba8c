package report

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var (
	byKubectl = web.entry("kubectl-edit Update", replicas)
	settings  = a("ConfigMap", "settings").entry("kubectl-edit Update", "data.mode")
)

func TestAnIDSurvivesAChangeOfVerdictVersionAndAlias(t *testing.T) {
	older := byKubectl
	older.kind.Version = "v1beta2"
	first := only(t, applied(apps, byKubectl), Options{}, outOfBandChange.ID)
	second := only(t, applied(apps.notReady("BuildFailed"), older), Options{Policy: Policy{Aliases: map[string]string{"prod": "p"}}},
		outOfBandChange.ID)
	// Waivers and tickets hold ids, so this one may never change.
	if first.ID != "fa9aceef4357d0ac" || second.ID != first.ID || second.Verdict == first.Verdict || second.Context != "p" {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestAFindingIsResolvedOnlyIfItsKindWasReadBothTimes(t *testing.T) {
	baseline := cluster(apps.lists(web, settings), byKubectl.under(apps), settings.under(apps))
	denied := cluster(apps.lists(web, settings), a("Deployment", "other"), a("ConfigMap", "other"))
	denied.Contexts[0].Unread = []snapshot.Unread{{GroupKind: settings.kind.GroupKind, Resource: "configmaps", Cause: snapshot.Denied}}
	dead := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "prod", Failure: "refused"}}}
	for name, c := range map[string]struct {
		taken *snapshot.Snapshot
		want  string
	}{
		"mended":         {cluster(apps.lists(web, settings), web.under(apps), settings.under(apps)), "unchanged settings, resolved web"},
		"changed anew":   {cluster(apps.lists(web), byKubectl.under(apps).entry("kubectl-set Update", "spec.paused")), "unchanged web, new web"},
		"denied":         {denied, "resolved web"},
		"not in a dump":  {cluster(apps.lists(web, settings)), ""},
		"a dead cluster": {dead, ""},
	} {
		r := Build(c.taken, Options{Baseline: baseline})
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
		taken := applied(apps, byKubectl)
		taken.Contexts[0].Name = name
		taken.Contexts[0].ClusterUID = uid
		taken.Contexts[0].Origin = snapshot.Live
		return taken
	}
	for baseline, want := range map[*snapshot.Snapshot]Change{
		reading("old-name", "1"): Unchanged, reading("prod", "2"): New, reading("prod", ""): Unchanged, reading("other", ""): New,
	} {
		if got := only(t, reading("prod", "1"), Options{Baseline: baseline}, ""); got.Change != want {
			t.Errorf("against %+v it is %s", baseline.Contexts[0], got.Change)
		}
	}
}

func TestFiltersNarrowFindingsAndStillConsultAppliers(t *testing.T) {
	taken := cluster(apps.lists(web, settings), byKubectl.label("tier", "web").under(apps), settings.entry("k9s Update", "data.other").under(apps))
	for want, filter := range map[string]Filter{
		"web reverted;": {Labels: must(labels.Parse("tier=web"))}, "settings unknown;": {Verdicts: []Verdict{Unknown}},
		"settings reverted;web reverted;": {Severity: Error, Namespaces: []string{"shop"}}, "": {ExcludeNamespaces: []Pattern{"sh*"}},
	} {
		got := ""
		for _, f := range findings(taken, Options{Filter: filter}, "") {
			got += f.Object.Name + " " + string(f.Verdict) + ";"
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", filter.String(), got, want)
		}
	}
}

func TestWaiversKeepFindingsVisibleAndExpire(t *testing.T) {
	taken := applied(apps, web.entry("kubectl-edit Update", replicas, app+".image"))
	for waiver, want := range map[*Waiver]WaiverStatus{
		{Cluster: "pr*", Kind: "deployment", Manager: "kubectl-*"}: WaiverActive, {Field: "spec.*"}: WaiverActive, {Field: replicas}: WaiverUnused,
		{Name: "web", Expires: noon}: WaiverActive, {Name: "web", Expires: noon.Add(-time.Second)}: WaiverExpired,
	} {
		r := Build(taken, Options{Policy: Policy{Waivers: []*Waiver{waiver}}})
		if found := slices.Collect(r.Findings); r.Waivers[0].Status != want || r.Reaches(Info) == (want == WaiverActive) ||
			(found[0].Waiver != nil) != (want == WaiverActive) {
			t.Errorf("%s is %s, want %s", waiver, r.Waivers[0].Status, want)
		}
	}
}

func TestAPolicyRanksNamesAndAssignsTeams(t *testing.T) {
	taken := cluster(a("Namespace", "shop").label("team", "checkout"), apps.reconciled(time.Minute).lists(web),
		web.under(apps).entry("k9s Update", replicas).entry("manager Update", "spec.paused"))
	got := only(t, taken, Options{Policy: Policy{
		TeamLabel: "team", Managers: []Manager{{Name: "manager", Class: "controller"}},
		Severities: []SeverityOverride{{Verdict: Sticks, Severity: Error}, {Rule: outOfBandChange.ID, Severity: Info}},
	}}, "")
	if got.Team != "checkout" || got.Severity != Error {
		t.Errorf("%+v", got)
	}
}

func TestDenialIsAGapOnlyForKindsThatFluxHasOrApplies(t *testing.T) {
	taken := applied(apps, web)
	for _, o := range []object{web, alert, settings} {
		taken.Contexts[0].Unread = append(taken.Contexts[0].Unread,
			snapshot.Unread{GroupKind: o.kind.GroupKind, Resource: strings.ToLower(o.kind.Kind) + "s", Cause: snapshot.Denied})
	}
	got := CoverageOf(taken)[0]
	if got.Complete || len(got.Gaps) != 2 || len(got.Notes) != 1 ||
		!strings.Contains(got.Gaps[0].Reason, `{apiGroups: ["apps"], resources: ["deployments"], verbs: [get, list]}`) {
		t.Errorf("%+v", got)
	}
}

func TestOneCauseOnManyClustersIsCountedOnce(t *testing.T) {
	var dumps []collect.File
	for i := range 7 {
		dumps = append(dumps, dumpOf(fmt.Sprint("cluster-", i), apps.lists(web), byKubectl.under(apps)))
	}
	r := Build(fleetOf(dumps...), Options{})
	all := slices.Collect(r.Findings)
	if len(all) != 7 || !reflect.DeepEqual(all, slices.Collect(r.Findings)) || len(r.Causes) != 1 || r.Counts.Undone != 7 ||
		r.Coverage[6].Counts.Errors != 1 {
		t.Fatalf("%+v\n%+v", r, all)
	}
	if cause := r.Causes[0]; cause.Contexts != 7 || cause.Count != 7 || !reflect.DeepEqual(*cause.Example, all[0]) || len(cause.Others) != 4 ||
		!reflect.DeepEqual(*cause.Others[3], all[4]) {
		t.Errorf("%+v", cause)
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern Pattern
		text    string
		want    bool
	}{
		{"*/prod-?", "arn:aws:eks:eu-west-1:111122223333:cluster/prod-1", true}, {"*[name=app].image", app + ".image", true},
		{"a*b", "abab", true}, {"a*b", "aba", false}, {"prod", "prod-1", false}, {"**", "", true},
	} {
		if c.pattern.Matches(c.text) != c.want {
			t.Errorf("%q on %q is not %v", c.pattern, c.text, c.want)
		}
	}
}
