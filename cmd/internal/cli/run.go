package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/metrics"
	"github.com/fluxaudit/fluxaudit/cmd/internal/schedule"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// job is one audit, archived.
type job struct {
	*selection
	location             string
	keep                 archive.Retention
	split                *splitBy
	markdownLimit        int
	schedule, zone       string
	metricsFile, pushJob string
	pushgateway          *url.URL
}

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run --archive DIR|s3://BUCKET/PREFIX", Short: "Audit once or on a schedule, against the last run, and archive the reports",
		Args: cobra.NoArgs,
		Example: `  fluxaudit run --archive /reports --all-contexts
  fluxaudit run --archive s3://audit/fleet -f s3://audit/inbox/ --max-age 12h
  fluxaudit run --archive ./reports --schedule '0 2 * * *' --time-zone Europe/Berlin`,
	}
	j, flags := &job{}, command.Flags()
	flags.StringVar(&j.location, "archive", "", "the folder, or s3://BUCKET/PREFIX, that holds the runs")
	flags.IntVar(&j.keep.Count, "keep", 30, "how many runs to keep; 0 keeps all")
	ageFlag(command, &j.keep.Age, "keep-for", "remove runs older than this, such as 90d")
	flags.StringVar(&j.schedule, "schedule", "", "keep running, on this cron schedule")
	flags.StringVar(&j.zone, "time-zone", "UTC", "the schedule's time zone")
	flags.StringVar(&j.metricsFile, "metrics-file", "", "write Prometheus metrics to this `FILE`")
	flags.Var(&parsedFlag{typeName: "URL", parse: func(text string) (err error) {
		j.pushgateway, err = httpURL(text)
		return err
	}}, "pushgateway", "push Prometheus metrics to this Pushgateway")
	flags.StringVar(&j.pushJob, "push-job", "fluxaudit", "the job name on the Pushgateway")
	j.selection, j.split = a.selectionFlags(command), splitFlag(command)
	j.objectFlags(command)
	j.findingFlags(command, report.Rules())
	j.onlyNewFlag(command)
	markdownLimitFlag(command, &j.markdownLimit)
	command.RunE = func(command *cobra.Command, _ []string) error {
		a.startLogging()
		if j.location == "" || j.keep.Count < 0 {
			return usageError("run needs --archive, and a --keep that is not negative")
		}
		if err := j.check(); err != nil {
			return err
		}
		j.files.PassOver = true // One cluster's broken upload must not cost the fleet its report.
		if !flags.Changed("schedule") {
			return j.run(command.Context())
		}
		return j.loop(command.Context())
	}
	return command
}

func (j *job) loop(ctx context.Context) error {
	times, err := schedule.Parse(j.schedule, j.zone, j.Now())
	if err != nil {
		return exitError{exitUsage, err}
	}
	if slices.Contains(j.from, "-") {
		return usageError("standard input cannot be read again on a schedule")
	}
	// Each run reads the configuration afresh, but one that is wrong from the start should not wait for the night.
	if _, err := j.policy(ctx); err != nil {
		return err
	}
	times.Loop(ctx, j.log, func(ctx context.Context) error {
		defer debug.FreeOSMemory() // The process may now sleep for a day.
		err := j.run(ctx)
		if outcome, reported := errors.AsType[exitError](err); reported && outcome.code >= exitFindings {
			j.log.Warn(err.Error())
			return nil
		}
		return err
	})
	return nil
}

func (j *job) policy(ctx context.Context) (report.Options, error) {
	options, err := j.prepare(ctx)
	if err != nil {
		return options, err
	}
	return options, j.split.check(options.Policy)
}

// run audits once. The metrics tell of a failed run too.
func (j *job) run(ctx context.Context) error {
	told := metrics.Run{At: j.Now()}
	err := j.archiveOne(ctx, &told)
	if ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if j.metricsFile != "" {
		err = errors.Join(err, atomicfile.Write(ctx, j.metricsFile, told.Write))
	}
	if j.pushgateway != nil {
		err = errors.Join(err, told.Push(ctx, j.pushgateway, j.pushJob))
	}
	if err != nil {
		return err
	}
	return j.conclude(told.Report)
}

func (j *job) archiveOne(ctx context.Context, told *metrics.Run) error {
	files, err := j.storeAt(j.location)
	if err != nil {
		return err
	}
	runs := archive.Archive{Store: files}
	past, err := runs.Recall(ctx)
	if err != nil {
		return err
	}
	told.LastComplete = &past.LastComplete
	options, err := j.policy(ctx)
	if err != nil {
		return err
	}
	taken, err := j.take(ctx, &options)
	if err != nil {
		if taken != nil {
			told.Coverage = report.CoverageOf(taken)
		}
		return err
	}
	options.Baseline, options.History = past.Baseline, past.History
	r := report.Build(taken, options)
	r.Version, r.Notice = version(), j.noticeOf(past)
	told.Report, told.Coverage = r, r.Coverage
	if r.Checksum, err = snapshot.Checksum(taken); err != nil {
		return err
	}
	id, err := runs.Save(ctx, archive.Run{At: told.At, Snapshot: taken, Report: r, Reports: j.reports(ctx, taken, options, r)}, past)
	told.Archived = id != ""
	if err != nil {
		return err
	}
	j.log.Info("run archived", "at", files.Locate(id), "complete", r.Complete(), "clusters", len(r.Coverage),
		"errors", r.Counts.Errors, "warnings", r.Counts.Warnings, "new", r.Counts.New, "resolved", len(r.Resolved),
		"took", j.Now().Sub(told.At).Round(time.Millisecond).String())
	removed, err := runs.Prune(ctx, j.keep, id)
	if err != nil {
		j.log.Warn("old runs could not be removed", "error", err.Error())
	} else if len(removed) > 0 {
		j.log.Info("old runs removed", "runs", removed)
	}
	return nil
}

func (j *job) noticeOf(past *archive.Past) string {
	notice := j.notice()
	for _, damage := range past.Damaged {
		j.log.Warn("a damaged run was passed over", "run", damage.Run, "error", damage.Err.Error())
		notice += " The earlier run " + damage.Run + " is damaged, and was passed over."
	}
	return strings.TrimSpace(notice)
}

// reports yields the files of the whole report and of its parts, each of which is built only when its turn comes.
func (j *job) reports(ctx context.Context, taken *snapshot.Snapshot, options report.Options, whole *report.Report) iter.Seq[archive.File] {
	return func(yield func(archive.File) bool) {
		each := func(r *report.Report, rename func(string) string) bool {
			for _, extension := range []string{".csv", ".xlsx", ".md", ".json"} {
				format, _ := render.FormatOfFile(extension)
				fill := func(w io.Writer) error {
					return writerOf(ctx, r)(w, format, renderOptions(j.markdownLimit, j.showsInfo()))
				}
				if !yield(archive.File{Name: rename(archive.ReportStem + extension), Fill: fill}) {
					return false
				}
			}
			return true
		}
		if !each(whole, func(name string) string { return name }) {
			return
		}
		for name, part := range j.split.of(taken, options).parts(whole) {
			if !each(part, func(file string) string { return withPart(file, name) }) {
				return
			}
		}
	}
}
