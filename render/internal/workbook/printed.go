package workbook

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

// mostPrinted is how many rows of a sheet are printed. Their columns to print make them half as large again.
const mostPrinted = 20_000

// stateColumn is the first of the columns to print.
const stateColumn = "State"

// printed is a column that gathers several others. A sheet has too many to print legibly, so these stand at its end, and are its print area.
type printed[T any] struct {
	field
	lines func(*T) []string
}

func timeLine(lead string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return lead + words.Time(at)
}

var printedFindings = []printed[report.Finding]{
	{field{stateColumn, 13}, func(f *report.Finding) []string {
		if f.Change == report.Resolved {
			return []string{"RESOLVED", "was " + string(f.Severity)}
		}
		if f.Waiver != nil {
			return []string{"WAIVED", string(f.Severity), summary.Next(f)}
		}
		return []string{string(f.Severity), string(f.Change), summary.Next(f)}
	}},
	{field{"Who and when", 19}, func(f *report.Finding) []string {
		return []string{words.List(f.Users), timeLine("", f.Time), timeLine("seen ", f.FirstSeen)}
	}},
	{field{"Where", 22}, func(f *report.Finding) []string { return []string{f.Object.String(), f.Context, f.ID} }},
	{field{"What happened", 36}, func(f *report.Finding) []string { return []string{f.Message} }},
	{field{"What to do", 44}, func(f *report.Finding) []string {
		if f.Change == report.Resolved {
			return nil
		}
		return []string{f.Advice}
	}},
	{field{"Waived", 14}, func(f *report.Finding) []string { return []string{columns.WaiverText(f.Waiver)} }},
}

// tableSheet writes a row for each T.
func tableSheet[T any](b *workbook, name string, shown []columns.Column[T], toPrint []printed[T], rows iter.Seq[*T], styleOf func(string, *T) int) {
	var fields []field
	for _, c := range shown {
		fields = append(fields, field{c.Title, c.Width})
	}
	for _, c := range toPrint {
		fields = append(fields, c.field)
	}
	b.stream(name, fields, func(yield func(cells) bool) {
		row, count := make(cells, 0, len(fields)), 0
		for each := range rows {
			row = row[:0]
			for _, c := range shown {
				if c.Date != nil {
					row = append(row, b.timeCell(c.Date(each)))
				} else {
					row = append(row, b.text(c.Text(each), styleOf(c.Name, each)))
				}
			}
			if count%b.rowLimit < mostPrinted {
				for _, c := range toPrint {
					style := styleOf(c.title, each)
					if style == b.top {
						style = b.ruled
					}
					row = append(row, b.lines(c.lines(each), style))
				}
			}
			if count++; !yield(row) {
				return
			}
		}
	})
}

// setUpPrinting says which cells of a sheet with that many rows are printed, and how its pages are marked.
func (b *workbook) setUpPrinting(sheet string, fields []field, rows int) {
	define := func(what, cells string) {
		b.check(b.SetDefinedName(&excelize.DefinedName{Name: what, Scope: sheet, RefersTo: fmt.Sprintf("'%s'!%s", sheet, cells)}))
	}
	define("_xlnm.Print_Titles", "$1:$1")
	footer := "&L&A&RPage &P of &N"
	if first := slices.IndexFunc(fields, func(f field) bool { return f.title == stateColumn }); first >= 0 {
		from, _ := excelize.CoordinatesToCellName(first+1, 1, true) // Both are within a sheet's limits.
		to, _ := excelize.CoordinatesToCellName(len(fields), min(rows, mostPrinted)+1, true)
		define("_xlnm.Print_Area", from+":"+to)
		if rows > mostPrinted {
			footer += fmt.Sprintf("&COnly the first %d of %d rows are printed", mostPrinted, rows)
		}
	}
	b.check(b.SetHeaderFooter(sheet, &excelize.HeaderFooterOptions{OddFooter: footer}))
}

func (b *workbook) lines(lines []string, style int) excelize.Cell {
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	if len(lines) == 0 {
		lines = []string{"–"} // An empty cell would lose its rule.
	}
	const longestLine = 1000 // A row cannot be higher than this takes.
	for i, line := range lines {
		lines[i] = safetext.Shortened(safetext.Visible(line), longestLine)
	}
	return excelize.Cell{StyleID: style, Value: strings.Join(lines, "\n")}
}
