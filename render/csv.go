package render

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fluxaudit/fluxaudit/report"
)

func writeCSV(out *bufio.Writer, r *report.Report, _ Options) error {
	_, _ = out.WriteString("\ufeff") // Without it Excel takes UTF-8 for the local code page.
	rows := csv.NewWriter(out)
	rows.UseCRLF = true
	columns := columnsOf(r)
	row, previous := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		row[i] = c.name
	}
	err := rows.Write(row)
	clear(row)
	write := func(f *report.Finding) error {
		for i, c := range columns {
			if c.date != nil {
				row[i] = dateText(c.date(f))
			} else if text := c.text(f); text != previous[i] {
				row[i], previous[i] = inert(cellText(text)), text
			}
		}
		return rows.Write(row)
	}
	for _, f := range coverageRows(r) {
		err = cmp.Or(err, write(f))
	}
	for f := range openAndResolved(r) {
		if err = cmp.Or(err, write(f)); err != nil {
			return err
		}
	}
	rows.Flush()
	return cmp.Or(err, rows.Error())
}

func dateText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// coverageRows puts what was not read in the findings' columns, with no id.
func coverageRows(r *report.Report) (rows []*report.Finding) {
	for _, c := range r.Coverage {
		for _, gap := range c.Gaps {
			rows = append(rows, &report.Finding{
				Rule: "coverage-gap", Severity: report.Error, Context: c.Context, Object: report.Object{Kind: gap.Resource},
				Message: "NOT READ: " + gap.Reason, Advice: "Nothing is known of this part. Mend the cause, and run the audit again.",
			})
		}
		for _, note := range c.Notes {
			rows = append(rows, &report.Finding{Rule: "coverage-note", Severity: report.Info, Context: c.Context, Object: report.Object{Kind: note.Resource}, Message: note.Reason})
		}
	}
	return rows
}

// inert puts an apostrophe wherever a spreadsheet would begin a formula: at the start of the cell,
// and after a semicolon, which starts a new cell in many locales.
func inert(text string) string {
	head, tail, split := strings.Cut(text, ";")
	if !split && !startsFormula(head) {
		return text
	}
	parts := append([]string{head}, strings.Split(tail, ";")...)
	if !split {
		parts = parts[:1]
	}
	for i, part := range parts {
		if startsFormula(part) {
			parts[i] = "'" + part
		}
	}
	return shortened(strings.Join(parts, ";"), cellLimit)
}

func startsFormula(text string) bool {
	for text != "" && (text[0] == ' ' || text[0] == '"') {
		text = text[1:]
	}
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return true
	}
	return false
}
