// Package render writes reports. Text from a cluster stays text in every format.
package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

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
)

var formats = []struct {
	Format
	extensions []string
	write      func(*bufio.Writer, *report.Report, Options) error
}{
	{Table, []string{".txt"}, writeTable},
	{JSON, []string{".json"}, writeJSON},
	{CSV, []string{".csv"}, writeCSV},
	{Markdown, []string{".md", ".markdown"}, writeMarkdown},
	{XLSX, []string{".xlsx"}, writeXLSX},
}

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
		for _, extension := range format.extensions {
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
	// MarkdownLimit is the most bytes to write; a negative one is no limit.
	MarkdownLimit int
}

// Report writes a report.
func Report(w io.Writer, format Format, r *report.Report, options Options) error {
	for _, candidate := range formats {
		if candidate.Format == format {
			return buffered(w, options, func(out *bufio.Writer, options Options) error { return candidate.write(out, r, options) })
		}
	}
	return fmt.Errorf("there is no format %q", format)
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
