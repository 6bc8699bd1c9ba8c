package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

func idsOf(rules []report.Rule) []string {
	ids := make([]string, len(rules))
	for i, rule := range rules {
		ids[i] = rule.ID
	}
	return ids
}

func (a *app) rulesCommand() *cobra.Command {
	format := render.Table
	command := &cobra.Command{
		Use: "rules [RULE]", Short: "Explain the rules", Args: cobra.MaximumNArgs(1), ValidArgs: idsOf(report.Rules()),
		Example: "  fluxaudit rules\n  fluxaudit rules suspend-declared",
		RunE: func(_ *cobra.Command, args []string) error {
			rules := report.Rules()
			if len(args) > 0 {
				rules = slices.DeleteFunc(rules, func(r report.Rule) bool { return r.ID != args[0] })
				if len(rules) == 0 {
					return usageError("there is no rule %q; the rules are %s", args[0], commaList(idsOf(report.Rules())))
				}
			}
			for i := range rules {
				rules[i].Explanation = withFlags.Replace(rules[i].Explanation)
			}
			return output.Rules(a.Stdout, format, rules, a.screen())
		},
	}
	choiceFlag(command, &format, "output", "o", "the format", []render.Format{render.Table, render.Markdown, render.JSON})
	return command
}
