// Package job is the scheduled audit: it reads, compares with the last run, archives, and tells Prometheus.
package job

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/metrics"
	"github.com/fluxaudit/fluxaudit/cmd/internal/notify"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// Job is an audit that is compared with the last one, and archived.
type Job struct {
	Archive archive.Archive
	Keep    archive.Retention
	// LedgerLife is how long a row of the register is kept after it has ended.
	LedgerLife time.Duration
	// Options reads the configuration, afresh for each run, and returns its text too.
	Options func(context.Context) (report.Options, []byte, error)
	// Arguments are the command line, without its secrets.
	Arguments []string
	// Read takes the snapshot, and may narrow the options. With an error it may still return what it has.
	Read func(context.Context, *report.Options) (*snapshot.Snapshot, error)

	Split           output.SplitBy
	Render          render.Options
	Version, Notice string

	MetricsFile, PushJob, PushInstance string
	Pushgateway                        *url.URL

	Notifier notify.Notifier

	Log *slog.Logger
	Now func() time.Time
}

// Run audits once. The metrics and the notifications tell of a failed run too.
func (j *Job) Run(ctx context.Context) (*report.Report, error) {
	run := metrics.Run{At: j.Now()}
	var writer *archive.Writer
	past, err := j.Archive.LoadPast(ctx, run.At)
	if err == nil {
		run.LastComplete, writer = &past.LastComplete, j.Archive.Begin(run.At, past, j.Keep, j.Version, j.Arguments)
		err = j.archive(ctx, past, writer, &run)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	if !run.Archived && writer != nil {
		failed := notify.Run{ID: writer.ID(), At: run.At, Coverage: run.Coverage}
		if !slices.ContainsFunc(failed.Coverage, func(c report.Coverage) bool { return !c.Complete }) {
			failed.Coverage = []report.Coverage{{Context: "every cluster", Gaps: []report.Gap{{Reason: "the run failed; its log says why"}}}}
		}
		err = errors.Join(err, j.Notifier.Queue(ctx, j.Archive, failed))
	}
	err = errors.Join(err, j.Notifier.Deliver(ctx, j.Archive))
	if j.MetricsFile != "" {
		err = errors.Join(err, atomicfile.Write(ctx, j.MetricsFile, run.Write))
	}
	if instance := j.PushInstance; j.Pushgateway != nil {
		if instance == "" {
			instance = j.Archive.Instance(ctx)
		}
		err = errors.Join(err, run.Push(ctx, j.Pushgateway, j.PushJob, instance))
	}
	if err == nil {
		if err := writer.Finish(ctx); err != nil {
			j.Log.Warn("the run could not be marked as finished", "error", err.Error())
		}
	}
	return run.Report, err
}

func (j *Job) archive(ctx context.Context, past *archive.Past, writer *archive.Writer, run *metrics.Run) error {
	if err := j.audit(ctx, past, writer, run); err != nil {
		writer.Abandon(ctx)
		return err
	}
	run.Archived = true
	r := run.Report
	fresh := r.Counts.New
	if !r.Compared {
		fresh = r.Counts.Errors + r.Counts.Warnings + r.Counts.Info // As for the notifications.
	}
	j.Log.Info("run archived", "at", j.Archive.Locate(writer.ID()), "complete", r.Complete(), "clusters", len(r.Coverage),
		"errors", r.Counts.Errors, "warnings", r.Counts.Warnings, "new", fresh, "resolved", len(r.Resolved),
		"took", j.Now().Sub(run.At).Round(time.Millisecond).String())
	// Pruning goes first, so that the copy in latest has room.
	if removed, err := j.Archive.Prune(ctx, j.Keep, writer.ID()); err != nil {
		j.Log.Warn("old runs could not be removed", "error", err.Error())
	} else if len(removed) > 0 {
		j.Log.Info("old runs removed", "runs", removed)
	}
	return writer.Publish(ctx)
}

// audit reads, judges and commits. It lets go of each snapshot as early as it can, since a fleet's fill most of the memory.
func (j *Job) audit(ctx context.Context, past *archive.Past, writer *archive.Writer, run *metrics.Run) error {
	options, config, err := j.Options(ctx)
	if err != nil {
		return err
	}
	if options.Ledger, options.Run, options.LedgerLife = past.Ledger, writer.ID(), j.LedgerLife; past.Ledger == nil {
		recorded, err := j.Archive.LoadLedger(ctx, run.At, report.Options{})
		if options.Ledger = recorded.Ledger; err != nil {
			return err
		}
	}
	snap, err := j.Read(ctx, &options)
	var unread []*snapshot.Context
	if err == nil {
		unread = past.Reconcile(snap, options.Policy.Retired, run.At)
		err = RequireSomething(snap)
	}
	if err != nil {
		if snap != nil {
			run.Coverage = report.CoverageOf(snap)
		}
		return err
	}
	collect.InheritUsers(snap, past.Baseline)
	checksum, err := writer.PutSnapshot(ctx, snap)
	if err == nil && config != nil {
		err = writer.Put(ctx, archive.File{Name: archive.ConfigFile, Fill: func(w io.Writer) error {
			_, err := w.Write(config)
			return err
		}})
	}
	if err != nil {
		return err
	}
	options.Retries = past.Unfinished
	options.Baseline, options.History, past.Baseline, past.History = past.Baseline, past.History, nil, nil
	parts := j.Split.Parts(snap, options)
	r, err := report.BuildContext(ctx, snap, options)
	if err != nil {
		return err
	}
	r.Version, r.Notice, r.Checksum = j.Version, j.notice(past), checksum
	run.Report, run.Coverage = r, r.Coverage
	if err := writer.PutPast(ctx, r.History, past.Carried(r, unread)); err != nil {
		return err
	}
	if err := writer.PutLedger(ctx, r.Ledger); err != nil {
		return err
	}
	r.History, r.Carried, r.Ledger, past.Ledger = &report.History{Trend: r.History.Trend}, nil, nil, nil
	err = j.putReports(ctx, writer, r, func(file string) string { return file })
	for name, part := range parts(r) {
		if err != nil {
			break
		}
		err = j.putReports(ctx, writer, part, func(file string) string { return output.WithPart(file, name) })
	}
	// The news is queued before the commit, after which no later run would see it as new.
	if err == nil {
		err = j.Notifier.Queue(ctx, j.Archive, notify.Run{ID: writer.ID(), At: run.At, Coverage: r.Coverage, Report: r})
	}
	if err != nil {
		return err
	}
	lastComplete, err := writer.Commit(ctx, r.Complete())
	if err == nil {
		past.LastComplete = lastComplete
	}
	return err
}

func (j *Job) putReports(ctx context.Context, writer *archive.Writer, r *report.Report, rename func(string) string) error {
	for _, format := range render.Formats() {
		if !format.Info().Archived {
			continue
		}
		fill := func(w io.Writer) error { return output.Writer(ctx, r)(w, format, j.Render) }
		if err := writer.Put(ctx, archive.File{Name: rename(archive.ReportStem + format.Info().Extensions[0]), Fill: fill}); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) notice(past *archive.Past) string {
	notice := j.Notice
	for _, damage := range past.Damaged {
		j.Log.Warn("a damaged run was skipped", "run", damage.Run, "error", damage.Err.Error())
		notice += " The earlier run " + damage.Run + " is damaged, and was skipped."
	}
	return strings.TrimSpace(notice)
}

// RequireSomething fails if no context could be read. A shard's failures are its result, which the merged report shows.
func RequireSomething(snap *snapshot.Snapshot) error {
	if snap.Shard != nil || slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Failure == "" }) {
		return nil
	}
	lines := []string{"no cluster could be read"}
	for _, context := range snap.Contexts {
		lines = append(lines, context.Name+": "+context.Failure)
	}
	return errors.New(strings.Join(lines, "\n"))
}
