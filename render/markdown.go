package render

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

var markdownFormat = FormatInfo{
	Format: Markdown, Extensions: []string{".md", ".markdown"}, Archived: true, Previews: true, ShowsChecksum: true, write: writeMarkdown,
}

// document is Markdown that stops growing at its limit, and counts what did not fit.
type document struct {
	strings.Builder
	limit   int
	leftOut []string
}

// footerRoom is kept free for the lines that say what was left out.
const footerRoom = 700

// section writes a heading and as many items as fit in a share of the room that is left.
func (d *document) section(heading, noun string, share float64, count int, item func(i int) string) {
	room := d.Len() + int(share*float64(d.limit-footerRoom-d.Len()))
	for i := range count {
		text := item(i)
		if i == 0 {
			text = "\n## " + heading + "\n\n" + text
		}
		if d.limit > 0 && d.Len()+len(text) > room {
			d.leftOut = append(d.leftOut, words.Count(count-i, noun))
			return
		}
		d.WriteString(text)
	}
}

func (d *document) bullets(heading, noun string, share float64, lines []string) {
	d.section(heading, noun, share, len(lines), func(i int) string { return "- " + escaped(lines[i]) + "\n" })
}

func writeMarkdown(out *bufio.Writer, r *report.Report, options Options) error {
	d := &document{limit: options.MarkdownLimit}
	fmt.Fprintf(d, "# %s\n\n**%s**\n", escaped(r.Title), escaped(summary.Conclusion(r)))
	if r.Notice != "" {
		fmt.Fprintf(d, "\n%s\n", escaped(r.Notice))
	}
	if r.Scope != "" {
		fmt.Fprintf(d, "\nScope: %s.\n", escaped(r.Scope))
	}
	d.bullets("Not read", "gap", 0.5, summary.GapLines(r.Coverage))
	if !r.Preview {
		d.counts(r)
	}
	causes, hiddenInfo := summary.ListedCauses(r, options.ShowInfo)
	var open, waived []report.Cause
	for _, cause := range causes {
		if cause.Example.Waiver != nil {
			waived = append(waived, cause)
		} else {
			open = append(open, cause)
		}
	}
	if r.Compared {
		d.comparison(r, open)
	}
	d.section("Actions", "action", 0.85, len(open), func(i int) string { return action(open[i]) })
	d.section("Waived", "waived cause", 0.5, len(waived), func(i int) string {
		return "- " + headline(waived[i]) + ". Waived: " + escaped(columns.WaiverText(waived[i].Example)) + "\n"
	})
	d.bullets("Waivers to review", "waiver", 0.5, summary.WaiverLines(r))
	d.bullets("Notes on coverage", "note", 1, summary.NoteLines(r.Coverage))
	d.footer(r, hiddenInfo, options)
	_, err := out.WriteString(d.String())
	return err
}

func (d *document) counts(r *report.Report) {
	var labels, rules, counts string
	for _, q := range summary.Questions {
		labels = labels + " " + q.Label + " |"
		rules = rules + "--:|"
		counts = counts + fmt.Sprintf(" %d |", q.Count(r.Counts))
	}
	fmt.Fprintf(d, "\n## Counts\n\n|%s\n|%s\n|%s\n", labels, rules, counts)
	if line := summary.PopulationLine(r.Coverage); line != "" {
		fmt.Fprintf(d, "\n%s.\n", line)
	}
}

func (d *document) comparison(r *report.Report, open []report.Cause) {
	fmt.Fprintf(d, "\n%s.\n", summary.ComparisonLine(r))
	var fresh []report.Cause
	for _, cause := range open {
		if cause.New > 0 {
			fresh = append(fresh, cause)
		}
	}
	d.section("New", "new cause", 0.15, len(fresh), func(i int) string { return "- " + headline(fresh[i]) + "\n" })
	d.section("Resolved", "resolved finding", 0.15, len(r.Resolved), func(i int) string {
		return "- " + headline(report.Cause{Example: r.Resolved[i], Count: 1}) + "\n"
	})
}

func (d *document) footer(r *report.Report, hiddenInfo int, options Options) {
	d.WriteString("\n---\n\n")
	if len(d.leftOut) > 0 {
		fmt.Fprintf(d, "Left out to fit a ticket: %s. The CSV, XLSX and JSON reports hold everything.\n\n", strings.Join(d.leftOut, ", "))
	}
	if hiddenInfo > 0 {
		fmt.Fprintf(d, "Left out: %s. To see them, choose %s.\n\n", words.Count(hiddenInfo, "info finding"), options.reworded(inputs.InfoSeverity))
	}
	fmt.Fprintf(d, "fluxaudit %s, as of %s", escaped(r.Version), words.Time(r.TakenAt))
	if r.Checksum != "" {
		fmt.Fprintf(d, ", snapshot `%.16s`", r.Checksum)
	}
	d.WriteString(".\n")
}

func placeOf(f *report.Finding) string {
	return escaped(f.Object.String()+" in "+f.Context) + " (`" + f.ID + "`)"
}

// headline is a cause in one line.
func headline(cause report.Cause) string {
	f := cause.Example
	tags := []string{f.Rule}
	for _, tag := range []string{summary.VerdictText(f.Verdict, f.Within), summary.ChangeText(cause)} {
		if tag != "" && f.Change != report.Resolved {
			tags = append(tags, tag)
		}
	}
	where := placeOf(f)
	if cause.Count > 1 {
		where = escaped(summary.Spread(cause))
	}
	return fmt.Sprintf("**%s** (%s): %s, on %s", f.Severity, strings.Join(tags, ", "), escaped(f.Summary), where)
}

func action(cause report.Cause) string {
	f := cause.Example
	text := "- [ ] " + headline(cause) + "\n  - "
	if cause.Count > 1 {
		text += "For example " + placeOf(f) + ": "
	}
	text += escaped(f.Message) + "\n  - " + escaped(f.AdviceProse()) + "\n"
	if f.Command != "" {
		text += "    " + code(f.Command) + "\n"
	}
	if len(cause.Others) == 0 {
		return text
	}
	others := make([]string, len(cause.Others))
	for i, other := range cause.Others {
		others[i] = placeOf(other)
	}
	if rest := cause.Count - 1 - len(others); rest > 0 {
		others = append(others, fmt.Sprintf("and %d more", rest))
	}
	return text + "  - Also " + strings.Join(others, ", ") + ".\n"
}

func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + safetext.Visible(text) + fence
}

var (
	// An invisible joiner keeps @name and #123 from notifying and linking, and addresses from becoming links.
	markup = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "!", `\!`, "{", `\{`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8288;", "#", "\\#&#8288;", "://", ":&#8288;//", "www.", "www&#8288;.",
	)
	// plainCode is a code span, as advice has them, that can hold nothing harmful.
	plainCode = regexp.MustCompile("\\\\`([a-z][a-z -]*[a-z])\\\\`")
	// blockStart is what would make a list item's text a list or a rule.
	blockStart = regexp.MustCompile(`^ *(\d*)([-+.)=])`)
)

func escaped(text string) string {
	text = markup.Replace(safetext.Shortened(safetext.Visible(text), longestText))
	return blockStart.ReplaceAllString(plainCode.ReplaceAllString(strings.TrimLeft(text, " "), "`$1`"), `$1\$2`)
}
