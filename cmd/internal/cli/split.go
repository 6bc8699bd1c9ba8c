package cli

import (
	"cmp"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

type splitBy string

const (
	byTeam    splitBy = "team"
	byContext splitBy = "context"
)

func splitFlag(command *cobra.Command) *splitBy {
	split := new(splitBy)
	choiceFlag(command, split, "split-by", "", "write a report for each", []splitBy{byTeam, byContext})
	return split
}

func (split splitBy) check(policy report.Policy) error {
	if split == byTeam && policy.TeamLabel == "" {
		return usageError("--split-by team needs teamLabel in the --config file")
	}
	return nil
}

// splitter builds the parts of a report.
type splitter struct {
	by      splitBy
	taken   *snapshot.Snapshot
	options report.Options
}

// of holds on to the snapshot only if there will be parts.
func (split splitBy) of(taken *snapshot.Snapshot, options report.Options) splitter {
	if split == "" {
		return splitter{}
	}
	return splitter{split, taken, options}
}

// parts yields a report for each team or context of the whole one, by name.
func (s splitter) parts(whole *report.Report) iter.Seq2[string, *report.Report] {
	return func(yield func(string, *report.Report) bool) {
		build := func(name string) bool {
			part := report.Build(s.taken, s.options)
			// A waiver unused in one part may be used in another, and the trend is the whole fleet's.
			part.Waivers = slices.DeleteFunc(part.Waivers, func(use report.WaiverUse) bool { return use.Findings == 0 })
			part.Version = whole.Version
			part.Checksum = whole.Checksum
			part.Notice = whole.Notice
			part.History = nil
			return yield(name, part)
		}
		switch s.by {
		case byTeam:
			for _, team := range whole.Teams {
				s.options.Filter.Team = &team
				if !build(team) {
					return
				}
			}
		case byContext:
			for _, c := range whole.Coverage {
				s.options.Filter.Contexts = []string{cmp.Or(c.Name, c.Context)}
				if !build(c.Context) {
					return
				}
			}
		}
	}
}
