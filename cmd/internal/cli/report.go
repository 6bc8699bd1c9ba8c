package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "report", Short: "Audit clusters, snapshots or dumps, and write the reports", Args: cobra.NoArgs,
		Example: `  fluxaudit report --demo
  fluxaudit report --all-contexts -o audit.xlsx -o audit.md -o audit.csv
  fluxaudit report -f tuesday.snapshot --baseline monday.snapshot --only-new --fail-on error
  kubectl get ks,hr -A -o yaml --show-managed-fields | fluxaudit report -f -`,
	}
	out, s := a.outputFlags(command, render.Formats()...), a.selectionFlags(command)
	s.baselineFlag(command)
	s.objectFlags(command)
	s.findingFlags(command, report.Rules())
	s.onlyNewFlag(command)
	s.shardFlag(command)
	split := splitFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := cmp.Or(s.check(), out.check(slices.Concat(s.from, s.baselines))); err != nil {
			return err
		}
		switch {
		case s.filter.OnlyNew && len(s.baselines) == 0:
			return usageError("--only-new needs --baseline")
		case *split != "" && out.destinations[0].path == "":
			return usageError("--split-by writes a file for each part, so it needs -o FILE")
		}
		return a.report(command.Context(), s, out, *split)
	}
	return command
}

func (a *app) report(ctx context.Context, s *selection, out *outputs, split splitBy) error {
	options, err := s.prepare(ctx)
	if err = cmp.Or(err, split.check(options.Policy)); err != nil {
		return err
	}
	taken, err := s.take(ctx, &options)
	if err != nil {
		return err
	}
	// Hashing takes a pass over the snapshot, so it is done only for the formats that show the result.
	var checksum string
	if out.includes(render.JSON, render.Markdown, render.XLSX) {
		if checksum, err = snapshot.Checksum(taken); err != nil {
			return err
		}
	}
	options.SkipExamined = !out.includes(render.XLSX)
	// Unless it is split, nothing here holds the snapshot from now on, and a fleet's memory is freed as it is judged.
	splitter := split.of(taken, options)
	r := report.Build(taken, options)
	r.Version, r.Checksum, r.Notice = version(), checksum, s.notice()
	if r.Notice != "" && out.includes(render.CSV) {
		a.say(slog.LevelInfo, r.Notice)
	}
	whole := out.destinations
	if split != "" {
		files := slices.DeleteFunc(slices.Clone(whole), func(to destination) bool { return to.path == "" })
		whole = whole[len(files):]
		for name, part := range splitter.parts(r) {
			named := slices.Clone(files)
			for i := range named {
				named[i].path = withPart(named[i].path, name)
			}
			err = errors.Join(err, out.write(ctx, named, s.showsInfo(), writerOf(ctx, part)))
		}
	}
	if err = errors.Join(err, out.write(ctx, whole, s.showsInfo(), writerOf(ctx, r))); err != nil {
		return err
	}
	return s.conclude(r)
}

// writerOf stops the report's rows when ctx ends: a workbook writes nothing until it is whole, and so would not notice.
func writerOf(ctx context.Context, r *report.Report) func(io.Writer, render.Format, render.Options) error {
	return func(w io.Writer, format render.Format, options render.Options) error {
		stoppable := *r
		stoppable.Findings = until(ctx, r.Findings)
		stoppable.Examined = until(ctx, r.Examined)
		return cmp.Or(render.Report(w, format, &stoppable, options), ctx.Err())
	}
}

func until[T any](ctx context.Context, values iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for value := range values {
			if ctx.Err() != nil || !yield(value) {
				return
			}
		}
	}
}
