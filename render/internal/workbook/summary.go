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
func (b *workbook) openSummary(summary *document.Summary, grid *document.Grid) *summarySheet {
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
		style := map[string]document.Style{
			"urgent": document.Alarm, "outage": document.Alarm, "error": document.Alarm, "warning": document.Caution, "stopped": document.Caution,
		}[item.Badge]
		say(item.Badge, strings.TrimSpace(item.Sentence(few)+" "+item.Next), style)
	}
	if grid != nil {
		s.grid(grid)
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

// block puts its chart above its rows. That begins a page, so that it is not cut in two.
func (s *summarySheet) block(block document.Block) {
	if len(block.Rows) == 0 {
		return
	}
	if block.Lines != "" {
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
	}
	if block.Lines != "" {
		s.check(s.AddChart(summaryName, cellName(1, top), lineChart(block.Lines, header, s.row)))
	}
}
