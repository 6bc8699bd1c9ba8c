package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

func writeCSV(out *bufio.Writer, table document.Table) error {
	fmt.Fprint(out, "\ufeff") // Without it Excel takes UTF-8 for the local code page.
	names := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		names[i] = c.Name
	}
	fmt.Fprint(out, strings.Join(names, ",")+"\r\n")
	return table.Write(out, func(text *bytes.Buffer, rows document.Batch) { encodeCSV(text, rows, len(names)) })
}

// encodeCSV quotes each cell alone, and only if it differs from the one above, which most do not.
func encodeCSV(text *bytes.Buffer, rows document.Batch, columns int) {
	var line bytes.Buffer
	quoter, quoted := csv.NewWriter(&line), make([][]byte, columns)
	cells, above := make([]document.Cell, columns), make([]document.Cell, columns)
	for number := rows.From; number < rows.To; number++ {
		rows.Row(number, cells)
		record := text.AvailableBuffer()
		for i := range cells {
			if c := &cells[i]; !c.Equal(&above[i]) {
				_ = quoter.WriteAll([][]string{{csvCell(c)}}) // A buffer takes every write.
				quoted[i] = append(quoted[i][:0], line.Bytes()[:line.Len()-1]...)
				line.Reset()
			}
			record = append(append(record, quoted[i]...), ',')
		}
		text.Write(append(record[:len(record)-1], "\r\n"...))
		cells, above = above, cells
	}
}

func csvCell(c *document.Cell) string {
	if c.Time.IsZero() {
		return safetext.NoFormula(safetext.Cell(c.String()))
	}
	return c.Time.UTC().Format(time.RFC3339)
}
