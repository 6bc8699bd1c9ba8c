package render

import (
	"bufio"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/report"
)

// writeCSV does its own quoting, so that one pass over each cell settles both that and its safety.
func writeCSV(out *bufio.Writer, r *report.Report, _ Options) error {
	columns := columnsOf(r)
	header := []byte("\ufeff") // Without it Excel takes UTF-8 for the local code page.
	for _, c := range columns {
		header = appendCell(header, c.name)
	}
	_, err := out.Write(endRow(header))
	// Batches are encoded on every core, and written in turn as their slot comes round again.
	batches, turn := make([]csvBatch, 2*runtime.GOMAXPROCS(0)), 0
	advance := func() {
		full := &batches[turn]
		full.Go(func() { full.encode(columns) })
		turn = (turn + 1) % len(batches)
		batches[turn].Wait()
		_, err = out.Write(batches[turn].text)
		batches[turn].findings = batches[turn].findings[:0]
	}
	for _, findings := range []iter.Seq[*report.Finding]{slices.Values(coverageRows(r)), openAndResolved(r)} {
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

const csvBatchSize = 256

type csvBatch struct {
	sync.WaitGroup
	findings []report.Finding
	text     []byte
}

func (b *csvBatch) encode(columns []column) {
	const usualRow = 1 << 10
	b.text = slices.Grow(b.text[:0], len(b.findings)*usualRow)
	for n := range b.findings {
		for i := range columns {
			if c := &columns[i]; c.date != nil {
				b.text = append(appendDate(b.text, c.date(&b.findings[n])), ',')
			} else {
				b.text = appendCell(b.text, c.text(&b.findings[n]))
			}
		}
		b.text = endRow(b.text)
	}
}

func endRow(text []byte) []byte { return append(text[:len(text)-1], "\r\n"...) }

// coverageRows puts what was not read in the findings' columns, with no id.
func coverageRows(r *report.Report) (rows []*report.Finding) {
	for _, c := range r.Coverage {
		for _, gap := range c.Gaps {
			rows = append(rows, &report.Finding{
				Rule: "coverage-gap", Severity: report.Error, Context: c.Context, Object: report.Object{Kind: gap.Resource},
				Message: "NOT READ: " + gap.Reason, Advice: "Nothing is known of this part. Mend the cause, and run the audit again.",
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
