package findings_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestWhatWasFoundDoesNotDependOnTheFilters(t *testing.T) {
	other := A("Namespace", "other").Label("team", "b").Entry("kubectl-edit Update", "spec.finalizers")
	snap := Cluster(Apps.Lists(Web, other), ByKubectl.Under(Apps), other.Under(Apps))
	options := report.Options{Baseline: snap, Policy: report.Policy{TeamLabel: "team"}}
	whole := report.Build(snap, options)
	if whole.Found != whole.Counts || whole.Found.Changes != 2 {
		t.Fatalf("found %+v, shown %+v", whole.Found, whole.Counts)
	}
	narrowed := map[string]*report.Report{}
	for team, part := range report.ByTeam(snap, options, whole) {
		narrowed["the part of team "+team] = part
	}
	for _, filter := range []report.Filter{
		{Rules: []string{"suspended"}}, {Verdicts: []report.Verdict{report.Sticks}}, {OnlyNew: true}, {Namespaces: []string{"other"}},
		{ExcludeNamespaces: []report.Pattern{"*"}}, {Labels: labels.SelectorFromSet(labels.Set{"team": "b"})}, {Team: new("b")},
	} {
		options.Filter = filter
		narrowed[filter.String()] = report.Build(snap, options)
	}
	for name, r := range narrowed {
		if r.Found != whole.Found || r.Coverage[0].Found != whole.Found || r.Counts.Changes == 2 {
			t.Errorf("%s: found %+v, shown %+v", name, r.Found, r.Counts)
		}
	}
}
