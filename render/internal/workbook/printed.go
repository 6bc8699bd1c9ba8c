package workbook

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// mostPrinted is how many rows of a sheet are printed. Their columns to print make them half as large again.
const mostPrinted = 20_000

// setUpPrinting says which cells of a sheet with that many rows are printed, and how its pages are marked.
func (b *workbook) setUpPrinting(sheet string, table document.Table, rows int) {
	define := func(what, cells string) {
		b.check(b.SetDefinedName(&excelize.DefinedName{Name: what, Scope: sheet, RefersTo: fmt.Sprintf("'%s'!%s", sheet, cells)}))
	}
	define("_xlnm.Print_Titles", "$1:$1")
	footer := "&L&A&RPage &P of &N"
	if table.Printed > 0 {
		from, _ := excelize.CoordinatesToCellName(len(table.Columns)-table.Printed+1, 1, true) // Both are within a sheet's limits.
		to, _ := excelize.CoordinatesToCellName(len(table.Columns), min(rows, mostPrinted)+1, true)
		define("_xlnm.Print_Area", from+":"+to)
		if rows > mostPrinted {
			footer += fmt.Sprintf("&COnly the first %d of %d rows are printed", mostPrinted, rows)
		}
	}
	b.check(b.SetHeaderFooter(sheet, &excelize.HeaderFooterOptions{OddFooter: footer}))
}

// printedCell has a line for each item, and a rule around it.
func (b *workbook) printedCell(cell document.Cell) (text string, style int) {
	const longestLine = 1000 // A row cannot be higher than this takes.
	var lines []string
	for _, item := range cell.Items {
		if item != "" {
			lines = append(lines, safetext.Shortened(safetext.Visible(item), longestLine))
		}
	}
	if len(lines) == 0 {
		lines = []string{"–"} // An empty cell would lose its rule.
	}
	style = b.styleOf(cell)
	if cell.Style == document.Plain {
		style = b.ruled
	}
	return strings.Join(lines, "\n"), style
}
