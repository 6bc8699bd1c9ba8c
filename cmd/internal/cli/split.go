package cli

import (
	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/report"
)

func splitFlag(command *cobra.Command, into *output.SplitBy) {
	choiceFlag(command, into, "split-by", "", "write a report for each", []output.SplitBy{output.ByTeam, output.ByContext})
}

func checkSplit(split output.SplitBy, policy report.Policy) error {
	if split == output.ByTeam && policy.TeamLabel == "" {
		return usageError("--split-by team needs teamLabel in the --config file")
	}
	return nil
}
