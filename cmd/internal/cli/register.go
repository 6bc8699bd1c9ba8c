package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/demo"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// registerFlags are those of the register command.
type registerFlags struct {
	*selection
	location string
	query    report.RegisterQuery
	users    []string
}

// namesClusters leaves out --context, which with an archive only narrows the register.
func (f *registerFlags) namesClusters() bool {
	return f.readsFiles() || f.allContexts || f.kubeconfig != ""
}

func (a *app) registerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "register", Short: "List every change made outside the source in a period, with who made it and when it ended", Args: cobra.NoArgs,
		Long: `List every change made outside the source in a period, with who made it and when it ended.

The rows come from the runs in --archive, and from --audit-log. Without an archive, give a reading of the clusters
with -f, --context or --all-contexts, or the logs alone.`,
		Example: `  fluxaudit register --archive /reports --since 2026-10-01 --until 2026-12-31 -o q4.xlsx
  fluxaudit register --archive /reports --audit-log prod=logs/ --since 30d --user alice
  fluxaudit register --demo`,
	}
	f, flags := &registerFlags{}, command.Flags()
	flags.StringVar(&f.location, "archive", "", archiveUsage)
	a.timeFlag(command, &f.query.Since, "since", "the period's start: a date, a time, or an age such as 90d (default: the whole archive)", 0)
	a.timeFlag(command, &f.query.Until, "until", "the period's end; a date counts to its end, in UTC", 24*time.Hour-time.Second)
	flags.StringArrayVar(&f.users, "user", nil, "only this user, or a glob of them (repeatable)")
	choicesFlag(command, &f.query.Statuses, "status", "only this status (repeatable): "+commaList(report.Statuses()), report.Statuses())
	out := a.outputFlags(command, output.Names(false)...)
	f.selection = a.selectionFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := cmp.Or(f.check(), out.check(f.input)); err != nil {
			return err
		}
		switch {
		case f.location != "" && f.namesClusters():
			return usageError("--archive holds its own readings; add a new one with `run`")
		case f.location == "" && !f.namesClusters() && len(f.contexts)+len(f.evidence.auditLogs) == 0:
			return usageError("register needs --archive, --audit-log, or clusters to read")
		case !f.query.Until.IsZero() && f.query.Until.Before(f.query.Since):
			return usageError("--until is before --since")
		}
		return f.register(command.Context(), out)
	}
	return command
}

// timeFlag takes a date, which gains timeOfDay, a time, or an age.
func (a *app) timeFlag(command *cobra.Command, into *time.Time, name, usage string, timeOfDay time.Duration) {
	command.Flags().Var(&parsedFlag{typeName: "TIME", parse: func(text string) error {
		if age, err := words.ParseAge(text); err == nil {
			*into = a.Now().UTC().Add(-age).Truncate(time.Second)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04"} {
			if at, err := time.Parse(layout, text); err == nil {
				*into = at.UTC()
				if layout == time.DateOnly {
					*into = at.Add(timeOfDay)
				}
				return nil
			}
		}
		return errors.New("write it as 2026-10-01, 2026-10-01T08:00:00Z or 90d")
	}}, name, usage)
}

func (f *registerFlags) register(ctx context.Context, out *outputs) error {
	options, err := f.prepare(ctx)
	if err != nil {
		return err
	}
	options.Ledger, options.SkipExamined = &report.Ledger{}, true
	var ledger *report.Ledger
	switch {
	case f.demo:
		ledger, err = demo.Ledger()
	case f.location != "":
		ledger, err = f.fromArchive(ctx, options)
	case f.namesClusters() || len(f.contexts) > 0:
		ledger, err = f.fromReading(ctx, options)
	default:
		ledger, err = f.fromLogs(ctx, options)
	}
	if err != nil {
		return err
	}
	f.query.Namespaces, f.query.Contexts, f.query.Users = f.cluster.Namespaces, asPatterns(f.contexts), asPatterns(f.users)
	f.query.Policy, f.query.Now = options.Policy, f.Now().UTC()
	r := report.RegisterOf(ledger, f.query)
	if len(r.Coverage)+len(f.contexts) == 0 {
		return fmt.Errorf("%s: there is no run and no audit event to make a register from", cmp.Or(f.location, commaList(f.evidence.auditLogs)))
	} else if len(r.Coverage) == 0 {
		return usageError("the register has no context that matches %s", commaList(f.contexts))
	}
	r.Version, r.Notice = version(), f.notice()
	err = out.write(ctx, out.destinations, true, func(w io.Writer, format render.Format, options render.Options) error {
		return render.Register(w, format, r, options)
	})
	if err != nil {
		return err
	}
	var coverage []report.Coverage
	for _, c := range r.Coverage {
		coverage = append(coverage, report.Coverage{Context: c.Context, Complete: c.Complete, Gaps: c.Gaps})
	}
	return f.requireComplete(coverage)
}

func asPatterns(texts []string) (patterns []report.Pattern) {
	for _, text := range texts {
		patterns = append(patterns, report.Pattern(text))
	}
	return patterns
}

func (f *registerFlags) fromArchive(ctx context.Context, options report.Options) (_ *report.Ledger, err error) {
	runs := archive.Archive{}
	if runs.Store, err = f.storeAt(f.location); err != nil {
		return nil, err
	}
	recorded, err := state.LoadRegister(ctx, runs, f.Now(), report.Options{Policy: report.Policy{Managers: options.Policy.Managers}})
	if err != nil {
		return nil, err
	}
	for _, damage := range recorded.Damaged {
		f.say(slog.LevelWarn, damage.Err.Error())
	}
	// A period with no end reaches to today, so it shows that runs have stopped.
	if !f.query.Since.IsZero() && f.query.Until.IsZero() && f.Now().Sub(archive.TimeOf(recorded.Newest.ID)) > report.LongestPause {
		f.query.Until = f.Now().UTC().Truncate(time.Second)
	}
	if len(f.evidence.auditLogs) == 0 {
		return recorded.Ledger, nil
	}
	snap, err := recorded.Snapshot(ctx, runs)
	if err != nil {
		return nil, err
	}
	f.evidence.logs.Archived = state.Archived(recorded.Ledger, 0)
	if err := f.addAuditLogs(ctx, snap); err != nil {
		return nil, err
	}
	// The configuration's waivers are given to the rows last, so that they are marked as late.
	options.Ledger, options.Run, options.Policy.Waivers = recorded.Ledger, recorded.Newest.ID, nil
	return report.AddLogs(snap, options), nil
}

func (f *registerFlags) fromReading(ctx context.Context, options report.Options) (*report.Ledger, error) {
	snap, err := f.take(ctx, &options)
	if err != nil {
		return nil, err
	}
	options.Run = "this reading"
	r, err := report.BuildContext(ctx, snap, options)
	if err != nil {
		return nil, err
	}
	return r.Ledger, nil
}

func (f *registerFlags) fromLogs(ctx context.Context, options report.Options) (*report.Ledger, error) {
	snap := &snapshot.Snapshot{}
	for _, argument := range f.evidence.auditLogs {
		name, _ := splitName(argument)
		name = cmp.Or(name, "cluster")
		if !slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Name == name }) {
			snap.Contexts = append(snap.Contexts, &snapshot.Context{Name: name, Origin: snapshot.Dump})
		}
	}
	if err := f.addAuditLogs(ctx, snap); err != nil {
		return nil, err
	}
	return report.AddLogs(snap, options), nil
}
