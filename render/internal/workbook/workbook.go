// Package workbook writes a document as an XLSX file.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sort"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// workbook keeps its first error, so that laying out a sheet reads as a list of steps.
type workbook struct {
	*excelize.File
	err error
	// rowLimit is how many rows fit under a sheet's header.
	rowLimit int
	// sheets are those that have a table, by their part of the file.
	sheets map[string]sheet

	title, heading, header, top, date, wrap, ruled, alarm, caution int
}

func (b *workbook) check(err error) { b.err = cmp.Or(b.err, err) }

func (b *workbook) style(style excelize.Style) int {
	if style.Font != nil {
		style.Font.Family, style.Font.Size = "Calibri", cmp.Or(style.Font.Size, 11)
	}
	id, err := b.NewStyle(&style)
	b.check(err)
	return id
}

func fill(color string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{color}}
}

// MostRows is how many rows fit under a sheet's header.
const MostRows = excelize.TotalRows - 1

func newWorkbook(title string, at time.Time, rowLimit int) *workbook {
	b := &workbook{File: excelize.NewFile(), rowLimit: rowLimit, sheets: map[string]sheet{}}
	top := &excelize.Alignment{Vertical: "top", Horizontal: "left"}
	b.title = b.style(excelize.Style{Font: &excelize.Font{Bold: true, Size: 16}})
	b.heading = b.style(excelize.Style{Font: &excelize.Font{Bold: true, Size: 12, Color: "1F3864"}})
	b.header = b.style(excelize.Style{
		Font: &excelize.Font{Bold: true, Color: "FFFFFF"}, Fill: fill("1F3864"), Alignment: &excelize.Alignment{WrapText: true, Vertical: "center"},
	})
	b.top = b.style(excelize.Style{Alignment: top})
	b.date = b.style(excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss"), Alignment: top})
	wrapped := &excelize.Alignment{WrapText: true, Vertical: "top", Horizontal: "left"}
	b.wrap = b.style(excelize.Style{Alignment: wrapped})
	rule := []excelize.Border{{Type: "bottom", Color: "A6A6A6", Style: 1}, {Type: "right", Color: "A6A6A6", Style: 1}}
	b.ruled = b.style(excelize.Style{Alignment: wrapped, Border: rule})
	b.alarm = b.style(excelize.Style{Font: &excelize.Font{Bold: true, Color: "9C0006"}, Fill: fill("FFC7CE"), Alignment: wrapped, Border: rule})
	b.caution = b.style(excelize.Style{Font: &excelize.Font{Color: "7F6000"}, Fill: fill("FFEB9C"), Alignment: wrapped, Border: rule})
	stamp := at.UTC().Format(time.RFC3339)
	b.check(b.SetDocProps(&excelize.DocProperties{Title: safetext.Visible(title), Creator: "fluxaudit", Created: stamp, Modified: stamp}))
	return b
}

func (b *workbook) styleOf(cell document.Cell) int {
	if !cell.Time.IsZero() {
		return b.date
	}
	return [...]int{document.Plain: b.top, document.Wrapped: b.wrap, document.Caution: b.caution, document.Alarm: b.alarm}[cell.Style]
}

// valueOf returns what excelize takes. A text is stored as a string, whatever it begins with.
func valueOf(cell document.Cell) any {
	switch {
	case !cell.Time.IsZero():
		return cell.Time.UTC()
	case cell.IsNumber:
		return cell.Number
	}
	return safetext.Cell(cell.String())
}

// Write writes the workbook. A sheet with more rows than the limit goes on in another.
func Write(out io.Writer, d *document.Document, rowLimit int) error {
	summary := d.Summary(false)
	b := newWorkbook(summary.Title, d.Time, rowLimit)
	first := b.openSummary(summary, d.Grid())
	for _, block := range d.Overview(summary) {
		first.block(block)
	}
	for _, table := range d.Tables {
		b.addTable(table)
	}
	if b.err == nil {
		b.check(b.writeInOrder(out))
	}
	return errors.Join(b.err, b.Close())
}

// writeInOrder sorts the workbook's parts and their types, which excelize writes in a map's order, so that equal reports give equal files.
func (b *workbook) writeInOrder(out io.Writer) error {
	types := b.ContentTypes.Defaults
	sort.Slice(types, func(i, j int) bool { return types[i].Extension < types[j].Extension })
	packed, err := b.WriteToBuffer()
	if err != nil {
		return err
	}
	parts, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		return err
	}
	slices.SortFunc(parts.File, func(x, y *zip.File) int { return cmp.Compare(x.Name, y.Name) })
	sorted := zip.NewWriter(out)
	sorted.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.DefaultCompression) })
	for _, part := range parts.File {
		if s, hasRows := b.sheets[part.Name]; hasRows {
			err = b.writeSheet(sorted, parts, part.Name, s)
		} else {
			err = sorted.Copy(part)
		}
		if err != nil {
			return err
		}
	}
	return sorted.Close()
}

// writeSheet puts the rows under the header that excelize has written.
func (b *workbook) writeSheet(into *zip.Writer, parts fs.FS, name string, s sheet) error {
	layout, err := fs.ReadFile(parts, name)
	if err != nil {
		return err
	}
	out, err := into.Create(name)
	if err != nil {
		return err
	}
	end := bytes.Index(layout, []byte("</sheetData>"))
	if _, err = out.Write(layout[:end]); err == nil {
		err = s.Write(out, func(text *bytes.Buffer, rows document.Batch) { b.encodeRows(text, s, rows) })
	}
	if err == nil {
		_, err = out.Write(layout[end:])
	}
	return err
}

func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column, row) // Both are within a sheet's limits.
	return name
}

func (b *workbook) fitToPageWidth(sheet string) {
	b.check(b.SetSheetProps(sheet, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	b.check(b.SetPageLayout(sheet, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: new(1), FitToHeight: new(0)}))
	margin := new(0.4)
	b.check(b.SetPageMargins(sheet, &excelize.PageLayoutMarginsOptions{Left: margin, Right: margin, Top: margin, Bottom: new(0.6), Footer: new(0.3)}))
}
