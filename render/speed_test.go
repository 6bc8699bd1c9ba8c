package render

import (
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

// BenchmarkFormats writes an audit with 30,000 findings of a few causes.
func BenchmarkFormats(b *testing.B) {
	r := smallAudit()
	findings := slices.Repeat(slices.Collect(r.Findings), 5000)
	slices.SortStableFunc(findings, func(x, y report.Finding) int { return len(x.Message) - len(y.Message) })
	for i := range findings {
		findings[i].ID, findings[i].Object.Name = "fa"+strconv.Itoa(i), "web-"+strconv.Itoa(i)
	}
	r.Findings, r.Counts = slices.Values(findings), report.Counts{Errors: 5000, Warnings: 15_000, Info: 5000, Waived: 5000}
	for _, format := range []Format{CSV, JSON, Markdown, HTML, XLSX} {
		b.Run(string(format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(0, Report(io.Discard, format, r, Options{}))
			}
		})
	}
}
