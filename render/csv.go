package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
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
	err := newCSVWriter(out).WriteAll([][]string{names})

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

func newCSVWriter(w io.Writer) *csv.Writer {
	rows := csv.NewWriter(w)
	rows.UseCRLF = true
	return rows
}

func encodeCSV(text *bytes.Buffer, rows iter.Seq[document.Row], columns int) {
	out, record, above := newCSVWriter(text), make([]string, columns), make([]document.Cell, columns)
	for row := range rows {
		for i := range record {
			// Most cells repeat the one above.
			if c, last := row(i), &above[i]; c.Text != last.Text || !c.Time.Equal(last.Time) || !slices.Equal(c.Items, last.Items) {
				record[i], *last = csvCell(c), c
			}
		}
		_ = out.Write(record) // A buffer takes every write.
	}
	out.Flush()
}

func csvCell(c document.Cell) string {
	if c.Time.IsZero() {
		return safetext.NoFormula(safetext.Cell(c.String()))
	}
	return c.Time.UTC().Format(time.RFC3339)
}
