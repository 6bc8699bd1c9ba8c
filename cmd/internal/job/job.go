// Package job is the scheduled audit: it reads, compares with the last run, archives, and tells Prometheus.
package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"log/slog"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/metrics"
	"github.com/fluxaudit/fluxaudit/cmd/internal/notify"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// Job is an audit that is compared with the last one, and archived.
type Job struct {
	Archive archive.Archive
	Keep    archive.Retention
	// Keys, if set, returns those that sign a run. They are read afresh each time, so that they can be rotated.
	Keys func() (*archive.Keys, error)
	// Options reads the configuration, afresh for each run, and returns its text too.
	Options func(context.Context) (report.Options, []byte, error)
	// Arguments are the command line, without its secrets.
	Arguments []string
	// Read takes the snapshot, and may narrow the options, which have the state. With an error it may still return what it has.
	Read func(context.Context, *report.Options) (*snapshot.Snapshot, error)

	Formats         []render.Format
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
	last, writer, err := j.begin(ctx, run.At)
	if err == nil {
		err = j.archive(ctx, last, writer, &run)
		run.LastComplete = new(writer.Manifest().LastComplete)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	if !run.Archived && writer != nil {
		failed := notify.Run{ID: writer.ID(), Sequence: writer.Manifest().Sequence, At: run.At, Coverage: run.Coverage}
		err = errors.Join(err, j.queueFailure(ctx, failed))
	}
	err = errors.Join(err, j.Notifier.Deliver(ctx, j.outbox()), j.tellPrometheus(ctx, run))
	if err == nil {
		if err := writer.Finish(ctx); err != nil {
			j.Log.Warn("the run could not be marked as finished", "error", err.Error())
		}
	}
	return run.Report, err
}

func (j *Job) begin(ctx context.Context, at time.Time) (_ *state.State, _ *archive.Writer, err error) {
	plan := archive.Plan{At: at, Keep: j.Keep, Version: j.Version, Arguments: j.Arguments}
	if j.Keys != nil {
		if plan.Keys, err = j.Keys(); err != nil {
			return nil, nil, err
		}
	}
	last, err := state.Load(ctx, j.Archive, at, j.Keep.Rows, plan.Keys)
	if err != nil {
		return nil, nil, err
	}
	plan.Lineage = last.Lineage
	if plan.Keys != nil && len(plan.Follows) > 0 && plan.SignedSince.IsZero() {
		j.Log.Warn("the last run is not signed with a key in --sign-key, so this run's signature vouches for nothing before it")
	}
	return last, j.Archive.Begin(plan), nil
}

func (j *Job) outbox() state.Outbox { return state.Outbox{Store: j.Archive} }

func (j *Job) queueFailure(ctx context.Context, failed notify.Run) error {
	gap := report.Gap{Reason: "the run failed; its log says why"}
	if failed.IsCheck {
		gap.Resource = "(light check)" // So that a nightly run's failure is still news.
	}
	// If no cluster could be read, their gaps say why it failed.
	if len(failed.Coverage) == 0 || slices.ContainsFunc(failed.Coverage, func(c report.Coverage) bool { return c.Read }) {
		failed.Coverage = append(slices.Clip(failed.Coverage), report.Coverage{Context: "every cluster", Gaps: []report.Gap{gap}})
	}
	return j.Notifier.Queue(ctx, j.outbox(), failed)
}

func (j *Job) tellPrometheus(ctx context.Context, run metrics.Run) (err error) {
	if j.MetricsFile != "" {
		err = atomicfile.Write(ctx, j.MetricsFile, run.Write)
	}
	if instance := j.PushInstance; j.Pushgateway != nil {
		if instance == "" {
			instance = j.Archive.Instance(ctx)
		}
		err = errors.Join(err, run.Push(ctx, j.Pushgateway, j.PushJob, instance))
	}
	return err
}

func (j *Job) archive(ctx context.Context, last *state.State, writer *archive.Writer, run *metrics.Run) error {
	if err := j.audit(ctx, last, writer, run); err != nil {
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
		"errors", r.Found.Errors, "warnings", r.Found.Warnings, "new", fresh, "resolved", len(r.Resolved),
		"took", j.Now().Sub(run.At).Round(time.Millisecond).String())
	// Old runs go only once latest has a second copy of their rows.
	if err := writer.Publish(ctx); err != nil {
		return err
	}
	removed, err := writer.Prune(ctx)
	if err := errors.Join(err, j.outbox().Sweep(ctx)); err != nil {
		j.Log.Warn("old runs could not be removed", "error", err.Error())
	} else if len(removed) > 0 {
		j.Log.Info("old runs removed", "runs", removed)
	}
	return nil
}

// audit reads, judges and commits. A fleet's snapshots fill most of the memory, so nothing here uses them or last once judging has begun.
func (j *Job) audit(ctx context.Context, last *state.State, writer *archive.Writer, run *metrics.Run) error {
	options, config, err := j.Options(ctx)
	if err != nil {
		return err
	}
	options = last.Options(options)
	options.Run, options.LedgerLife = writer.ID(), j.Keep.Rows
	snap, next, err := j.read(ctx, last, &options, run.At)
	if err != nil {
		run.Coverage = coverageOf(snap)
		return err
	}
	notice, parts := j.notice(last.Damaged), j.Split.Parts(snap, &options)
	r, err := storeAndJudge(ctx, writer, snap, config, options)
	if err != nil {
		return err
	}
	r.Version, r.Notice, r.Checksum = j.Version, notice, writer.Manifest().SHA256[archive.SnapshotFile]
	files, r := next.Files(r)
	run.Report, run.Coverage = r, r.Coverage
	runtime.GC() // The files then take the memory that the snapshots had.
	if err := writer.PutAll(ctx, append(files, j.reportFiles(ctx, r, func(file string) string { return file })...)...); err != nil {
		return err
	}
	return j.commit(ctx, writer, *run, parts(r))
}

// read takes the snapshot, and sets it beside the baseline. With an error it may still return a snapshot.
func (j *Job) read(ctx context.Context, last *state.State, options *report.Options, at time.Time) (*snapshot.Snapshot, state.Next, error) {
	snap, err := j.Read(ctx, options)
	if err != nil {
		return snap, state.Next{}, err
	}
	next := last.Reconcile(snap, options.Policy.Retired, at)
	return snap, next, RequireSomething(snap)
}

func coverageOf(snap *snapshot.Snapshot) []report.Coverage {
	if snap == nil {
		return nil
	}
	return report.CoverageOf(snap)
}

// storeAndJudge stores the inputs while they are judged, since storing keeps only one core busy.
func storeAndJudge(ctx context.Context, writer *archive.Writer, snap *snapshot.Snapshot, config []byte,
	options report.Options) (*report.Report, error) {
	storing, ctx := errgroup.WithContext(ctx)
	storing.Go(func() error { return putInputs(ctx, writer, snap, config) })
	r, err := report.BuildContext(ctx, snap, options)
	return r, cmp.Or(storing.Wait(), err)
}

func putInputs(ctx context.Context, writer *archive.Writer, snap *snapshot.Snapshot, config []byte) error {
	if err := state.PutSnapshot(ctx, writer, snap); err != nil || config == nil {
		return err
	}
	return writer.Put(ctx, archive.ConfigFile, func(w io.Writer) error {
		_, err := w.Write(config)
		return err
	})
}

func (j *Job) commit(ctx context.Context, writer *archive.Writer, run metrics.Run, parts iter.Seq2[string, *report.Report]) error {
	for name, part := range parts {
		if err := writer.PutAll(ctx, j.reportFiles(ctx, part, func(file string) string { return output.WithPart(file, name) })...); err != nil {
			return err
		}
	}
	// The news is queued before the commit, after which no later run would see it as new.
	news := notify.Run{ID: writer.ID(), Sequence: writer.Manifest().Sequence, At: run.At, Coverage: run.Coverage, Report: run.Report}
	if err := j.Notifier.Queue(ctx, j.outbox(), news); err != nil {
		return err
	}
	return writer.Commit(ctx, run.Report.Complete())
}

func (j *Job) reportFiles(ctx context.Context, r *report.Report, rename func(string) string) (files []archive.File) {
	write := output.Writer(ctx, r)
	for _, format := range j.Formats {
		files = append(files, archive.File{
			Name: rename(archive.ReportStem + output.FormatNamed(format).Extensions[0]),
			Fill: func(w io.Writer) error { return write(w, format, j.Render) },
		})
	}
	return files
}

func (j *Job) notice(damaged []archive.Damage) string {
	notice := j.Notice
	for _, damage := range damaged {
		j.Log.Warn("an earlier run is damaged or missing", "run", damage.Run, "error", damage.Err.Error())
		notice += " The earlier run " + damage.Run + " is damaged or missing."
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
