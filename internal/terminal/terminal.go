// Package terminal writes text that fits a width, and that cannot act on the screen.
package terminal

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/safetext"
)

// Terminal writes to a buffer, which keeps the first error for Flush.
type Terminal struct {
	*bufio.Writer
	width  int
	color  bool
	reword *strings.Replacer
}

const (
	narrowest   = 40
	columnGap   = 2
	longestText = 1500
)

// New returns a terminal of that many columns. reword names a program's options, and may be nil.
func New(out *bufio.Writer, width int, color bool, reword *strings.Replacer) Terminal {
	return Terminal{out, max(width, narrowest), color, reword}
}

// Name returns the words for an input or option.
func (t Terminal) Name(input inputs.Input) string { return input.Named(t.reword) }

// Blank writes an empty line.
func (t Terminal) Blank() { _ = t.WriteByte('\n') }

// Say writes a paragraph after a lead, and indents its further lines to match.
func (t Terminal) Say(lead, text string) { t.SayWithBadge(lead, "", text) }

// SayWithBadge is Say, with a severity or a status in front.
func (t Terminal) SayWithBadge(lead, mark, text string) {
	text = safetext.Shortened(safetext.Visible(text), longestText)
	if mark != "" {
		text = "[" + mark + "] " + text
	}
	lines := wrapped(text, t.width-len(lead))
	lines[0] = strings.Replace(lines[0], mark, t.painted([]string{mark}), 1)
	for _, line := range lines {
		fmt.Fprintln(t, strings.TrimRight(lead+line, " "))
		lead = strings.Repeat(" ", len(lead))
	}
}

// Command writes a shell command so that it can be pasted: broken only between words, with a backslash.
func (t Terminal) Command(indent, command string) {
	line := indent
	for i, word := range shellWords(safetext.Visible(command)) {
		switch {
		case i == 0:
		case twwidth.Width(line+" "+word+` \`) > t.width:
			fmt.Fprintln(t, line+` \`)
			line = indent + "  "
		default:
			line += " "
		}
		line += word
	}
	fmt.Fprintln(t, line)
}

func shellWords(command string) (words []string) {
	start, quoted := 0, false
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\'':
			quoted = !quoted
		case c == '\\' && !quoted:
			i++
		case c == ' ' && !quoted:
			words, start = append(words, command[start:i]), i+1
		}
	}
	return append(words, command[start:])
}

// wrapped breaks at spaces, and within a word that is too long, at punctuation if it can.
func wrapped(text string, width int) (lines []string) {
	for twwidth.Width(text) > width {
		end, used := 0, 0
		for i, r := range text {
			used += twwidth.Width(string(r))
			if used > width && i > 0 {
				break
			}
			end = i + len(string(r))
		}
		if space := strings.LastIndexByte(text[:min(end+1, len(text))], ' '); space > 0 {
			end = space
		} else if mark := strings.LastIndexAny(text[:end], "./-"); mark > end/3 {
			end = mark + 1
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return append(lines, text)
}

var colors = map[string]string{
	"stopped": "33", "urgent": "1;31", "outage": "1;31", "error": "31", "open": "31", "warning": "33", "unknown": "35", "resolved": "32",
}

// fitted makes the cells safe, and returns the columns' widths. Where they are too wide it takes from the widest.
func (t Terminal) fitted(rows [][]string) []int {
	header := rows[0]
	widths, total := make([]int, len(header)), columnGap*(len(header)-1)
	for _, row := range rows {
		for i := range row {
			row[i] = safetext.Shortened(safetext.Visible(row[i]), longestText)
			grown := max(widths[i], twwidth.Width(row[i]))
			total, widths[i] = total+grown-widths[i], grown
		}
	}
	weight := func(column int) int {
		if header[column] == "WHAT" {
			return 5
		}
		return 2
	}
	for ; total > t.width; total-- {
		widest := 0
		for i, width := range widths {
			// The column that says what happened gets more than twice the room of the others.
			if width*weight(widest) > widths[widest]*weight(i) {
				widest = i
			}
		}
		widths[widest]--
	}
	return widths
}

// Grid writes rows under a header, and wraps the cells that are too wide.
func (t Terminal) Grid(header []string, rows [][]string) error {
	rows = append([][]string{header}, rows...)
	widths := t.fitted(rows)
	var text strings.Builder
	table := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: strings.Repeat(" ", columnGap), Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithRowAutoFormat(tw.Off), tablewriter.WithRowAlignment(tw.AlignLeft),
	)
	for _, row := range rows {
		for i := range row {
			row[i] = t.painted(wrapped(row[i], widths[i]))
		}
		if err := table.Append(row); err != nil {
			return err
		}
	}
	err := table.Render()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(t, strings.TrimRight(line, " \n"))
	}
	return err
}

func (t Terminal) painted(lines []string) string {
	word, _, _ := strings.Cut(lines[0], " ")
	if code := colors[word]; code != "" && t.color && len(lines) == 1 && strings.Count(lines[0], " ") < 2 {
		return "\x1b[" + code + "m" + lines[0] + "\x1b[0m"
	}
	return strings.Join(lines, "\n")
}

// SayAll writes some lines under one lead, and says how many it left out.
func (t Terminal) SayAll(lead string, lines []string, most int) {
	for _, line := range lines[:min(len(lines), most)] {
		t.Say(lead, line)
	}
	if len(lines) > most {
		t.Say(lead, fmt.Sprintf("and %d more; see %s", len(lines)-most, t.Name(inputs.JSONReport)))
	}
}
