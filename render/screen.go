package render

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// oneScreen is the table cut to the options' Height: the conclusion, the first items, and a count of the others.
// To fit, the last items lose their advice, and then go.
func oneScreen(b *document.Summary, options Options) (text string) {
	for size := 2 * firstItems; size > 0; size-- {
		var screen strings.Builder
		out := bufio.NewWriter(&screen)
		newTable(out, options).screen(b, b.First(min(size, firstItems)), max(size-firstItems, 1))
		_ = out.Flush() // A builder takes every write.
		text = screen.String()
		if strings.Count(text, "\n") < options.Height { // The prompt takes a line.
			break
		}
	}
	return text
}

func (t table) screen(b *document.Summary, first []*document.Item, advised int) {
	const fewGaps = 2
	t.head(b, fewGaps)
	t.Blank()
	for i, item := range first {
		text := item.Sentence(2) + " " + item.Next
		if i < advised {
			text += " " + strings.Join(item.FirstSteps[:min(len(item.FirstSteps), 1)], "") + declaredAt(item)
		}
		t.SayWithBadge(fmt.Sprintf("%d. ", i+1), item.Badge, strings.Join(strings.Fields(text), " "))
		if commands := item.Parts[0].Commands(); i < advised && item.Badge == "outage" && item.Count == 1 && commands != nil {
			t.Command("     ", commands[0])
		}
	}
	t.Blank()
	for _, section := range b.Sections {
		t.others(section, first)
	}
	for _, remarks := range b.Remarks {
		if remarks.Urgent {
			t.Say("", fmt.Sprintf("%s: %d", remarks.Heading, len(remarks.Lines)))
		}
	}
	t.Say("", "For everything, send this to a pager or a file.")
}

// others counts the objects of a section that are not among the first items.
func (t table) others(section document.Section, first []*document.Item) {
	left, more := 0, ""
	for _, item := range section.Items {
		if slices.Contains(first, item) {
			more = " more"
		} else {
			left += item.Count
		}
	}
	line := fmt.Sprintf("%s: %d%s", section.Heading, left, more)
	if section.Category != "" {
		line += "; list them with " + t.Name(inputs.Category) + " " + section.Category
	}
	if left > 0 {
		t.Say("", line)
	}
}
