package workbook

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// This file writes the rows of a table. excelize's stream takes several times as long, and a temporary file (BenchmarkRows).

// encodedCell is a cell's XML from the end of its address, which is empty for no cell, and the lines that it needs.
type encodedCell struct {
	xml   []byte
	lines int
}

// encodeRows encodes each cell only if it differs from the one above, which most do not.
func (b *workbook) encodeRows(text *bytes.Buffer, s sheet, rows document.Batch) {
	cells, above := make([]document.Cell, len(s.Columns)), make([]document.Cell, len(s.Columns))
	encoded, starts := make([]encodedCell, len(s.Columns)), make([]string, len(s.Columns))
	for i := range starts {
		letters, _ := excelize.ColumnNumberToName(i + 1) // It is within a sheet's limits.
		starts[i] = `<c r="` + letters
	}
	for first, number := max(rows.From, s.from), max(rows.From, s.from); number < min(rows.To, s.to); number++ {
		columns, lines := len(cells), 1
		if number-s.from >= mostPrinted {
			columns -= s.Printed
		}
		rows.Row(number, cells[:columns])
		for i := range columns {
			if number == first || !cells[i].Equal(&above[i]) {
				encoded[i] = b.encodeCell(encoded[i].xml[:0], cells[i], s.Columns[i].Width, i >= len(cells)-s.Printed)
			}
			lines = max(lines, encoded[i].lines)
		}
		text.Write(appendRow(text.AvailableBuffer(), number-s.from+2, lines, starts, encoded[:columns]))
		cells, above = above, cells
	}
}

// appendRow gives every cell its address. The format allows a cell without, but some viewers need one.
func appendRow(xml []byte, number, lines int, starts []string, cells []encodedCell) []byte {
	row := strconv.Itoa(number)
	xml = append(append(append(xml, `<row r="`...), row...), `" ht="`...)
	xml = append(strconv.AppendInt(xml, int64(lineHeight*lines+rowGap), 10), `" customHeight="1">`...)
	for i, cell := range cells {
		if len(cell.xml) > 0 {
			xml = append(append(append(xml, starts[i]...), row...), cell.xml...)
		}
	}
	return append(xml, "</row>"...)
}

// Spreadsheets count days from dayZero, and agree on them from firstDay.
var dayZero, firstDay = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)

// encodeCell stores a text as a string, whatever it begins with.
func (b *workbook) encodeCell(xml []byte, cell document.Cell, width float64, isPrinted bool) encodedCell {
	var text string
	style := b.styleOf(cell)
	styled := func() []byte { return strconv.AppendInt(append(xml, `" s="`...), int64(style), 10) }
	number := func(n float64) encodedCell {
		return encodedCell{xml: append(strconv.AppendFloat(append(styled(), `"><v>`...), n, 'f', -1, 64), "</v></c>"...)}
	}
	switch {
	case isPrinted:
		text, style = b.printedCell(cell)
	case !cell.Time.Before(firstDay):
		return number((float64(cell.Time.Unix()-dayZero.Unix()) + float64(cell.Time.Nanosecond())/1e9) / (24 * 60 * 60))
	case !cell.Time.IsZero():
		text = cell.Time.UTC().Format(time.RFC3339)
	case cell.IsNumber:
		return number(float64(cell.Number))
	default:
		text = safetext.Cell(cell.String())
	}
	if text == "" {
		return encodedCell{xml: xml}
	}
	xml = append(styled(), `" t="inlineStr"><is><t`...)
	if strings.TrimSpace(text) != text {
		xml = append(xml, ` xml:space="preserve"`...)
	}
	encoded := encodedCell{xml: append(append(append(xml, '>'), escaped(text)...), "</t></is></c>"...)}
	if style != b.top {
		encoded.lines = linesOf(text, width)
	}
	return encoded
}

// characterCodes match what a spreadsheet would read as other characters, such as _x0041_ for A.
var characterCodes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4})+_`)

// escaped takes a text in which safetext has left no character that XML forbids.
func escaped(text string) string {
	if strings.Contains(text, "_x") {
		text = characterCodes.ReplaceAllStringFunc(text, func(codes string) string { return strings.ReplaceAll(codes, "_x", "_x005F_x") })
	}
	if strings.IndexByte(text, '&') < 0 && strings.IndexByte(text, '<') < 0 && strings.IndexByte(text, '>') < 0 {
		return text
	}
	return entities.Replace(text)
}

var entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

const lineHeight, rowGap = 15, 3

// linesOf estimates how many lines a wrapped text takes, since not every spreadsheet fits a row to its text.
func linesOf(text string, columnWidth float64) (lines int) {
	const most = 27 // A row is at most 409 points high.
	width := max(1, int(columnWidth))
	for line := range strings.SplitSeq(text, "\n") {
		for ; len(line) > width; lines++ {
			if space := strings.LastIndexByte(line[:width+1], ' '); space >= 0 {
				line = line[space+1:]
			} else {
				line = line[width:]
			}
		}
		lines++
	}
	return min(most, lines)
}
