package workbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	summaryName            = "Summary"
	summaryColumns         = 12
	notRead                = "NOT READ"
	labelWidth, countWidth = 30, 12.5
)

// summarySheet lays out the Summary sheet from the top down. Charts need a sheet that is not streamed.
type summarySheet struct {
	*workbook
	row int
}

// openSummary begins the sheet with what a reader sees first.
func (b *workbook) openSummary(brief *summary.Brief) *summarySheet {
	b.check(b.SetSheetName("Sheet1", summaryName))
	b.fitToPageWidth(summaryName)
	b.check(b.SetSheetView(summaryName, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	b.check(b.SetColWidth(summaryName, "A", "A", labelWidth))
	b.check(b.SetColWidth(summaryName, "B", "L", countWidth))
	s := &summarySheet{workbook: b}
	s.put(b.title, brief.Title)
	s.note("Conclusion", brief.Conclusion, s.top)
	s.note("Coverage", brief.Coverage, s.top)
	for _, gap := range brief.Gaps[:min(len(brief.Gaps), mostNotes)] {
		s.note(notRead, gap, s.alarm)
	}
	if len(brief.Gaps) > mostNotes {
		s.note(notRead, fmt.Sprintf("and %d more, on the Coverage sheet", len(brief.Gaps)-mostNotes), s.alarm)
	}
	for _, notice := range brief.Notices {
		s.note("Note", notice, s.caution)
	}
	const few = 5
	for i, item := range brief.First(few) {
		if i == 0 {
			s.begin("First to act on")
		}
		style := map[string]int{"error": s.alarm, "warning": s.caution}[item.Mark]
		s.note(item.Mark, strings.TrimSuffix(item.Lead+": "+item.Names(few)+". Next: "+item.Next, ". Next: "), cmp.Or(style, s.top))
	}
	return s
}

func (b *workbook) summarySheet(r *report.Report) {
	s := b.openSummary(summary.Of(r, false))
	s.begin("This audit")
	s.scope(r)
	s.pageBreak()
	s.counts(r)
	s.clusters(r)
	if r.History != nil && len(r.History.Trend) > 1 {
		s.pageBreak()
	}
	if r.History != nil {
		s.trend(r.History.Trend)
	}
	s.begin("Legend")
	for _, q := range summary.Questions {
		s.note(q.Label, q.Meaning, s.wrap)
	}
	s.note(notRead, "Nothing is known of this cluster or kind. It is not clean; the Coverage sheet gives the cause.", s.wrap)
	s.note("Manager", "The name under which a tool wrote a field. It names a tool, and not a person.", s.wrap)
	s.note("Applier", "The Kustomization, HelmRelease, ResourceSet or FluxInstance that keeps an object as its source says.", s.wrap)
}

// pageBreak keeps a chart from being cut in two.
func (s *summarySheet) pageBreak() { s.check(s.InsertPageBreak(summaryName, cellName(1, s.row+2))) }

// put writes the next row. Every text goes through it, and is stored as a string whatever it begins with.
func (s *summarySheet) put(style int, values ...any) {
	s.row++
	for i, value := range values {
		if text, isText := value.(string); isText {
			value = safetext.Cell(text)
		}
		s.check(s.SetCellValue(summaryName, cellName(i+1, s.row), value))
	}
	s.paint(1, len(values), style)
}

func (s *summarySheet) paint(from, to, style int) {
	s.check(s.SetCellStyle(summaryName, cellName(from, s.row), cellName(to, s.row), style))
}

func (s *summarySheet) begin(heading string) {
	s.row++
	s.put(s.heading, heading)
}

// note writes a label and a text that runs across the page.
func (s *summarySheet) note(label, text string, labelStyle int) {
	text = safetext.Shortened(text, longestText)
	s.put(s.wrap, label, text)
	s.paint(1, 1, labelStyle)
	s.check(s.MergeCell(summaryName, cellName(2, s.row), cellName(summaryColumns, s.row)))
	s.check(s.SetRowHeight(summaryName, s.row, float64(lineHeight*linesOf(text, countWidth*(summaryColumns-1)))))
}

func (s *summarySheet) scope(r *report.Report) {
	var readers []string
	for _, c := range r.Coverage {
		if c.Read {
			readers = append(readers, cmp.Or(c.Reader, "not recorded (a dump)"))
		}
	}
	s.note("Scope", cmp.Or(r.Scope, "Every Flux object, and what Flux applies, in all namespaces"), s.top)
	s.note("Taken at (UTC)", "not known", s.top)
	if !r.TakenAt.IsZero() {
		s.check(s.SetCellValue(summaryName, cellName(2, s.row), r.TakenAt.UTC()))
		s.paint(2, 2, s.date)
	}
	s.note("fluxaudit version", r.Version, s.top)
	s.note("Objects", summary.PopulationLine(r.Coverage), s.top)
	s.note("Read as", words.Some(slices.Compact(slices.Sorted(slices.Values(readers))), 4), s.top)
	s.note("Snapshot checksum (SHA-256)", r.Checksum, s.top)
	if notes := summary.NoteLines(r.Coverage); len(notes) > 0 {
		s.note("Notes on coverage", strings.Join(notes, ". "), s.top)
	}
	if r.Compared {
		s.note("Baseline", summary.ComparisonLine(r), s.top)
	}
	if waivers := summary.WaiverLines(r); len(waivers) > 0 {
		s.note("Waivers", words.Count(len(waivers), "waiver")+" to review; see the Waivers sheet", s.caution)
	}
}

func (s *summarySheet) span(column, from, to int) string {
	first, _ := excelize.CoordinatesToCellName(column, from, true) // Both are within a sheet's limits.
	last, _ := excelize.CoordinatesToCellName(column, to, true)
	return summaryName + "!" + first + ":" + last
}

var axisFont = excelize.Font{Color: "404040", Size: 10}

func chartTitle(text string) excelize.ChartTitle {
	return excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: text, Font: &excelize.Font{Size: 11}}}}
}

func (s *summarySheet) counts(r *report.Report) {
	heading := "Counts"
	if summary.IsFiltered(r) {
		heading += ", after the filters"
	}
	s.begin(heading)
	s.put(s.header, "Question", "Findings")
	first := s.row + 1
	for _, q := range summary.Questions {
		s.put(0, q.Label, q.Count(r.Counts))
	}
	s.check(s.AddChart(summaryName, cellName(4, first-1), &excelize.Chart{
		Type: excelize.Bar, Title: chartTitle("Findings by question"), VaryColors: new(false),
		Series: []excelize.ChartSeries{
			{Name: s.span(2, first-1, first-1), Categories: s.span(1, first, s.row), Values: s.span(2, first, s.row), Fill: fill("2F5597")},
		},
		Dimension: excelize.ChartDimension{Width: 760, Height: 250}, Legend: excelize.ChartLegend{Position: "none"},
		PlotArea: excelize.ChartPlotArea{ShowVal: true}, XAxis: excelize.ChartAxis{ReverseOrder: true, Font: axisFont},
		YAxis: excelize.ChartAxis{None: true},
	}))
	s.put(s.header, "Severity", "Findings")
	s.put(0, "Errors", r.Counts.Errors)
	s.put(0, "Warnings", r.Counts.Warnings)
	s.put(0, "Info", r.Counts.Info)
	s.put(0, "Waived", r.Counts.Waived)
}

// countsHeader and countsRow end the rows of the tables of clusters and of runs.
func (s *summarySheet) countsHeader(first ...any) {
	first = append(first, "Errors", "Warnings")
	for _, q := range summary.Questions {
		first = append(first, q.Label)
	}
	s.put(s.header, first...)
	s.check(s.SetRowHeight(summaryName, s.row, 2*lineHeight))
}

func (s *summarySheet) countsRow(counts report.Counts, first ...any) {
	first = append(first, counts.Errors, counts.Warnings)
	for _, q := range summary.Questions {
		first = append(first, q.Count(counts))
	}
	s.put(s.top, first...)
}

func (s *summarySheet) clusters(r *report.Report) {
	heading := "Clusters"
	if summary.IsFiltered(r) {
		heading += ", before the filters"
	}
	s.begin(heading)
	s.countsHeader("Context", "Status", "Objects")
	for _, c := range r.Coverage {
		if summary.IsFiltered(r) {
			c.Counts = c.Found
		}
		switch {
		case !c.Read:
			s.put(s.alarm, append(cells{c.Context}, slices.Repeat(cells{notRead}, summaryColumns-1)...)...)
		case !c.Complete:
			s.countsRow(c.Counts, c.Context, "PARTLY READ", c.Objects)
			s.paint(2, 2, s.caution)
		default:
			s.countsRow(c.Counts, c.Context, "read", c.Objects)
		}
		s.paint(1, 1, s.wrap)
		s.check(s.SetRowHeight(summaryName, s.row, float64(lineHeight*linesOf(c.Context, labelWidth*0.8))))
	}
}

func (s *summarySheet) trend(points []report.TrendPoint) {
	s.begin("Trend")
	top := s.row + 1
	if len(points) > 1 {
		s.row += 13
	}
	s.countsHeader("Run (UTC)", "Clusters", "Read")
	header := s.row
	for _, point := range points {
		s.countsRow(point.Counts, point.TakenAt.UTC(), point.Contexts, point.ContextsRead)
		s.paint(1, 1, s.date)
	}
	if len(points) < 2 {
		return
	}
	chart := &excelize.Chart{
		Type: excelize.Line, Title: chartTitle("Errors and warnings by run"), Dimension: excelize.ChartDimension{Width: 1100, Height: 230},
		Legend: excelize.ChartLegend{Position: "right"}, YAxis: excelize.ChartAxis{Font: axisFont},
		XAxis: excelize.ChartAxis{Font: axisFont, NumFmt: excelize.ChartNumFmt{CustomNumFmt: "mm-dd"}},
	}
	for i, color := range []string{"C00000", "E6A700"} {
		chart.Series = append(chart.Series, excelize.ChartSeries{
			Name: s.span(4+i, header, header), Categories: s.span(1, header+1, s.row), Values: s.span(4+i, header+1, s.row),
			Fill: fill(color), Line: excelize.LineOptions{Fill: fill(color), Width: 2},
			Marker: excelize.ChartMarker{Symbol: "circle", Fill: fill(color)},
		})
	}
	s.check(s.AddChart(summaryName, cellName(1, top), chart))
}

const (
	longestText = 1500
	mostNotes   = 8
)
