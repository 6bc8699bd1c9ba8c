package job

import (
	"context"
	"errors"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/notify"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

// Check is the light check between two runs. It compares with the last run, and notifies of what no run or check has told.
// It writes only to the outbox, so the next run's report, history and register are as they would be without it.
func (j *Job) Check(ctx context.Context) (*report.Report, error) {
	check := notify.Run{At: j.Now(), IsCheck: true}
	last, err := state.LoadPast(ctx, j.Archive, check.At)
	if err != nil {
		return nil, err
	}
	check.Sequence = last.Sequence
	check.Report, check.Coverage, err = j.judge(ctx, last, check.At)
	switch {
	case ctx.Err() != nil:
		return nil, errors.Join(err, ctx.Err())
	case err != nil:
		err = errors.Join(err, j.queueFailure(ctx, check))
	default:
		j.Log.Info("checked", "complete", check.Report.Complete(), "clusters", len(check.Coverage),
			"errors", check.Report.Found.Errors, "warnings", check.Report.Found.Warnings,
			"took", j.Now().Sub(check.At).Round(time.Millisecond).String())
		err = j.Notifier.Queue(ctx, j.outbox(), check)
	}
	return check.Report, errors.Join(err, j.Notifier.Deliver(ctx, j.outbox()))
}

// judge may know the coverage even if it fails.
func (j *Job) judge(ctx context.Context, last *state.State, at time.Time) (*report.Report, []report.Coverage, error) {
	options, _, err := j.Options(ctx)
	if err != nil {
		return nil, nil, err
	}
	options = last.Options(options)
	options.SkipExamined = true
	snap, _, err := j.read(ctx, last, &options, at)
	if err != nil {
		return nil, coverageOf(snap), err
	}
	r, err := report.BuildContext(ctx, snap, options)
	if err != nil {
		return nil, nil, err
	}
	return r, r.Coverage, nil
}
