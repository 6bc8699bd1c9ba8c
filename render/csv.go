package render

import (
	"bufio"
	"encoding/binary"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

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

// These repeat a byte, or its high bit, through a word, so that eight bytes are tested at once.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// survey reports whether the text is all printable ASCII, and whether it holds a separator or a quote.
func survey(text string) (printable, special bool) {
	var odd, found uint64
	has := func(word, c uint64) uint64 { return (word ^ c*ones) - ones }
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		// A term sets a high bit if the byte is past ASCII, a control or DEL; and in ASCII, if it is the one sought.
		odd |= word | (word - ' '*ones) | (word + ones)
		found |= has(word, ',') | has(word, ';') | has(word, '"')
	}
	printable, special = odd&highs == 0, found&highs != 0
	for i := range len(text) {
		c := text[i]
		printable = printable && c-' ' < 0x7f-' '
		special = special || c == ',' || c == ';' || c == '"'
	}
	return printable, special
}

// appendCell adds a cell and the comma after it.
func appendCell(line []byte, text string) []byte {
	printable, special := survey(text)
	if !printable || len(text) > cellLimit {
		text = cellText(text)
		special = strings.ContainsAny(text, `,;"`)
	}
	if special || startsFormula(text) {
		text = inert(text)
	}
	if !special {
		return append(append(line, text...), ',')
	}
	line = append(line, '"')
	for quote := strings.IndexByte(text, '"'); quote >= 0; quote = strings.IndexByte(text, '"') {
		line, text = append(append(line, text[:quote+1]...), '"'), text[quote+1:]
	}
	return append(append(line, text...), `",`...)
}

func appendDate(line []byte, t time.Time) []byte {
	if t.IsZero() {
		return line
	}
	return t.UTC().AppendFormat(line, time.RFC3339)
}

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
			rows = append(rows, &report.Finding{Rule: "coverage-note", Severity: report.Info, Context: c.Context, Object: report.Object{Kind: note.Resource}, Message: note.Reason})
		}
	}
	return rows
}

// inert puts an apostrophe wherever a spreadsheet would begin a formula: at the start of the cell,
// and after a semicolon, which starts a new cell in many locales.
func inert(text string) string {
	rest, more := text, true
	for more && !startsFormula(rest) {
		_, rest, more = strings.Cut(rest, ";")
	}
	if !more {
		return text
	}
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if startsFormula(part) {
			parts[i] = "'" + part
		}
	}
	return shortened(strings.Join(parts, ";"), cellLimit)
}

func startsFormula(text string) bool {
	for text != "" && (text[0] == ' ' || text[0] == '"') {
		text = text[1:]
	}
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return true
	}
	return false
}
