package workbook

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// documentOf has one table, Rows, whose batches have that size.
func documentOf(rows [][]document.Cell, printed, batchSize int) *document.Document {
	table := document.Table{Name: "Rows", Printed: printed, Batches: func(int) iter.Seq[document.Batch] {
		var batches []document.Batch
		for from := 0; from < len(rows); from += batchSize {
			batches = append(batches, document.Batch{
				From: from, To: min(len(rows), from+batchSize), Row: func(number int, into []document.Cell) { copy(into, rows[number]) },
			})
		}
		return slices.Values(batches)
	}}
	table.Len = func() int { return len(rows) }
	for i := range rows[0] {
		table.Columns = append(table.Columns, document.Column{Title: "Column " + strconv.Itoa(i), Width: 10})
	}
	return &document.Document{
		Summary:  func(bool) *document.Summary { return new(document.Summary) },
		Overview: func(*document.Summary) []document.Block { return nil },
		Grid:     func() *document.Grid { return nil },
		Tables:   []document.Table{table},
	}
}

func opened(d *document.Document, rowLimit int) *excelize.File {
	var file bytes.Buffer
	must(0, Write(&file, d, rowLimit))
	return must(excelize.OpenReader(&file))
}

func TestEveryCellOfALongSheetHasItsAddress(t *testing.T) {
	var file bytes.Buffer
	rows := slices.Repeat([][]document.Cell{{{}, {Text: "second"}}}, mostPrinted+1)
	must(0, Write(&file, documentOf(rows, 0, 2048), MostRows))
	parts := must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	sheet := string(must(fs.ReadFile(parts, "xl/worksheets/sheet2.xml")))
	if got := strings.Count(sheet, `<c r="B`); got != len(rows)+1 {
		t.Errorf("%d cells of the second column have one, want %d and the header", got, len(rows))
	}
}

// writeWithExcelize puts the rows in a sheet, under an empty header.
func writeWithExcelize(out io.Writer, rows [][]document.Cell) {
	b := newWorkbook("", time.Time{}, MostRows)
	stream := must(b.NewStreamWriter("Sheet1"))
	for number, row := range rows {
		values := make([]any, len(row))
		for i, cell := range row {
			switch text := safetext.Cell(cell.String()); {
			case !cell.Time.IsZero():
				values[i] = excelize.Cell{StyleID: b.styleOf(cell), Value: cell.Time.UTC()}
			case cell.IsNumber:
				values[i] = excelize.Cell{StyleID: b.styleOf(cell), Value: cell.Number}
			case text != "":
				values[i] = excelize.Cell{StyleID: b.styleOf(cell), Value: text}
			}
		}
		must(0, stream.SetRow(cellName(1, number+2), values))
	}
	must(0, stream.Flush())
	must(0, b.Write(out))
	must(0, b.Close())
}

func randomCell(random *rand.Rand) document.Cell {
	pieces := []string{"", "a", " ", "&", "&amp;", "<", "]]>", `"'`, "=1+1", "_x0041_", "_x", "\n", "\x00", "\xff", "\ufffe", "é", "😀", "12"}
	var text strings.Builder
	for range random.IntN(4) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	cells := []document.Cell{
		{}, {Text: text.String()}, {Text: text.String()}, {Items: []string{"a", text.String()}}, {IsNumber: true, Number: random.IntN(3) - 1},
		{Time: time.Unix(random.Int64N(1<<32), 0).In(time.FixedZone("", 3600))},
	}
	return cells[random.IntN(len(cells))].Styled(document.Style(random.IntN(2) * random.IntN(4)))
}

func TestRowsReadBackAsThoseThatExcelizeWrites(t *testing.T) {
	const rowLimit = 120
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]document.Cell, 2*rowLimit)
	for number := range rows {
		for i := range 28 {
			rows[number] = append(rows[number], randomCell(random))
			if number > 0 && random.IntN(2) == 0 {
				rows[number][i] = rows[number-1][i]
			}
		}
	}
	var file bytes.Buffer
	writeWithExcelize(&file, rows)
	got, want := opened(documentOf(rows, 0, 50), rowLimit), must(excelize.OpenReader(&file))
	if sheets := got.GetSheetList(); !slices.Equal(sheets, []string{"Summary", "Rows", "Rows 2"}) {
		t.Fatalf("it has the sheets %q", sheets)
	}
	read := func(book *excelize.File, sheet, at string) string {
		return fmt.Sprintln(must(book.GetCellValue(sheet, at)), must(book.GetCellStyle(sheet, at)), must(book.GetCellType(sheet, at)))
	}
	for number, row := range rows {
		for i, cell := range row {
			is := read(got, got.GetSheetName(1+number/rowLimit), cellName(i+1, number%rowLimit+2))
			if should := read(want, "Sheet1", cellName(i+1, number+2)); is != should {
				t.Fatalf("%+v in row %d reads %q, want %q", cell, number, is, should)
			}
		}
	}
}

func TestWhatASpreadsheetWouldMisreadStaysText(t *testing.T) {
	row := []document.Cell{{Text: "_x0041_x0042_ _x005F_"}, {Time: time.Date(1601, 2, 3, 4, 5, 6, 0, time.UTC)}}
	got := must(opened(documentOf([][]document.Cell{row}, 0, 1), MostRows).GetRows("Rows"))[1]
	if !slices.Equal(got, []string{row[0].Text, "1601-02-03T04:05:06Z"}) {
		t.Errorf("it reads %q", got)
	}
}

// BenchmarkRows writes 20,000 rows of which, as in an audit, most cells are like the one above.
func BenchmarkRows(b *testing.B) {
	rows := make([][]document.Cell, 20_000)
	for number := range rows {
		rows[number] = slices.Repeat([]document.Cell{{Text: "Flux will undo this change within 30m."}}, 24)
		for i := range 4 {
			rows[number][i].Text = "shop/web-" + strconv.Itoa(number)
		}
	}
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			must(0, Write(io.Discard, documentOf(rows, 0, 2048), MostRows))
		}
	})
	b.Run("excelize", func(b *testing.B) {
		for b.Loop() {
			writeWithExcelize(io.Discard, rows)
		}
	})
}

func TestAWrappedTextBreaksAtSpacesAndInsideWordsThatAreTooLong(t *testing.T) {
	for text, want := range map[string]int{"": 1, "12345": 1, "12 45 12345": 2, "1 12345 1": 3, "12345123451": 3, "1\n\n123 123": 4} {
		if got := linesOf(text, 5); got != want {
			t.Errorf("%q takes %d lines, want %d", text, got, want)
		}
	}
}
