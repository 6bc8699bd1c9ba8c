package summary

import (
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestAConclusionSpeaksOfAllThatWasFound(t *testing.T) {
	whole := []report.Coverage{{Read: true, Complete: true}}
	for want, r := range map[string]report.Report{
		"There are no errors or warnings, and the audit is complete.":         {Coverage: whole, Found: report.Counts{Info: 3}},
		"The filters leave out 24 warnings. There is nothing else to act on.": {Coverage: whole, Found: report.Counts{Warnings: 24}},
		"Nothing is open. 2 findings waived.":                                 {Coverage: whole, Found: report.Counts{Waived: 2}},
		"The filters leave out 3 info findings, with 1 stopped applier among them. There is nothing else to act on.": {
			Coverage: whole, Found: report.Counts{Info: 3, Stopped: 1},
		},
		"What was read has nothing to act on. Only namespace shop was read.": {
			Coverage: []report.Coverage{{Read: true, Complete: true, Namespaces: []string{"shop"}}},
		},
		"This change deletes 3 objects. The filters leave out 1 error. 2 effects waived.": {
			Preview: true, Coverage: whole, Found: report.Counts{Errors: 1, Waived: 2}, Harms: map[string]int{"object-pruned": 3},
		},
		"Nothing is deleted, wiped or refused in what was examined. The filters leave out 1 warning.": {
			Preview: true, Coverage: whole, Found: report.Counts{Warnings: 1}, Harms: map[string]int{"field-taken": 1},
		},
	} {
		r.Findings = slices.Values([]report.Finding{})
		if got := Of(&r, false).Conclusion; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := OfRegister(&report.Register{Scope: "users bob"}).Conclusion; got != "No change matches the filters (users bob). There may be others." {
		t.Error(got)
	}
}
