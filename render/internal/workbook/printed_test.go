package workbook

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/columns"
)

func TestALongSheetPrintsItsFirstRowsAndSaysSo(t *testing.T) {
	word := "text"
	shown := []columns.Column[string]{{Title: "All", Width: 10, Text: func(row *string) string { return *row }}}
	toPrint := []printed[string]{{field{stateColumn, 10}, func(row *string) []string { return []string{*row} }}}
	b := newWorkbook("Audit", time.Time{}, MostRows)
	tableSheet(b, "Long", shown, toPrint, slices.Values(slices.Repeat([]*string{&word}, mostPrinted+1)), func(string, *string) int { return b.top })
	var file bytes.Buffer
	if err := b.finish(&file); err != nil {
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
