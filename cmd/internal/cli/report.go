package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

var categories = []report.Category{report.Outage, report.Stopped, report.Changed, report.Hazard}

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "report", Short: "Audit clusters, snapshots or dumps, and write the reports", Args: cobra.NoArgs,
		Example: `  fluxaudit report --demo
  fluxaudit report --all-contexts -o audit.xlsx -o audit.md -o audit.csv
  fluxaudit report -f tuesday.snapshot --baseline monday.snapshot --only-new --fail-on error
  kubectl get ks,hr -A -o yaml --show-managed-fields | fluxaudit report -f -`,
	}
	out, s := a.outputFlags(command, output.Names(false)...), a.selectionFlags(command)
	s.baselineFlag(command)
	s.objectFlags(command)
	s.findingFlags(command, report.Rules())
	choicesFlag(command, &s.filter.Categories, "category", "only this group of the summary (repeatable): "+commaList(categories), categories)
	s.onlyNewFlag(command)
	s.shardFlag(command)
	split := new(output.SplitBy)
	splitFlag(command, split)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := cmp.Or(s.check(), out.check(s.input)); err != nil {
			return err
		}
		// A filter on findings asks for a list of them.
		out.oneScreen = !slices.ContainsFunc([]string{"category", "severity", "rule", "verdict"}, command.Flags().Changed)
		if err := s.followArchivedRun(command); err != nil {
			return err
		}
		switch {
		case s.filter.OnlyNew && len(s.baselines) == 0 && s.archived.Past == nil:
			return usageError("--only-new needs --baseline")
		case *split != "" && out.destinations[0].path == "":
			return usageError("--split-by writes a file for each part, so it needs -o FILE")
		}
		return a.report(command.Context(), command.Flags(), s, out, *split)
	}
	return command
}

func (a *app) report(ctx context.Context, flags *pflag.FlagSet, s *selection, out *outputs, split output.SplitBy) error {
	options, err := s.prepare(ctx)
	if err = cmp.Or(err, checkSplit(split, options.Policy)); err != nil {
		return err
	}
	snap, err := s.take(ctx, &options)
	if err != nil {
		return err
	}
	// Hashing takes a pass over the snapshot, so it is done only for the formats that show the result.
	var checksum string
	if out.any(func(format output.Format) bool { return format.ShowsChecksum }) {
		if checksum, err = s.checksumOf(ctx, snap); err != nil {
			return err
		}
	}
	options.SkipExamined = !out.any(func(format output.Format) bool { return format.ListsObjects })
	// Unless it is split by team, nothing here holds the snapshot from now on, and a fleet's memory is freed as it is judged.
	parts := split.Parts(snap, &options)
	r, err := report.BuildContext(ctx, snap, options)
	if err != nil {
		return err
	}
	r.Explain = s.explainLine(flags, r, r.Coverage)
	r.Version, r.Checksum, r.Notice = version(), checksum, s.notice()
	if r.Notice != "" && out.any(func(format output.Format) bool { return format.Format == render.CSV }) {
		a.say(slog.LevelInfo, r.Notice)
	}
	whole := out.destinations
	if split != "" {
		files := slices.DeleteFunc(slices.Clone(whole), func(to destination) bool { return to.path == "" })
		whole = whole[len(files):]
		for name, part := range parts(r) {
			part.Explain = s.explainLine(flags, part, r.Coverage)
			named := slices.Clone(files)
			for i := range named {
				named[i].path = output.WithPart(named[i].path, name)
				if err := s.refuseOverwrite(named[i].path); err != nil {
					return err
				}
			}
			err = errors.Join(err, out.write(ctx, named, s.showsInfo(), output.Writer(ctx, part)))
		}
	}
	if err = errors.Join(err, out.write(ctx, whole, s.showsInfo(), output.Writer(ctx, r))); err != nil {
		return err
	}
	return s.conclude(r)
}
