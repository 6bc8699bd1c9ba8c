package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func wholeText(format Format, r *report.Report) string {
	text := rendered(format, r, Options{})
	if format == XLSX {
		text = cellsOf(text)
	}
	return strings.Join(strings.Fields(text), " ")
}

func TestNoFormatIsCleanWhenTheFiltersLeaveFindingsOut(t *testing.T) {
	r := &report.Report{
		Found: report.Counts{Errors: 1, Warnings: 24, Outages: 2}, Coverage: []report.Coverage{{Context: "prod", Read: true, Complete: true}},
		Findings: slices.Values([]report.Finding{}), Examined: slices.Values([]report.Examined{}),
	}
	for _, format := range Formats() {
		want := "The filters leave out 1 error and 24 warnings, with 2 outages among them."
		if format == JSON {
			want = `"found": { "errors": 1, "warnings": 24,`
		}
		if text := wholeText(format, r); !strings.Contains(text, want) || strings.Contains(text, "no errors or warnings") {
			t.Errorf("%s: %s", format, text)
		}
	}
}
