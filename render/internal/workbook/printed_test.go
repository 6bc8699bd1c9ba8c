package workbook

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

func TestALongSheetPrintsItsFirstRowsAndSaysSo(t *testing.T) {
	row := document.Row(func(into []document.Cell) { copy(into, slices.Repeat([]document.Cell{{Items: []string{"text"}}}, 2)) })
	d := &document.Document{
		Summary:  func(bool) *document.Summary { return new(document.Summary) },
		Overview: func(*document.Summary) []document.Block { return nil },
		Grid:     func() *document.Grid { return nil },
		Tables: []document.Table{{
			Name: "Long", Columns: []document.Column{{Title: "All", Width: 10}, {Title: "State", Width: 10}}, Printed: 1,
			Batches: func(int) iter.Seq[iter.Seq[document.Row]] {
				return slices.Values([]iter.Seq[document.Row]{slices.Values(slices.Repeat([]document.Row{row}, mostPrinted+1))})
			},
		}},
	}
	var file bytes.Buffer
	if err := Write(&file, d, MostRows); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := book.GetRows("Long")
	if last := rows[mostPrinted:]; len(last) != 2 || len(last[0]) != 2 || len(last[1]) != 1 {
		t.Errorf("it ends with %q", last)
	}
	names := book.GetDefinedName()
	if !slices.ContainsFunc(names, func(n excelize.DefinedName) bool { return n.RefersTo == "'Long'!$B$1:$B$20001" }) {
		t.Errorf("it prints %v", names)
	}
	if page, _ := book.GetHeaderFooter("Long"); !strings.Contains(page.OddFooter, "Only the first 20000 of 20001 rows") {
		t.Errorf("its footer is %q", page.OddFooter)
	}
}
