// Package render writes reports. Text from a cluster stays text in every format.
package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/tables"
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

// FormatInfo is what a caller must know of a format.
type FormatInfo struct {
	Format Format
	// Extensions name its files. The first is the usual one.
	Extensions []string
	// Binary is set if it cannot be shown on a terminal.
	Binary bool
	// Archived is set if an archived run has a file in it, and Previews if it can show a preview.
	Archived, Previews bool
	// ShowsChecksum and ListsObjects are set if it uses Report.Checksum and Report.Examined, which take time to make.
	ShowsChecksum, ListsObjects bool

	write func(*bufio.Writer, *document.Document, Options) error
}

var formats = []FormatInfo{tableFormat, jsonFormat, csvFormat, markdownFormat, xlsxFormat, htmlFormat, jiraFormat}

// Info describes the format. It is empty for one that does not exist.
func (f Format) Info() FormatInfo {
	if i := slices.IndexFunc(formats, func(info FormatInfo) bool { return info.Format == f }); i >= 0 {
		return formats[i]
	}
	return FormatInfo{}
}

// Visible spells out the characters that would act on a terminal, end a line or reorder text.
func Visible(text string) string { return safetext.Visible(text) }

// Formats lists the formats.
func Formats() (all []Format) {
	for _, format := range formats {
		all = append(all, format.Format)
	}
	return all
}

// FormatOfFile returns the format that a file's extension names.
func FormatOfFile(name string) (Format, bool) {
	for _, format := range formats {
		for _, extension := range format.Extensions {
			if strings.EqualFold(path.Ext(name), extension) {
				return format.Format, true
			}
		}
	}
	return "", false
}

// Defaults for Options.
const (
	DefaultWidth = 120
	// DefaultMarkdownLimit leaves room in a Jira field of 32,767 characters for what conversion adds.
	DefaultMarkdownLimit = 28_000
)

// Options adapt a format to where it is read. The zero value suits a file.
type Options struct {
	// Width is the table's, in columns.
	Width int
	Color bool
	// ShowInfo makes the table and Markdown list findings of severity info too.
	ShowInfo bool
	// MarkdownLimit is the most bytes of Markdown or Jira markup; a negative one is no limit, except for that of a Jira field.
	MarkdownLimit int
	// Reword, if set, rewrites the sentences that point to an option, so that a program can add what it calls that option.
	Reword *strings.Replacer
}

func (o Options) reworded(text string) string {
	if o.Reword == nil {
		return text
	}
	return o.Reword.Replace(text)
}

// Report writes a report.
func Report(w io.Writer, format Format, r *report.Report, options Options) error {
	return write(w, format, tables.OfReport(r), options)
}

// Register writes a register.
func Register(w io.Writer, format Format, r *report.Register, options Options) error {
	return write(w, format, tables.OfRegister(r), options)
}

func write(w io.Writer, format Format, d *document.Document, options Options) error {
	writer := format.Info().write
	if writer == nil {
		return fmt.Errorf("there is no format %q", format)
	}
	return buffered(w, options, func(out *bufio.Writer, options Options) error { return writer(out, d, options) })
}

// buffered lets a format write without checking each call, since a bufio.Writer keeps its first error for Flush.
func buffered(w io.Writer, options Options, write func(*bufio.Writer, Options) error) error {
	options.Width = cmp.Or(options.Width, DefaultWidth)
	options.MarkdownLimit = cmp.Or(options.MarkdownLimit, DefaultMarkdownLimit)
	out := bufio.NewWriterSize(w, 256<<10)
	if err := write(out, options); err != nil {
		return err
	}
	return out.Flush()
}
