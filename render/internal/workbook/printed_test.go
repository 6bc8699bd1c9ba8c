package workbook

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

func TestALongSheetPrintsItsFirstRowsAndSaysSo(t *testing.T) {
	row := []document.Cell{{}, {Text: "second"}, {Items: []string{"printed"}}}
	book := opened(documentOf(slices.Repeat([][]document.Cell{row}, mostPrinted+1), 1, 2048), MostRows)
	rows, _ := book.GetRows("Rows")
	if last := rows[mostPrinted:]; fmt.Sprint(last) != "[[ second printed] [ second]]" {
		t.Errorf("it ends with %q", last)
	}
	names := book.GetDefinedName()
	if !slices.ContainsFunc(names, func(n excelize.DefinedName) bool { return n.RefersTo == "'Rows'!$C$1:$C$20001" }) {
		t.Errorf("it prints %v", names)
	}
	if page, _ := book.GetHeaderFooter("Rows"); !strings.Contains(page.OddFooter, "Only the first 20000 of 20001 rows") {
		t.Errorf("its footer is %q", page.OddFooter)
	}
}
