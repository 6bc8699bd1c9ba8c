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
	"strings"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

var csvFormat = FormatInfo{
	Format: CSV, Extensions: []string{".csv"}, Archived: true, Previews: true,
	write: func(out *bufio.Writer, r *report.Report, _ Options) error {
		return writeCSV(out, columns.Of(r), slices.Values(coverageRows(r)), columns.OpenAndResolved(r))
	},
	writeRegister: func(out *bufio.Writer, r *report.Register, _ Options) error {
		return writeCSV(out, columns.OfRegister(), slices.Values(evidenceRows(r)), slices.Values(r.Changes))
	},
}

func writeCSV[T any](out *bufio.Writer, shown []columns.Column[T], parts ...iter.Seq[*T]) error {
	fmt.Fprint(out, "\ufeff") // Without it Excel takes UTF-8 for the local code page.
	header, names := newCSVWriter(out), make([]string, len(shown))
	for i, c := range shown {
		names[i] = c.Name
	}
	err := header.WriteAll([][]string{names})

	// Batches are encoded on every core, and written in turn as their slot comes round again.
	batches, turn := make([]csvBatch[T], 2*runtime.GOMAXPROCS(0)), 0
	advance := func() {
		full := &batches[turn]
		full.Go(func() { full.encode(shown) })
		turn = (turn + 1) % len(batches)
		batches[turn].Wait()
		_, err = batches[turn].text.WriteTo(out)
		batches[turn].rows = batches[turn].rows[:0]
	}
	for _, part := range parts {
		for f := range part {
			batches[turn].rows = append(batches[turn].rows, *f)
			if len(batches[turn].rows) == csvBatchSize {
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

// csvBatchSize is some milliseconds of work. With less, workers sleep so often that the kernel keeps them on one core.
const csvBatchSize = 2048

type csvBatch[T any] struct {
	sync.WaitGroup
	rows []T
	text bytes.Buffer
}

func (b *csvBatch[T]) encode(shown []columns.Column[T]) {
	rows, row, last := newCSVWriter(&b.text), make([]string, len(shown)), make([]string, len(shown))
	for n := range b.rows {
		for i := range shown {
			// Most cells repeat the one above.
			switch c, f, above := &shown[i], &b.rows[n], &b.rows[max(n-1, 0)]; {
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
	if line := summary.FilterLine(r); line != "" {
		rows = append(rows, &report.Finding{Rule: "coverage-note", Severity: report.Info, Object: report.Object{Kind: "filters"}, Message: line})
	}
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

// evidenceRows puts a register's coverage in its columns, with no id. The text is in the column of the name.
func evidenceRows(r *report.Register) (rows []*report.Row) {
	for _, c := range r.Coverage {
		add := func(rule, text string) {
			rows = append(rows, &report.Row{Rule: rule, Context: c.Context, Object: report.Object{Kind: rule, Name: text}})
		}
		for _, gap := range c.Gaps {
			add("coverage-gap", "NOT READ: "+strings.TrimPrefix(gap.Resource+": "+gap.Reason, ": "))
		}
		add("coverage-note", summary.EvidenceLine(c))
		for _, note := range c.Notes {
			add("coverage-note", note.Resource+": "+note.Reason)
		}
	}
	return rows
}
