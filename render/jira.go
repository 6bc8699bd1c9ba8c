package render

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// jiraLimit is under the 32,767 characters of a Jira field.
const jiraLimit = 32_000

func writeJira(out *bufio.Writer, d *document.Document, options Options) error {
	if options.MarkdownLimit < 0 || options.MarkdownLimit > jiraLimit {
		options.MarkdownLimit = jiraLimit
	}
	return jira.write(out, d, options)
}

var jira = markup{
	escaped: escapedForJira, todo: "* ☐ ", bullet: "* ", nested: "** ", rule: "----",
	id:      func(id string) string { return "{{" + escapedForJira(id) + "}}" },
	link:    func(text, url string) string { return "[" + text + "|" + url + "]" },
	bold:    func(text string) string { return "*" + strings.TrimSpace(text) + "*" },
	heading: func(level int, text string) string { return fmt.Sprintf("h%d. %s\n", level, text) },
	command: func(text string) string {
		if strings.Contains(strings.ToLower(text), "{noformat") {
			return escapedForJira(text) + "\n" // Nothing can quote that inside such a block.
		}
		return "{noformat}" + safetext.Visible(text) + "{noformat}\n"
	},
	table: func(header, row []string) string {
		return "||" + strings.Join(header, "||") + "||\n|" + strings.Join(row, "|") + "|\n"
	},
	foldNested: func(_, items string) string { return items },
	fold:       func(heading string) (string, string) { return "\nh2. " + heading + "\n\n", "" },
}

var (
	// jiraMarks matches what begins markup, a link or an icon. Between two letters or digits, - and _ begin nothing.
	jiraMarks = regexp.MustCompile(`[\\&<>{}\[\]|*+^~?!#@]|\B-|-\B|\b_|_\b|\(\S{1,7}\)|[:;]-?[()DPp]|:/|^\s*(h\d|bq)\.`)
	jiraWords = regexp.MustCompile(`^\(\d+\)$`)
)

// escapedForJira writes such a character as an entity, which Jira shows as it is.
func escapedForJira(text string) string {
	text = jiraMarks.ReplaceAllStringFunc(safetext.Shortened(safetext.Visible(text), longestText), func(mark string) string {
		if jiraWords.MatchString(mark) {
			return mark
		}
		return fmt.Sprintf("&#%d;", mark[0]) + escapedForJira(mark[1:])
	})
	return strings.ReplaceAll(text, ";)", ";&#41;") // The end of an entity and a bracket would be an icon too.
}
