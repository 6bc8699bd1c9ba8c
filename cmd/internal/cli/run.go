package cli

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/job"
	"github.com/fluxaudit/fluxaudit/cmd/internal/notify"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/cmd/internal/schedule"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// runFlags are the flags of the run command that its job does not hold.
type runFlags struct {
	*selection
	location, pushgateway string
	webhook, flux, root   string
	schedule, zone        string
	signKey               string
	retire                []string
	markdownLimit         int
	light                 bool
}

const archiveUsage = "the folder, or the s3://, gs:// or azblob://BUCKET/PREFIX, that holds the runs"

// defaultLedgerLife is the longest 13 months.
const defaultLedgerLife = 397 * 24 * time.Hour

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run --archive DIR|URL", Short: "Audit once or on a schedule, against the last run, and archive the reports",
		Args: cobra.NoArgs,
		Example: `  fluxaudit run --archive /reports --all-contexts
  fluxaudit run --archive s3://audit/fleet -f s3://audit/inbox/ --max-age 12h
  fluxaudit run --archive ./reports --schedule '0 2 * * *' --time-zone Europe/Berlin
  fluxaudit run --archive ./reports --light --schedule '@every 5m' --audit-log logs/`,
	}
	j, f, flags := &job.Job{}, &runFlags{}, command.Flags()
	flags.StringVar(&f.location, "archive", "", archiveUsage)
	flags.IntVar(&j.Keep.Count, "keep", 30, "how many runs to keep; 0 keeps all")
	ageFlag(command, &j.Keep.Age, "keep-for", "remove runs older than this, such as 90d")
	j.Keep.Rows = defaultLedgerLife
	ageFlag(command, &j.Keep.Rows, "keep-rows-for", "keep a row of the register for this long after it ends; 0 is for ever (default 397d)")
	flags.StringArrayVar(&f.retire, "retire", nil, "no longer expect this context, or a glob of them, that earlier runs had (repeatable)")
	flags.StringVar(&f.signKey, "sign-key", "", "sign each run with the first private key in this PEM `FILE`; other keys in it check earlier runs")
	flags.BoolVar(&f.light, "light", false, "only notify of what is new since the last run or light check, and archive nothing")
	flags.StringVar(&f.schedule, "schedule", "", "keep running, on this cron schedule")
	flags.StringVar(&f.zone, "time-zone", "UTC", "the schedule's time zone")
	flags.StringVar(&j.MetricsFile, "metrics-file", "", "write Prometheus metrics to this `FILE`")
	// Addresses are parsed later, because the flag library would quote a bad one, password and all.
	flags.Var(&parsedFlag{typeName: "URL", parse: func(text string) error {
		f.pushgateway = text
		return nil
	}}, "pushgateway", "push Prometheus metrics to this Pushgateway")
	flags.StringVar(&j.PushInstance, "push-instance", "",
		"the instance label on the Pushgateway (default: --cluster-name if given, else the archive's own)")
	flags.StringVar(&f.webhook, "notify-webhook", "", "post what is new to this `URL` of a chat or a program (default: $FLUXAUDIT_NOTIFY_WEBHOOK)")
	choiceFlag(command, &j.Notifier.Format, "notify-format", "", "the webhook's body, if its address does not tell", notify.Formats())
	flags.StringVar(&f.flux, "notify-flux", "", "post what is new to the `URL` of notification-controller (default: $FLUXAUDIT_NOTIFY_FLUX)")
	flags.StringVar(&f.root, "notify-root", "flux-system/flux-system", "the Kustomization `NAMESPACE/NAME` for the events that concern no applier")
	j.Notifier.Severity = report.Warning
	choiceFlag(command, &j.Notifier.Severity, "notify-severity", "", "notify of this severity and worse", report.Severities())
	flags.StringVar(&j.PushJob, "push-job", "fluxaudit", "the job name on the Pushgateway")
	f.selection = a.selectionFlags(command)
	splitFlag(command, &j.Split)
	f.objectFlags(command)
	f.findingFlags(command, report.Rules())
	f.onlyNewFlag(command)
	markdownLimitFlag(command, &f.markdownLimit)

	command.RunE = func(command *cobra.Command, _ []string) error {
		a.startLogging()
		if flags.Changed("cluster-name") {
			j.PushInstance = cmp.Or(j.PushInstance, f.clusterName)
		}
		// A flag wins over the environment even if it is empty, which turns that way off.
		for flag, variable := range map[string]string{"notify-webhook": "FLUXAUDIT_NOTIFY_WEBHOOK", "notify-flux": "FLUXAUDIT_NOTIFY_FLUX"} {
			if !flags.Changed(flag) {
				_ = flags.Set(flag, f.Getenv(variable)) // Any text is a string.
			}
		}
		if err := f.complete(j); err != nil {
			return err
		}
		if !flags.Changed("schedule") {
			return f.runOnce(command.Context(), j)
		}
		return f.loop(command.Context(), j)
	}
	return command
}

// complete checks the flags, and gives the job the rest of what it needs.
func (f *runFlags) complete(j *job.Job) (err error) {
	if f.location == "" || j.Keep.Count < 0 {
		return usageError("run needs --archive, and a --keep that is not negative")
	}
	if err := f.parseAddresses(j); err != nil {
		return err
	}
	if err := f.checkLight(j); err != nil {
		return err
	}
	namespace, name, _ := strings.Cut(f.root, "/")
	j.Notifier.Root = report.Object{Kind: "Kustomization", Namespace: namespace, Name: name}
	if namespace == "" || name == "" {
		return usageError("--notify-root takes NAMESPACE/NAME")
	}
	if err := f.check(); err != nil {
		return err
	}
	if err := f.refuseOverwrite(j.MetricsFile); err != nil {
		return err
	}
	if j.Archive.Store, err = f.storeAt(f.location); err != nil {
		return err
	}
	if f.signKey != "" {
		j.Keys = f.signingKeys
	}
	f.files.PassOver = true // One cluster's broken upload must not cost the fleet its report.
	j.Render, j.Version, j.Notice, j.Log, j.Now = renderOptions(f.markdownLimit, f.showsInfo()), version(), f.notice(), f.log, f.Now
	j.Formats = slices.DeleteFunc(output.Names(false), func(name render.Format) bool { return !output.FormatNamed(name).Archived })
	j.Arguments, f.wantsFleet = withoutSecrets(f.Args[1:]), true
	j.Read = func(ctx context.Context, options *report.Options) (*snapshot.Snapshot, error) {
		f.evidence.logs.Archived = state.Archived(options.Ledger, j.Keep.Rows)
		if f.light { // It has no ledger, and yesterday's writes must not use up the limit.
			f.evidence.logs.Archived = state.Archived(new(report.Ledger), 24*time.Hour)
		}
		f.evidence.options.Earlier = cmp.Or(options.Baseline, &snapshot.Snapshot{})
		defer func() { f.evidence.logs.Archived, f.evidence.options.Earlier = nil, nil }() // They would keep the last run's memory in use.
		return f.take(ctx, options)
	}
	j.Options = func(ctx context.Context) (report.Options, []byte, error) {
		options, err := f.prepare(ctx)
		for _, pattern := range f.retire {
			options.Policy.Retired = append(options.Policy.Retired, report.Pattern(pattern))
		}
		return options, f.config, cmp.Or(err, checkSplit(j.Split, options.Policy))
	}
	return nil
}

func (f *runFlags) checkLight(j *job.Job) error {
	switch {
	case !f.light:
	case j.Notifier.Webhook == nil && j.Notifier.Flux == nil:
		return usageError("--light only notifies, so it needs --notify-webhook or --notify-flux")
	case j.MetricsFile != "" || j.Pushgateway != nil:
		return usageError("--light takes no --metrics-file or --pushgateway: its metrics would hide a run that is missing")
	}
	return nil
}

func (f *runFlags) parseAddresses(j *job.Job) (err error) {
	for _, address := range []struct {
		flag, text string
		into       **url.URL
		// isPrivate is set if plain HTTP must be asked for, because the address or what is sent to it is a secret.
		isPrivate bool
	}{
		{"--pushgateway", f.pushgateway, &j.Pushgateway, strings.Contains(f.pushgateway, "@")},
		{"--notify-webhook", f.webhook, &j.Notifier.Webhook, true},
		{"--notify-flux", f.flux, &j.Notifier.Flux, true},
	} {
		text := strings.TrimSpace(address.text) // A Secret that was made from a file ends with a line break.
		if text == "" {
			continue
		}
		if address.isPrivate && !strings.Contains(text, "://") {
			return usageError("%s: the address must begin with https:// or http://", address.flag)
		}
		if *address.into, err = httpURL(text); err != nil {
			return usageError("%s: %v", address.flag, err)
		}
	}
	if j.Notifier.Webhook != nil {
		j.Notifier.Format = cmp.Or(j.Notifier.Format, notify.FormatOf(j.Notifier.Webhook))
	}
	return nil
}

func (f *runFlags) signingKeys() (*archive.Keys, error) {
	keys, err := readKeys(f.signKey)
	if err == nil && keys.Signer == nil {
		err = errors.New(f.signKey + ": it holds no private key")
	}
	return keys, err
}

func (f *runFlags) runOnce(ctx context.Context, j *job.Job) error {
	run := j.Run
	if f.light {
		run = j.Check
	}
	r, err := run(ctx)
	if err != nil {
		return err
	}
	return f.conclude(r)
}

func (f *runFlags) loop(ctx context.Context, j *job.Job) error {
	times, err := schedule.Parse(f.schedule, f.zone, f.Now())
	if err != nil {
		return exitError{exitUsage, err}
	}
	if slices.Contains(f.from, "-") {
		return usageError("standard input cannot be read again on a schedule")
	}
	// Each run reads the configuration afresh, but one that is wrong from the start should not wait for the night.
	if _, _, err := j.Options(ctx); err != nil {
		return err
	}
	if j.Keys != nil {
		if _, err := j.Keys(); err != nil {
			return err
		}
	}
	times.Loop(ctx, f.log, func(ctx context.Context) error {
		defer debug.FreeOSMemory() // The process may now sleep for a day.
		err := f.runOnce(ctx, j)
		if outcome, reported := errors.AsType[exitError](err); reported && outcome.code >= exitFindings {
			f.log.Warn(err.Error())
			return nil
		}
		return err
	})
	return nil
}
