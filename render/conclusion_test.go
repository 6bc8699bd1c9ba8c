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
	for _, format := range allFormats() {
		want := "The filters leave out 1 error and 24 warnings, with 2 outages among them."
		if format == JSON {
			want = `"found": { "errors": 1, "warnings": 24,`
		}
		if text := wholeText(format, r); !strings.Contains(text, want) || strings.Contains(text, "no errors or warnings") {
			t.Errorf("%s: %s", format, text)
		}
	}
}

func TestEveryFormatTellsALateOrExpiredApproval(t *testing.T) {
	r := smallRegister()
	r.Changes[1].ApprovedAfterwards, r.Changes[2].ExpiredWaiver = true, waiver
	for _, format := range allFormats() {
		var out strings.Builder
		must(0, Register(&out, format, r, Options{Width: 300}))
		text, want := out.String(), []string{"approved afterwards", "expired on 2027-01-01: Sale week"}
		switch format {
		case XLSX:
			text = cellsOf(text)
		case JSON:
			want = []string{`"approvedAfterwards": true`, `"expiredWaiver": {`}
		default:
		}
		if !strings.Contains(text, want[0]) || !strings.Contains(text, want[1]) {
			t.Errorf("%s: %s", format, text)
		}
	}
}

func TestAPreviewFoldsTheChangedFieldsUnderEachObject(t *testing.T) {
	const image = "spec.template.spec.containers[name=app].image"
	r := smallPreview()
	r.Findings = slices.Values([]report.Finding{{
		Object: web, Severity: report.Info, Summary: "changes", Fields: []string{image, "spec.minReadySeconds"},
		Values: []report.Value{{Field: image, Declared: "app:2", Live: "app:1"}},
	}})
	const want = "  <details><summary>2 fields</summary>\n\n  - the image of container app: app:1 → app:2\n  - spec.minReadySeconds\n\n  </details>\n"
	if got := rendered(Markdown, r, Options{}); !strings.Contains(got, want) {
		t.Error(got)
	}
}
