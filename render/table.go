package render

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/terminal"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

const (
	mostRows  = 200
	mostGaps  = 50
	mostNotes = 8
	// firstItems are shown with their advice.
	firstItems = 5
)

type table struct{ terminal.Terminal }

func writeTable(out *bufio.Writer, d *document.Document, options Options) error {
	b, t := d.Summary(options.ShowInfo), table{terminal.New(out, options.Width, options.Color, options.Reword)}
	t.Say("", b.Coverage)
	t.SayAll("NOT READ ", b.Gaps, mostGaps)
	t.SayAll("", b.Notices, mostNotes)
	t.Say("", b.Conclusion)
	if len(b.Facts) > 0 {
		t.Say("", strings.Join(b.Facts, ". ")+".")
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
		t.Blank()
		t.Say("", list.Heading+":")
		t.SayAll("- ", list.Lines, mostNotes)
	}
	t.footer(b)
	return nil
}

// item is short enough for five to fit a screen. Only one on a single object has its command.
func (t table) item(number int, item *document.Item, names int) {
	mostSentences := 3
	if item.Next == "" {
		mostSentences = 1 // Only one part's message is shown.
	}
	if number == 1 {
		t.Blank()
	}
	t.SayMarked(fmt.Sprintf("%d. ", number), item.Mark, item.Lead+": "+item.Names(names))
	var sentences []string
	if len(item.Parts) > 1 && item.Next != "" && !item.IsAction {
		sentences = []string{strings.ToUpper(item.Next[:1]) + item.Next[1:] + "."}
	} else {
		sentences = []string{cmp.Or(item.Parts[0].Detail, item.Parts[0].Message)}
	}
	if part := item.Parts[0]; item.IsAction || item.Count == 1 && part.Commands() != nil {
		t.Say("   ", sentences[0]+" "+part.Advice)
		for _, command := range part.Commands() {
			t.Command("     ", command)
		}
		return
	}
	t.Say("   ", strings.Join(append(sentences, item.FirstSteps[:min(len(item.FirstSteps), mostSentences)]...), " "))
}

// section lists the items that are not among the first.
func (t table) section(b *document.Summary, section document.Section, first []*document.Item) error {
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
	t.Blank()
	if len(rows)+left < len(section.Items) {
		section.Heading += ", continued"
	}
	t.Say("", section.Heading+":")
	err := t.Grid(slices.Clone(b.Columns), rows)
	if left > 0 {
		t.Say("", words.Count(left, "more row")+" left out; see "+t.Name(inputs.CSVReport)+".")
	}
	return err
}

func (t table) footer(b *document.Summary) {
	var counts []string
	for _, count := range b.Counts {
		counts = append(counts, fmt.Sprintf("%s %d", count.Label, count.N))
	}
	if counts != nil {
		t.Blank()
		t.Say("", strings.Join(counts, " | "))
	}
	if b.HiddenInfo > 0 {
		t.Say("", words.Count(b.HiddenInfo, "info finding")+" hidden; to see them, choose "+t.Name(inputs.InfoSeverity)+".")
	}
	if b.Explain != "" && len(b.Sections) > 0 {
		t.Say("", "For an object's owners and the evidence:")
		t.Command("  ", b.Explain)
	}
}
