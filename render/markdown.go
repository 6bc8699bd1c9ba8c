package render

import (
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
)

var markdown = markup{
	escaped: escaped, id: code, todo: "- [ ] ", bullet: "- ", nested: "  - ", rule: "---",
	link:    func(text, url string) string { return "[" + text + "](" + url + ")" },
	bold:    func(text string) string { return "**" + strings.TrimRight(text, " ") + "**" },
	heading: func(level int, text string) string { return strings.Repeat("#", level) + " " + text + "\n" },
	command: func(text string) string { return "    - " + code(text) + "\n" },
	table: func(header, row []string) string {
		return "| " + strings.Join(header, " | ") + " |\n|" + strings.Repeat("--:|", len(header)) + "\n| " + strings.Join(row, " | ") + " |\n"
	},
	foldNested: func(heading, items string) string {
		return "  <details><summary>" + heading + "</summary>\n\n" + items + "\n  </details>\n"
	},
	fold: func(heading string) (string, string) {
		return "\n<details><summary>" + heading + "</summary>\n\n", "\n</details>\n"
	},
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
	markdownMarks = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "!", `\!`, "{", `\{`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8288;", "#", "\\#&#8288;", "://", ":&#8288;//", "www.", "www&#8288;.",
	)
	// plainCode is a code span, as advice has them, that can hold nothing harmful.
	plainCode = regexp.MustCompile("\\\\`([a-z][a-z0-9 ./:=,-]*[a-z0-9])\\\\`")
	// blockStart is what would make a list item's text a list or a rule.
	blockStart = regexp.MustCompile(`^ *(\d*)([-+.)=])`)
)

func escaped(text string) string {
	text = markdownMarks.Replace(safetext.Shortened(safetext.Visible(text), longestText))
	return blockStart.ReplaceAllString(plainCode.ReplaceAllString(strings.TrimLeft(text, " "), "`$1`"), `$1\$2`)
}
