package workbook

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

const (
	summaryName            = "Summary"
	summaryColumns         = 12
	labelWidth, countWidth = 30, 12.5
	longestText            = 1500
	mostGaps               = 8
)

// summarySheet lays out the Summary sheet from the top down. Charts need a sheet that is not streamed.
type summarySheet struct {
	*workbook
	row int
}

// openSummary begins the sheet with what a reader sees first.
func (b *workbook) openSummary(summary *document.Summary) *summarySheet {
	b.check(b.SetSheetName("Sheet1", summaryName))
	b.fitToPageWidth(summaryName)
	b.check(b.SetSheetView(summaryName, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	b.check(b.SetColWidth(summaryName, "A", "A", labelWidth))
	b.check(b.SetColWidth(summaryName, "B", "L", countWidth))
	s := &summarySheet{workbook: b}
	s.putTexts(b.title, summary.Title)
	say := func(label, text string, style document.Style) {
		s.note(document.Cell{Text: label, Style: style}, document.Cell{Text: text, Style: document.Wrapped})
	}
	say("Conclusion", summary.Conclusion, document.Plain)
	say("Coverage", summary.Coverage, document.Plain)
	for _, gap := range summary.Gaps[:min(len(summary.Gaps), mostGaps)] {
		say(document.NotRead, gap, document.Alarm)
	}
	if more := len(summary.Gaps) - mostGaps; more > 0 {
		say(document.NotRead, fmt.Sprintf("and %d more, on the Coverage sheet", more), document.Alarm)
	}
	for _, notice := range summary.Notices {
		say("Note", notice, document.Caution)
	}
	const few = 5
	for i, item := range summary.First(few) {
		if i == 0 {
			s.begin("First to act on")
		}
		style := map[string]document.Style{"error": document.Alarm, "warning": document.Caution}[item.Mark]
		say(item.Mark, strings.TrimSuffix(item.Lead+": "+item.Names(few)+". Next: "+item.Next, ". Next: "), style)
	}
	return s
}

// put writes the next row.
func (s *summarySheet) put(cells ...document.Cell) {
	s.row++
	for i, cell := range cells {
		name := cellName(i+1, s.row)
		s.check(s.SetCellValue(summaryName, name, valueOf(cell)))
		s.check(s.SetCellStyle(summaryName, name, name, s.styleOf(cell)))
	}
}

func (s *summarySheet) putTexts(style int, texts ...string) {
	s.row++
	for i, text := range texts {
		s.check(s.SetCellValue(summaryName, cellName(i+1, s.row), safetext.Cell(text)))
	}
	s.check(s.SetCellStyle(summaryName, cellName(1, s.row), cellName(len(texts), s.row), style))
}

func (s *summarySheet) setLines(lines int) {
	s.check(s.SetRowHeight(summaryName, s.row, float64(lineHeight*lines)))
}

func (s *summarySheet) begin(heading string) {
	s.row++
	s.putTexts(s.heading, heading)
}

// note writes a label and a text that runs across the page.
func (s *summarySheet) note(label, value document.Cell) {
	value.Text = safetext.Shortened(value.Text, longestText)
	s.put(label, value)
	s.check(s.MergeCell(summaryName, cellName(2, s.row), cellName(summaryColumns, s.row)))
	s.setLines(linesOf(value.Text, countWidth*(summaryColumns-1)))
}

// block puts bars beside its rows, and lines above them. A chart begins a page, so that it is not cut in two.
func (s *summarySheet) block(block document.Block) {
	if len(block.Rows) == 0 {
		return
	}
	if block.Bars+block.Lines != "" {
		s.check(s.InsertPageBreak(summaryName, cellName(1, s.row+2)))
	}
	if block.Heading != "" {
		s.begin(block.Heading)
	}
	top := s.row + 1
	if block.Lines != "" {
		s.row += 13
	}
	if block.Header != nil {
		s.putTexts(s.header, block.Header...)
	}
	if len(block.Header) == summaryColumns {
		s.setLines(2)
	}
	header := s.row
	for _, row := range block.Rows {
		if block.Notes {
			s.note(row[0], row[1])
			continue
		}
		s.put(row...)
		if row[0].Style == document.Wrapped {
			s.setLines(linesOf(row[0].Text, labelWidth*0.8))
		}
	}
	if block.Bars != "" {
		s.check(s.AddChart(summaryName, cellName(4, top), barChart(block.Bars, header, s.row)))
	}
	if block.Lines != "" {
		s.check(s.AddChart(summaryName, cellName(1, top), lineChart(block.Lines, header, s.row)))
	}
}

func span(column, from, to int) string {
	first, _ := excelize.CoordinatesToCellName(column, from, true) // Both are within a sheet's limits.
	last, _ := excelize.CoordinatesToCellName(column, to, true)
	return summaryName + "!" + first + ":" + last
}

var axisFont = excelize.Font{Color: "404040", Size: 10}

func chartTitle(text string) excelize.ChartTitle {
	return excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: text, Font: &excelize.Font{Size: 11}}}}
}

func series(column, header, last int, color string) excelize.ChartSeries {
	return excelize.ChartSeries{
		Name: span(column, header, header), Categories: span(1, header+1, last), Values: span(column, header+1, last), Fill: fill(color),
	}
}

func barChart(title string, header, last int) *excelize.Chart {
	return &excelize.Chart{
		Type: excelize.Bar, Title: chartTitle(title), VaryColors: new(false), Series: []excelize.ChartSeries{series(2, header, last, "2F5597")},
		Dimension: excelize.ChartDimension{Width: 760, Height: 250}, Legend: excelize.ChartLegend{Position: "none"},
		PlotArea: excelize.ChartPlotArea{ShowVal: true}, XAxis: excelize.ChartAxis{ReverseOrder: true, Font: axisFont},
		YAxis: excelize.ChartAxis{None: true},
	}
}

func lineChart(title string, header, last int) *excelize.Chart {
	chart := &excelize.Chart{
		Type: excelize.Line, Title: chartTitle(title), Dimension: excelize.ChartDimension{Width: 1100, Height: 230},
		Legend: excelize.ChartLegend{Position: "right"}, YAxis: excelize.ChartAxis{Font: axisFont},
		XAxis: excelize.ChartAxis{Font: axisFont, NumFmt: excelize.ChartNumFmt{CustomNumFmt: "mm-dd"}},
	}
	for i, color := range []string{"C00000", "E6A700"} {
		line := series(4+i, header, last, color)
		line.Line, line.Marker = excelize.LineOptions{Fill: line.Fill, Width: 2}, excelize.ChartMarker{Symbol: "circle", Fill: line.Fill}
		chart.Series = append(chart.Series, line)
	}
	return chart
}
