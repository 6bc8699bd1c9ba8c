package render

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// markup is how one kind of ticket writes each thing. Only escaped and command take text from a cluster.
type markup struct {
	escaped, bold, id func(string) string
	heading           func(level int, text string) string
	link              func(text, url string) string
	// command follows a nested item.
	command func(string) string
	// todo, bullet and nested begin the items of a list.
	todo, bullet, nested string
	table                func(header, row []string) string
	// fold returns what goes around a section that is shown on request.
	fold func(heading string) (start, end string)
	// foldNested does so for nested items.
	foldNested func(heading, items string) string
	rule       string
}

// ticket is a text that stops growing at its limit, and counts what did not fit.
type ticket struct {
	strings.Builder
	markup
	limit   int
	leftOut []document.Count
}

// leaveOut adds to the count of what has that noun.
func (t *ticket) leaveOut(noun string, count int) {
	if i := slices.IndexFunc(t.leftOut, func(c document.Count) bool { return c.Label == noun }); i >= 0 {
		t.leftOut[i].N += count
	} else {
		t.leftOut = append(t.leftOut, document.Count{Label: noun, N: count})
	}
}

// longestText bounds each text from a cluster.
const longestText = 1500

// footerRoom is kept free for the lines that say what was left out.
const footerRoom = 900

func (m markup) write(out *bufio.Writer, d *document.Document, options Options) error {
	b, t := d.Summary(options.ShowInfo), &ticket{markup: m, limit: options.MarkdownLimit}
	t.WriteString(t.heading(1, t.escaped(b.Title)) + "\n" + t.bold(t.escaped(b.Conclusion)) + "\n")
	for _, text := range append([]string{strings.Join(append([]string{b.Coverage}, b.Facts...), ". ") + "."}, b.Notices...) {
		t.WriteString("\n" + t.escaped(text) + "\n")
	}
	t.list(document.Remarks{Heading: "Not read", Noun: "gap", Lines: b.Gaps}, 0.5)
	// What must be there is made first, so that the sections cannot take its room.
	end := &ticket{markup: m, limit: t.limit / 4}
	end.counts(b.Counts)
	for _, list := range b.Remarks {
		if list.Urgent {
			end.list(list, 0.7)
		}
	}
	t.limit -= max(0, min(t.limit-1, end.Len()))
	for i, section := range b.Sections {
		// A later section keeps some room, however long this one is.
		t.section(section, 1-0.15*float64(min(len(b.Sections)-i-1, 3))-0.05)
	}
	t.WriteString(end.String())
	t.limit = options.MarkdownLimit
	for _, count := range end.leftOut {
		t.leaveOut(count.Label, count.N)
	}
	for _, list := range b.Remarks {
		if !list.Urgent {
			t.list(list, 0.6)
		}
	}
	t.footer(b, options)
	_, err := out.WriteString(t.String())
	return err
}

// shareOfRoom is that share of the bytes that are left.
func (t *ticket) shareOfRoom(share float64) int {
	return int(share * float64(t.limit-footerRoom-t.Len()))
}

// fill writes a start, as many items as fit in a share of the room that is left, and an end.
func (t *ticket) fill(start, end, noun string, share float64, count int, item func(i int) string) {
	room := t.Len() + t.shareOfRoom(share)
	for i := range count {
		text := item(i)
		if i == 0 {
			text = start + text
		}
		if t.limit > 0 && t.Len()+len(text)+len(end) > room {
			t.leaveOut(noun, count-i)
			if i == 0 {
				return
			}
			break
		}
		t.WriteString(text)
	}
	if count > 0 {
		t.WriteString(end)
	}
}

func (t *ticket) list(list document.Remarks, share float64) {
	t.fill("\n"+t.heading(2, list.Heading)+"\n", "", list.Noun, share, len(list.Lines), func(i int) string {
		return t.bullet + t.escaped(list.Lines[i]) + "\n"
	})
}

func (t *ticket) section(section document.Section, share float64) {
	start, end, lead, noun := "\n"+t.heading(2, section.Heading)+"\n", "", t.todo, "action"
	if section.Folded {
		start, end = t.fold(fmt.Sprintf("%s (%d)", section.Heading, len(section.Items)))
	}
	if section.Done {
		lead, noun = t.bullet, "item"
	}
	text := func(item *document.Item) string { return lead + t.item(item, section.Folded) }
	whole := len(section.Items)
	if t.limit > 0 {
		whole = wholeItems(section.Items, t.shareOfRoom(share)-len(start+end), text)
	}
	t.fill(start, end, noun, share, len(section.Items), func(i int) string {
		if i >= whole {
			return text(section.Items[i].Abridged())
		}
		return text(section.Items[i])
	})
}

// wholeItems counts the first items that can be given in full and still leave room for all the others, abridged.
func wholeItems(items []*document.Item, room int, text func(*document.Item) string) int {
	for _, item := range items {
		room -= len(text(item.Abridged()))
		if room < 0 {
			return 0
		}
	}
	for i, item := range items {
		room -= len(text(item)) - len(text(item.Abridged()))
		if room < 0 {
			return i
		}
	}
	return len(items)
}

func (t *ticket) item(item *document.Item, briefly bool) string {
	text := fmt.Sprintf("%s (%s)\n", t.bold(t.escaped(item.Whole(len(item.Objects)))),
		t.escaped(strings.Join(append([]string{item.Badge}, item.Tags...), ", ")))
	if briefly {
		return text + t.values(item.Values)
	}
	for _, part := range item.Parts {
		var places []string
		for _, place := range part.Places {
			places = append(places, t.place(place, item.Count > 1))
		}
		if more := part.Count - len(places); more > 0 {
			places = append(places, fmt.Sprintf("and %d more", more))
		}
		text += t.nested + strings.Join(places, ", ") + ": " + strings.TrimSpace(t.escaped(part.Message)+" "+t.escaped(part.Advice)) + "\n"
		for _, command := range part.Commands() {
			text += t.command(command)
		}
	}
	if more := item.Unlisted(); more > 0 {
		text += t.nested + "The advice for " + words.Count(more, "more object") + " is in the full report."
		if item.Next != "" {
			text += " " + t.escaped(item.Next)
		}
		text += "\n"
	}
	return text
}

func (t *ticket) values(values []string) (text string) {
	const most = 30
	if len(values) == 0 {
		return ""
	}
	for _, value := range values[:min(len(values), most)] {
		text += t.nested + t.escaped(value) + "\n"
	}
	if len(values) > most {
		text += t.nested + "and " + strconv.Itoa(len(values)-most) + " more\n"
	}
	return t.foldNested(words.Count(len(values), "field"), text)
}

// place leaves out a source that the advice names, unless it can link to it.
func (t *ticket) place(place document.Place, named bool) string {
	text := t.id(place.ID)
	if named {
		text = t.escaped(place.Name) + " " + text
	}
	for _, source := range place.Sources {
		if source.URL != "" {
			text += " (" + t.link(t.escaped(source.Text), source.URL) + ")"
		} else if !source.IsInAdvice {
			text += " (" + t.escaped(source.Text) + ")"
		}
	}
	return text
}

func (t *ticket) counts(counts []document.Count) {
	var labels, numbers []string
	for _, count := range counts {
		labels, numbers = append(labels, count.Label), append(numbers, strconv.Itoa(count.N))
	}
	if counts != nil {
		t.WriteString("\n" + t.heading(2, "Counts") + "\n" + t.table(labels, numbers))
	}
}

func (t *ticket) footer(b *document.Summary, options Options) {
	t.WriteString("\n" + t.rule + "\n\n")
	var leftOut []string
	for _, count := range t.leftOut {
		leftOut = append(leftOut, words.Count(count.N, count.Label))
	}
	if len(leftOut) > 0 {
		fmt.Fprintf(t, "Left out to fit a ticket: %s. The CSV, XLSX and JSON reports hold everything.\n\n", strings.Join(leftOut, ", "))
	}
	if b.HiddenInfo > 0 {
		option := inputs.Input(inputs.InfoSeverity).Named(options.Reword)
		hidden := "Left out: " + words.Count(b.HiddenInfo, "info finding") + ". To see them, choose " + option
		t.WriteString(t.escaped(hidden) + ".\n\n")
	}
	t.WriteString(t.escaped(b.Stamp) + ".\n")
}
