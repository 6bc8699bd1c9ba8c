// Package render writes reports. Text from a cluster stays text in every format.
package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/page"
	"github.com/fluxaudit/fluxaudit/render/internal/tables"
	"github.com/fluxaudit/fluxaudit/render/internal/workbook"
	"github.com/fluxaudit/fluxaudit/report"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	XLSX     Format = "xlsx"
	HTML     Format = "html"
	// Jira is the wiki markup of Jira Data Center.
	Jira Format = "jira"
)

// Options adapt a format to where it is read. The zero value suits a file.
type Options struct {
	// Width is the table's, in columns. The default is 120.
	Width int
	// Height, if set, cuts the table of an audit to one screen of that many lines.
	Height int
	Color  bool
	// ShowInfo makes the table and Markdown list findings of severity info too.
	ShowInfo bool
	// MarkdownLimit is the most bytes of Markdown or Jira markup, by default 28,000. A negative one is no limit,
	// except for that of a Jira field.
	MarkdownLimit int
	// Reword, if set, rewrites the name of each option that a report points to, so that a program can add what it calls it.
	Reword *strings.Replacer
}

// Report writes a report.
func Report(w io.Writer, format Format, r *report.Report, options Options) error {
	return Writer(r)(w, format, options)
}

// Writer returns what writes a report in any formats, at the same time too. They share one summary.
func Writer(r *report.Report) func(io.Writer, Format, Options) error {
	d := tables.OfReport(r)
	return func(w io.Writer, format Format, options Options) error { return write(w, format, d, options) }
}

// Register writes a register.
func Register(w io.Writer, format Format, r *report.Register, options Options) error {
	return write(w, format, tables.OfRegister(r), options)
}

// write lets a format write without checking each call, since a bufio.Writer keeps its first error for Flush.
func write(w io.Writer, format Format, d *document.Document, options Options) error {
	options.Width, options.MarkdownLimit = cmp.Or(options.Width, 120), cmp.Or(options.MarkdownLimit, safetext.TicketLimit)
	out, err := bufio.NewWriterSize(w, 256<<10), fmt.Errorf("there is no format %q", format)
	switch format {
	case Table:
		err = writeTable(out, d, options)
	case JSON:
		err = safetext.WriteJSON(out, d.Data)
	case CSV:
		err = writeCSV(out, d.Flat)
	case Markdown:
		err = markdown.write(out, d, options)
	case XLSX:
		err = workbook.Write(out, d, workbook.MostRows)
	case HTML:
		err = page.Write(out, d, options.ShowInfo)
	case Jira:
		err = writeJira(out, d, options)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
