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

	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
	"github.com/fluxaudit/fluxaudit/report"
)

var csvFormat = FormatInfo{Format: CSV, Extensions: []string{".csv"}, Archived: true, Previews: true, write: writeCSV}

func writeCSV(out *bufio.Writer, r *report.Report, _ Options) error {
	shown := columns.Of(r)
	fmt.Fprint(out, "\ufeff") // Without it Excel takes UTF-8 for the local code page.
	header, names := newCSVWriter(out), make([]string, len(shown))
	for i, c := range shown {
		names[i] = c.Name
	}
	err := header.WriteAll([][]string{names})

	// Batches are encoded on every core, and written in turn as their slot comes round again.
	batches, turn := make([]csvBatch, 2*runtime.GOMAXPROCS(0)), 0
	advance := func() {
		full := &batches[turn]
		full.Go(func() { full.encode(shown) })
		turn = (turn + 1) % len(batches)
		batches[turn].Wait()
		_, err = batches[turn].text.WriteTo(out)
		batches[turn].findings = batches[turn].findings[:0]
	}
	for _, findings := range []iter.Seq[*report.Finding]{slices.Values(coverageRows(r)), columns.OpenAndResolved(r)} {
		for f := range findings {
			batches[turn].findings = append(batches[turn].findings, *f)
			if len(batches[turn].findings) == csvBatchSize {
				advance()
			}
			if err != nil {
				break
			}
		}
	}
	for range batches {
		advance()
	}
	return err
}

func newCSVWriter(w io.Writer) *csv.Writer {
	rows := csv.NewWriter(w)
	rows.UseCRLF = true
	return rows
}

const csvBatchSize = 256

type csvBatch struct {
	sync.WaitGroup
	findings []report.Finding
	text     bytes.Buffer
}

func (b *csvBatch) encode(shown []columns.Column) {
	rows, row, last := newCSVWriter(&b.text), make([]string, len(shown)), make([]string, len(shown))
	for n := range b.findings {
		for i := range shown {
			// Most cells repeat the one above.
			switch c, f, above := &shown[i], &b.findings[n], &b.findings[max(n-1, 0)]; {
			case n > 0 && (c.Date != nil && c.Date(f).Equal(c.Date(above)) || c.Items != nil && slices.Equal(c.Items(f), c.Items(above))):
			case c.Date != nil:
				row[i] = dateCell(c.Date(f))
			default:
				if text := c.Text(f); text != last[i] {
					row[i], last[i] = safetext.NoFormula(safetext.Cell(text)), text
				}
			}
		}
		_ = rows.Write(row) // A buffer takes every write.
	}
	rows.Flush()
}

func dateCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// coverageRows puts what was not read in the findings' columns, with no id.
func coverageRows(r *report.Report) (rows []*report.Finding) {
	for _, c := range r.Coverage {
		for _, gap := range c.Gaps {
			rows = append(rows, &report.Finding{
				Rule: "coverage-gap", Severity: report.Error, Context: c.Context, Object: report.Object{Kind: gap.Resource},
				Message: "NOT READ: " + gap.Reason, Advice: "Nothing is known of this part. Fix the cause, and run the audit again.",
			})
		}
		for _, note := range c.Notes {
			rows = append(rows, &report.Finding{
				Rule: "coverage-note", Severity: report.Info, Context: c.Context, Object: report.Object{Kind: note.Resource}, Message: note.Reason,
			})
		}
	}
	return rows
}
