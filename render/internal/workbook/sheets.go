package workbook

import (
	"fmt"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// sheet is the rows of a table from one number up to another.
type sheet struct {
	document.Table
	from, to int
}

// addTable lays out a sheet for a table, and more where one is full. Their rows are made only when the file is written.
func (b *workbook) addTable(table document.Table) {
	rows := table.Len()
	for from, name := 0, table.Name; from < max(rows, 1) && b.err == nil; from += b.rowLimit {
		b.addSheet(name, sheet{table, from, min(rows, from+b.rowLimit)})
		name = fmt.Sprintf("%s %d", table.Name, from/b.rowLimit+2)
	}
}

// addSheet gives it a frozen header with filters.
func (b *workbook) addSheet(name string, s sheet) {
	index, err := b.NewSheet(name)
	b.check(err)
	b.fitToPageWidth(name)
	stream, err := b.NewStreamWriter(name)
	b.check(err)
	if b.err != nil {
		return
	}
	b.sheets[fmt.Sprintf("xl/worksheets/sheet%d.xml", index+1)] = s
	header := make([]any, len(s.Columns))
	for i, column := range s.Columns {
		header[i] = excelize.Cell{StyleID: b.header, Value: column.Title}
		b.check(stream.SetColWidth(i+1, i+1, column.Width))
	}
	b.check(stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	b.check(stream.SetRow("A1", header))
	b.setUpPrinting(name, s.Table, s.to-s.from)
	b.check(stream.AddTable(&excelize.Table{
		Range: "A1:" + cellName(len(s.Columns), max(s.to-s.from, 1)+1), Name: fmt.Sprintf("Table%d", len(b.sheets)), StyleName: "TableStyleLight1",
	}))
	b.check(stream.Flush())
}
