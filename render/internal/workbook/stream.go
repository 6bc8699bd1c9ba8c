package workbook

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// stream writes a table under a frozen, filterable header, and goes on in another sheet when one is full.
func (b *workbook) stream(table document.Table) {
	sheet, count, part := b.openSheet(table.Name, table.Columns), 0, 1
	cells, values := make([]document.Cell, len(table.Columns)), make([]any, len(table.Columns))
	for row := range table.Rows {
		if count == b.rowLimit {
			b.closeSheet(sheet, table, count)
			part++
			sheet, count = b.openSheet(fmt.Sprintf("%s %d", table.Name, part), table.Columns), 0
		}
		if b.err != nil {
			return
		}
		made := cells
		if count >= mostPrinted {
			made = cells[:len(cells)-table.Printed]
		}
		row(made)
		lines := b.fillRow(values, table, made)
		count++
		b.check(sheet.SetRow(cellName(1, count+1), values, excelize.RowOpts{Height: float64(lineHeight*lines + rowGap)}))
	}
	b.closeSheet(sheet, table, count)
}

// fillRow makes a row as excelize takes it, and returns how many lines it needs.
func (b *workbook) fillRow(values []any, table document.Table, cells []document.Cell) (lines int) {
	clear(values)
	for i, cell := range cells {
		made := excelize.Cell{StyleID: b.styleOf(cell)}
		if i < len(table.Columns)-table.Printed {
			made.Value = valueOf(cell)
		} else {
			made = b.printedCell(cell)
		}
		text, isText := made.Value.(string)
		if !isText || text != "" {
			values[i] = made
		}
		if isText && made.StyleID != b.top {
			lines = max(lines, linesOf(text, table.Columns[i].Width))
		}
	}
	return max(lines, 1)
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

func (b *workbook) openSheet(name string, columns []document.Column) *excelize.StreamWriter {
	_, err := b.NewSheet(name)
	b.check(err)
	b.fitToPageWidth(name)
	sheet, err := b.NewStreamWriter(name)
	b.check(err)
	if b.err != nil {
		return nil
	}
	header := make([]any, len(columns))
	for i, column := range columns {
		header[i] = excelize.Cell{StyleID: b.header, Value: column.Title}
		b.check(sheet.SetColWidth(i+1, i+1, column.Width))
	}
	b.check(sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	b.check(sheet.SetRow("A1", header))
	return sheet
}

func (b *workbook) closeSheet(sheet *excelize.StreamWriter, table document.Table, rows int) {
	if b.err != nil {
		return
	}
	b.setUpPrinting(sheet.Sheet, table, rows)
	b.tables++
	b.check(sheet.AddTable(&excelize.Table{
		Range: "A1:" + cellName(len(table.Columns), max(rows, 1)+1), Name: fmt.Sprintf("Table%d", b.tables), StyleName: "TableStyleLight1",
	}))
	b.check(sheet.Flush())
}
