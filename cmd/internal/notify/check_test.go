package notify

import (
	"slices"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestChecksAndRunsTellEachThingOnce(t *testing.T) {
	hotfix := report.Finding{
		ID: "hotfix", Context: "prod", Severity: report.Warning, Change: report.New, Category: report.Changed, Time: time.Unix(100, 0),
	}
	named, repeated, failing := hotfix, hotfix, hotfix
	named.Users, repeated.Time = []string{"alice"}, time.Unix(200, 0)
	failing.ID, failing.Category = "failing", report.Stopped
	look := func(sequence int, isCheck, read bool, findings ...report.Finding) Run {
		return Run{
			Sequence: sequence, IsCheck: isCheck, Coverage: []report.Coverage{{Context: "prod", Read: read}},
			Report: &report.Report{Findings: slices.Values(findings)},
		}
	}
	check := func(findings ...report.Finding) Run { return look(2, true, true, findings...) }
	night := func(findings ...report.Finding) Run { return look(2, false, true, findings...) }
	for name, c := range map[string]struct {
		looks []Run
		want  []int
	}{
		"a change that lasts":          {[]Run{check(hotfix), check(hotfix), night(hotfix)}, []int{1, 0, 0}},
		"a change that comes back":     {[]Run{check(hotfix), check(), check(hotfix)}, []int{1, 0, 1}},
		"a change that is made again":  {[]Run{check(hotfix), check(repeated)}, []int{1, 1}},
		"a name that comes late":       {[]Run{check(hotfix), check(named), check(named)}, []int{1, 1, 0}},
		"a change after the last look": {[]Run{check(), night(hotfix)}, []int{0, 1}},
		"a cluster that was not read":  {[]Run{check(hotfix), look(2, true, false), check(hotfix)}, []int{1, 0, 0}},
		"an applier that flaps":        {[]Run{check(failing), check(), check(failing), night(failing)}, []int{1, 0, 0, 1}},
		"a check that overlaps a run":  {[]Run{night(hotfix), check(hotfix)}, []int{1, 0}},
		"checks that have stopped":     {[]Run{check(hotfix), night(), look(3, false, true, hotfix)}, []int{1, 0, 1}},
	} {
		var told state.Told
		var got []int
		for _, run := range c.looks {
			got = append(got, newsOf(run, report.Warning, &told).count)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: told %v findings, want %v", name, got, c.want)
		}
	}
}
