package output

import (
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/render"
)

// Format is what the commands must know of a format.
type Format struct {
	render.Format
	// Extensions name its files. The first is the usual one.
	Extensions []string
	// Binary is set if it cannot be shown on a terminal.
	Binary bool
	// Archived is set if an archived run has a file in it, and Previews if a preview is offered in it.
	Archived, Previews bool
	// ShowsChecksum and ListsObjects are set if it uses Report.Checksum and Report.Examined, which take time to make.
	ShowsChecksum, ListsObjects bool
}

// Formats lists every format.
var Formats = []Format{
	{Format: render.Table, Extensions: []string{".txt"}, Previews: true},
	{Format: render.JSON, Extensions: []string{".json"}, Archived: true, Previews: true, ShowsChecksum: true},
	{Format: render.CSV, Extensions: []string{".csv"}, Archived: true, Previews: true},
	{Format: render.Markdown, Extensions: []string{".md", ".markdown"}, Archived: true, Previews: true, ShowsChecksum: true},
	{Format: render.XLSX, Extensions: []string{".xlsx"}, Binary: true, Archived: true, ShowsChecksum: true, ListsObjects: true},
	{Format: render.HTML, Extensions: []string{".html", ".htm"}, Archived: true, Previews: true, ShowsChecksum: true},
	{Format: render.Jira, Extensions: []string{".jira"}, Previews: true, ShowsChecksum: true},
}

// Names returns the names of all formats, or of those for a preview.
func Names(forPreview bool) (names []render.Format) {
	for _, format := range Formats {
		if format.Previews || !forPreview {
			names = append(names, format.Format)
		}
	}
	return names
}

// FormatNamed returns the format with that name, which must exist.
func FormatNamed(name render.Format) Format {
	return Formats[slices.IndexFunc(Formats, func(format Format) bool { return format.Format == name })]
}

// FormatOfFile returns the format that a file's extension names.
func FormatOfFile(name string) (render.Format, bool) {
	for _, format := range Formats {
		if slices.Contains(format.Extensions, strings.ToLower(path.Ext(name))) {
			return format.Format, true
		}
	}
	return "", false
}
