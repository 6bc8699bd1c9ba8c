package workbook

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
)

// field is a column of a streamed sheet.
type field struct {
	title string
	width float64
}

// cells is a row as excelize takes it.
type cells = []any

func (b *workbook) text(text string, style int) excelize.Cell {
	if text == "" {
		return excelize.Cell{}
	}
	return excelize.Cell{StyleID: style, Value: safetext.Cell(text)}
}

func (b *workbook) number(n int) excelize.Cell { return excelize.Cell{StyleID: b.top, Value: n} }

func (b *workbook) timeCell(t time.Time) excelize.Cell {
	if t.IsZero() {
		return excelize.Cell{}
	}
	return excelize.Cell{StyleID: b.date, Value: t.UTC()}
}

// stream writes rows under a frozen, filterable header, and goes on in another sheet when one is full.
func (b *workbook) stream(name string, fields []field, rows iter.Seq[cells]) {
	sheet, count, part := b.openSheet(name, fields), 0, 1
	for row := range rows {
		if count == b.rowLimit {
			b.closeSheet(sheet, fields, count)
			part++
			sheet, count = b.openSheet(fmt.Sprintf("%s %d", name, part), fields), 0
		}
		if b.err != nil {
			return
		}
		lines := 1
		for i, value := range row {
			if cell, styled := value.(excelize.Cell); styled && cell.Value == nil {
				row[i] = nil
			} else if text, isText := cell.Value.(string); isText && b.wraps(cell.StyleID) {
				lines = max(lines, linesOf(text, fields[i].width))
			}
		}
		count++
		b.check(sheet.SetRow(cellName(1, count+1), row, excelize.RowOpts{Height: float64(lineHeight*lines + rowGap)}))
	}
	b.closeSheet(sheet, fields, count)
}

func (b *workbook) wraps(style int) bool {
	return style == b.wrap || style == b.ruled || style == b.alarm || style == b.caution
}

const lineHeight, rowGap = 15, 3

// linesOf estimates how many lines a wrapped text takes, since not every spreadsheet fits a row to its text.
func linesOf(text string, columnWidth float64) (lines int) {
	const most = 27 // A row is at most 409 points high.
	width := max(1, int(columnWidth))
	for line := range strings.SplitSeq(text, "\n") {
		used := 0
		for word := range strings.SplitSeq(line, " ") {
			if used > 0 && used+len(word) > width {
				lines, used = lines+1, 0
			}
			for used += len(word); used > width; used -= width {
				lines++
			}
			used++
		}
		lines++
	}
	return min(most, lines)
}

func (b *workbook) openSheet(name string, fields []field) *excelize.StreamWriter {
	_, err := b.NewSheet(name)
	b.check(err)
	b.fitToPageWidth(name)
	sheet, err := b.NewStreamWriter(name)
	b.check(err)
	if b.err != nil {
		return nil
	}
	header := make(cells, len(fields))
	for i, f := range fields {
		header[i] = b.text(f.title, b.header)
		b.check(sheet.SetColWidth(i+1, i+1, f.width))
	}
	b.check(sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	b.check(sheet.SetRow("A1", header))
	return sheet
}

func (b *workbook) closeSheet(sheet *excelize.StreamWriter, fields []field, rows int) {
	if b.err != nil {
		return
	}
	b.setUpPrinting(sheet.Sheet, fields, rows)
	b.tables++
	b.check(sheet.AddTable(&excelize.Table{
		Range: "A1:" + cellName(len(fields), max(rows, 1)+1), Name: fmt.Sprintf("Table%d", b.tables), StyleName: "TableStyleLight1",
	}))
	b.check(sheet.Flush())
}
