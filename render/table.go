package render

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/terminal"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

const (
	mostRows  = 2000
	mostGaps  = 50
	mostNotes = 8
	// firstItems are shown with their advice.
	firstItems = 5
)

type table struct{ terminal.Terminal }

func writeTable(out *bufio.Writer, d *document.Document, options Options) error {
	b := d.Summary(options.ShowInfo)
	if options.Height > 0 && slices.ContainsFunc(b.Sections, func(s document.Section) bool { return s.Category != "" }) {
		_, err := out.WriteString(oneScreen(b, options))
		return err
	}
	t := newTable(out, options)
	t.head(b, mostGaps)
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

func newTable(out *bufio.Writer, options Options) table {
	return table{terminal.New(out, options.Width, options.Color, options.Reword)}
}

func (t table) head(b *document.Summary, gaps int) {
	t.Say("", b.Coverage)
	t.SayAll("NOT READ ", b.Gaps, gaps)
	t.SayAll("", b.Notices, mostNotes)
	t.Say("", b.Conclusion)
}

// item says what happened, what happens next, and what to do. Only one on a single object has its command.
func (t table) item(number int, item *document.Item, names int) {
	if number == 1 {
		t.Blank()
	}
	t.SayWithBadge(fmt.Sprintf("%d. ", number), item.Badge, item.Whole(names))
	if part := item.Parts[0]; item.IsAction || item.Count == 1 && part.Commands() != nil {
		t.Say("   ", item.Outlook()+" "+part.Advice)
		for _, command := range part.Commands() {
			t.Command("     ", command)
		}
		return
	}
	mostSteps := 3
	if item.Next == "" {
		mostSteps = 1 // Only one part's message is shown.
	}
	t.Say("   ", item.Outlook()+" "+strings.Join(item.FirstSteps[:min(len(item.FirstSteps), mostSteps)], " ")+declaredAt(item))
}

// declaredAt names where the source sets the fields of an item on one object.
func declaredAt(item *document.Item) string {
	var places []string
	for _, source := range item.Parts[0].Places[0].Sources {
		places = append(places, source.Text)
	}
	if item.Count > 1 || places == nil {
		return ""
	}
	return " It is declared at " + words.Some(places, 2) + "."
}

// section lists the items that are not among the first.
func (t table) section(b *document.Summary, section document.Section, first []*document.Item) error {
	var rows [][]string
	for _, item := range section.Items {
		if !slices.Contains(first, item) {
			rows = append(rows, slices.Clone(item.Cells))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	t.Blank()
	if len(rows) < len(section.Items) {
		section.Heading += ", continued"
	}
	t.Say("", section.Heading+":")
	err := t.Grid(slices.Clone(b.Columns), rows[:min(len(rows), mostRows)])
	if left := len(rows) - mostRows; left > 0 {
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
	t.explain(b)
}

func (t table) explain(b *document.Summary) {
	if b.Explain != "" && len(b.Sections) > 0 {
		t.Say("", "For an object's owners and the evidence:")
		t.Command("  ", b.Explain)
	}
}
