package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/terminal"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// Rules writes the rules' own text, as JSON, Markdown or else a table. The docs' page on rules is the Markdown.
func Rules(w io.Writer, format render.Format, rules []report.Rule, options render.Options) (err error) {
	out := bufio.NewWriter(w)
	switch format {
	case render.JSON:
		err = safetext.WriteJSON(out, struct {
			SchemaVersion int           `json:"schemaVersion"`
			Rules         []report.Rule `json:"rules"`
		}{safetext.SchemaVersion, rules})
	case render.Markdown:
		fmt.Fprint(out, "# Rules\n\n`fluxaudit rules` prints this text, and `make docs` writes it here.\n")
		for _, rule := range rules {
			fmt.Fprintf(out, "\n## %s\n\n%s %s\n\n%s (%s; %s)\n", rule.ID, rule.Summary, rule.Explanation, rule.Remedy, rule.Family, rule.Severity)
		}
	default:
		t := terminal.New(out, options.Width, options.Color, options.Reword)
		for i, rule := range rules {
			if i > 0 {
				t.Blank()
			}
			t.Say("", rule.ID+" ("+string(rule.Family)+")")
			t.Say("  ", rule.Summary)
			t.Say("  ", rule.Explanation)
			t.Say("  Severity: ", rule.Severity)
			t.Say("  Remedy:   ", rule.Remedy)
		}
	}
	return cmp.Or(err, out.Flush())
}
