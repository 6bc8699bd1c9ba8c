package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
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
	_, err := out.WriteString(strings.Join(names, ",") + "\r\n")

	// Batches are encoded on every core, and written in turn as their slot comes round again.
	slots, turn := make([]csvSlot, 2*runtime.GOMAXPROCS(0)), 0
	writeNext := func() {
		turn = (turn + 1) % len(slots)
		slots[turn].Wait()
		_, err = slots[turn].text.WriteTo(out)
	}
	for batch := range table.Batches(len(slots)) {
		slot := &slots[turn]
		slot.Go(func() { encodeCSV(&slot.text, batch, len(names)) })
		writeNext()
		if err != nil {
			break
		}
	}
	for range slots {
		writeNext()
	}
	return err
}

type csvSlot struct {
	sync.WaitGroup
	text bytes.Buffer
}

// encodeCSV quotes each cell alone, and only if it differs from the one above, which most do not.
func encodeCSV(text *bytes.Buffer, rows iter.Seq[document.Row], columns int) {
	var line bytes.Buffer
	quoter, quoted := csv.NewWriter(&line), make([][]byte, columns)
	cells, above := make([]document.Cell, columns), make([]document.Cell, columns)
	for row := range rows {
		row(cells)
		record := text.AvailableBuffer()
		for i := range cells {
			if c, last := &cells[i], &above[i]; c.Text != last.Text || c.Time != last.Time || !slices.Equal(c.Items, last.Items) {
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
