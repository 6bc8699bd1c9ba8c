package render

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	mostRows  = 200
	mostGaps  = 50
	mostNotes = 8
	// firstItems are shown with their advice.
	firstItems = 5
)

var tableFormat = FormatInfo{Format: Table, Extensions: []string{".txt"}, Previews: true, write: writeTable}

func writeTable(out *bufio.Writer, d *document.Document, options Options) error {
	b, t := d.Summary(options.ShowInfo), newTerminal(out, options)
	t.say("", b.Coverage)
	t.sayAll("NOT READ ", b.Gaps, mostGaps)
	t.sayAll("", b.Notices, mostNotes)
	t.say("", b.Conclusion)
	if len(b.Facts) > 0 {
		t.say("", strings.Join(b.Facts, ". ")+".")
	}
	first := b.First(firstItems)
	for i, item := range first {
		t.item(i+1, item, b.NamesShown)
	}
	for _, section := range b.Sections {
		if err := t.section(b, section, first); err != nil {
			return err
		}
	}
	for _, list := range b.Remarks {
		t.blank()
		t.say("", list.Heading+":")
		t.sayAll("- ", list.Lines, mostNotes)
	}
	t.footer(b)
	return nil
}

// item is short enough for five to fit a screen. Only one on a single object has its command.
func (t terminal) item(number int, item *document.Item, names int) {
	mostSentences := 3
	if item.Next == "" {
		mostSentences = 1 // Only one part's message is shown.
	}
	if number == 1 {
		t.blank()
	}
	t.sayPainted(fmt.Sprintf("%d. ", number), item.Mark, item.Lead+": "+item.Names(names))
	var sentences []string
	if len(item.Parts) > 1 && item.Next != "" && !item.IsAction {
		sentences = []string{strings.ToUpper(item.Next[:1]) + item.Next[1:] + "."}
	} else {
		sentences = []string{item.Parts[0].Beyond(item.Lead)}
	}
	if part := item.Parts[0]; item.IsAction || item.Count == 1 && part.Commands() != nil {
		t.say("   ", sentences[0]+" "+part.Advice)
		for _, command := range part.Commands() {
			t.command("     ", command)
		}
		return
	}
	advice := item.ShortAdvice()
	t.say("   ", strings.Join(append(sentences, advice[:min(len(advice), mostSentences)]...), " "))
}

// section lists the items that are not among the first.
func (t terminal) section(b *document.Summary, section document.Section, first []*document.Item) error {
	var rows [][]string
	left := 0
	for _, item := range section.Items {
		if len(rows) == mostRows {
			left++
		} else if !slices.Contains(first, item) {
			rows = append(rows, slices.Clone(item.Cells))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	t.blank()
	if len(rows)+left < len(section.Items) {
		section.Heading += ", continued"
	}
	t.say("", section.Heading+":")
	err := t.grid(slices.Clone(b.Columns), rows)
	if left > 0 {
		t.say("", words.Count(left, "more row")+t.reworded(" left out; see "+inputs.CSVReport+"."))
	}
	return err
}

func (t terminal) footer(b *document.Summary) {
	var counts []string
	for _, count := range b.Counts {
		counts = append(counts, fmt.Sprintf("%s %d", count.Label, count.N))
	}
	if counts != nil {
		t.blank()
		t.say("", strings.Join(counts, " | "))
	}
	if b.HiddenInfo > 0 {
		t.say("", words.Count(b.HiddenInfo, "info finding")+t.reworded(" hidden; to see them, choose "+inputs.InfoSeverity+"."))
	}
	if b.Explain != "" && len(b.Sections) > 0 {
		t.say("", "For an object's owners and the evidence:")
		t.command("  ", b.Explain)
	}
}

func (t terminal) coverage(coverage []report.Coverage) {
	t.say("", summary.CoverageLine(coverage))
	t.sayAll("NOT READ ", summary.GapLines(coverage), mostGaps)
	t.sayAll("Note: ", summary.NoteLines(coverage), mostNotes)
}
