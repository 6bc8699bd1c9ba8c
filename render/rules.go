package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/fluxaudit/fluxaudit/report"
)

// Rules writes the rules' own text, as a Table, Markdown or JSON. The docs' page on rules is the Markdown.
func Rules(w io.Writer, format Format, rules []report.Rule, options Options) error {
	return buffered(w, options, func(out *bufio.Writer, options Options) error {
		rules = slices.Clone(rules)
		for i := range rules {
			rules[i].Explanation = options.reworded(rules[i].Explanation)
		}
		switch format {
		case JSON:
			return encodeJSON(out, struct {
				SchemaVersion int           `json:"schemaVersion"`
				Rules         []report.Rule `json:"rules"`
			}{schemaVersion, rules})
		case Markdown:
			fmt.Fprint(out, "# Rules\n\n`fluxaudit rules` prints this text, and `make docs` writes it here.\n")
			for _, rule := range rules {
				fmt.Fprintf(out, "\n## %s\n\n%s\n\n%s\n\n- Family: %s\n- Severity: %s\n- Remedy: %s\n", rule.ID, rule.Summary, rule.Explanation,
					rule.Family, rule.Severity, rule.Remedy)
			}
		case Table:
			t := newTerminal(out, options)
			for i, rule := range rules {
				if i > 0 {
					t.blank()
				}
				t.say("", rule.ID+" ("+string(rule.Family)+")")
				t.say("  ", rule.Summary)
				t.say("  ", rule.Explanation)
				t.say("  Severity: ", rule.Severity)
				t.say("  Remedy:   ", rule.Remedy)
			}
		default:
			return fmt.Errorf("rules cannot be written as %s", format)
		}
		return nil
	})
}
