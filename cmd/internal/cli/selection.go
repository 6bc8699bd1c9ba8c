package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/attribution"
	"github.com/fluxaudit/fluxaudit/report"
)

// selection is the flags that say what to report, and by whose policy.
type selection struct {
	*input
	filter report.Filter

	failOn report.Severity
	// config is the text of the configuration, once it has been read.
	config []byte
	// archived is set if the input is one run of an archive.
	archived state.Setting
	// wantsFleet is set if the expected clusters count even when no flag says what to read.
	wantsFleet bool
}

func (a *app) selectionFlags(command *cobra.Command) *selection {
	s := &selection{input: a.inputFlags(command)}
	command.Flags().StringVar(&s.configPath, "config", "", "the YAML `FILE` with waivers, managers, severities, aliases and the team label")
	return s
}

func (s *selection) baselineFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&s.baselines, "baseline", nil, "compare with the earlier snapshot or dump `[NAME=]PATH` (repeatable)")
}

func (s *selection) objectFlags(command *cobra.Command) {
	command.Flags().Var(&parsedFlag{typeName: "strings", parse: func(text string) error {
		for pattern := range strings.SplitSeq(text, ",") {
			s.filter.ExcludeNamespaces = append(s.filter.ExcludeNamespaces, report.Pattern(pattern))
		}
		return nil
	}}, "exclude-namespace", "leave out this namespace, or a glob of them (repeatable)")
	command.Flags().VarP(&parsedFlag{typeName: "string", parse: func(text string) (err error) {
		s.filter.Labels, err = labels.Parse(text)
		return err
	}}, "selector", "l", "only objects with these labels")
}

const failOnNothing report.Severity = "none"

func (s *selection) findingFlags(command *cobra.Command, rules []report.Rule) {
	choicesFlag(command, &s.filter.Rules, "rule", "only this rule (repeatable)", idsOf(rules))
	choiceFlag(command, &s.filter.Severity, "severity", "", "only this severity and worse, where info also lists what is hidden by default",
		report.Severities())
	choicesFlag(command, &s.filter.Verdicts, "verdict", "only this verdict (repeatable): "+commaList(report.Verdicts()), report.Verdicts())
	choiceFlag(command, &s.failOn, "fail-on", "", "exit 3 on a reported, unwaived finding this bad or worse",
		append(report.Severities(), failOnNothing))
}

func (s *selection) onlyNewFlag(command *cobra.Command) {
	command.Flags().BoolVar(&s.filter.OnlyNew, "only-new", false, "only findings that the baseline did not have")
}

func (s *selection) check() error {
	stdinUses := 0
	for _, argument := range slices.Concat(s.from, s.baselines, s.evidence.auditLogs) {
		if _, location := splitName(argument); location == "-" {
			stdinUses++
		}
	}
	if stdinUses > 1 {
		return usageError("standard input can be read only once")
	}
	return s.input.check()
}

// prepare reads the policy and the baseline, so that a mistake in them shows before any cluster is read.
func (s *selection) prepare(ctx context.Context) (options report.Options, err error) {
	options.Filter, options.ShowValues = s.filter, s.evidence.values.ShowValues
	options.Reword = withFlags
	options.Filter.Namespaces = s.cluster.Namespaces
	if options.Policy, err = s.loadPolicy(); err != nil {
		return options, err
	}
	if !s.readsFleet() {
		options.Policy.Expected = nil
	}
	if past := s.archived.Past; past != nil && len(s.baselines) == 0 {
		options.Baseline, options.History, options.Retries = past.Baseline, past.History, s.archived.Retries
	}
	if len(s.baselines) > 0 {
		values := collect.ValueOptions{SkipResourceSets: s.evidence.values.SkipResourceSets, ShowValues: options.ShowValues}
		options.Baseline, err = s.readFiles(ctx, s.baselines, collect.FileOptions{WholeCluster: s.files.WholeCluster, Now: s.Now(), Values: values})
	}
	return options, err
}

// readsFleet reports whether the input is meant to hold every cluster that the configuration expects.
func (s *selection) readsFleet() bool {
	return (s.wantsFleet || s.readsFiles() || s.allContexts) && len(s.contexts) == 0 && s.shard.count == 0
}

// take reads the input, and narrows the options to the contexts that were chosen from it.
func (s *selection) take(ctx context.Context, options *report.Options) (*snapshot.Snapshot, error) {
	snap, err := s.read(ctx)
	if err == nil {
		options.Filter.Contexts, err = s.chosen(snap)
	}
	if err == nil {
		attribution.Inherit(snap, options.Baseline)
		err = checkAliases(snap, options.Policy.Aliases)
	}
	return snap, err
}

// checkAliases refuses an alias that is another context's name: the two would be one in every report.
func checkAliases(snap *snapshot.Snapshot, aliases map[string]string) error {
	shownAs := map[string]string{}
	for _, context := range snap.Contexts {
		label := cmp.Or(aliases[context.Name], context.Name)
		if other, used := shownAs[label]; used && other != context.Name {
			return fmt.Errorf("the contexts %s and %s would both be shown as %s: %w", other, context.Name, label, report.ErrAliasInUse)
		}
		shownAs[label] = context.Name
	}
	return nil
}

// loadPolicy reads the configuration's file or, with none, the text that an archived run recorded.
func (s *selection) loadPolicy() (policy report.Policy, err error) {
	text, read := io.Reader(bytes.NewReader(s.config)), new(bytes.Buffer)
	if s.configPath != "" {
		file, err := os.Open(s.configPath)
		if err != nil {
			return policy, err
		}
		defer func() { _ = file.Close() }() // Nothing was written.
		text = file
	}
	if policy, err = report.ReadPolicy(io.TeeReader(text, read)); err != nil {
		return policy, fmt.Errorf("%s: %w", cmp.Or(s.configPath, archive.ConfigFile), err)
	}
	if read.Len() > 0 {
		s.config = read.Bytes()
	}
	return policy, nil
}

// showsInfo reports whether the user asked for findings that the table and Markdown hide by default.
func (s *selection) showsInfo() bool {
	return s.filter.Severity == report.Info || len(s.filter.Rules) > 0 || s.failOn == report.Info
}

// conclude warns of what needs attention, and turns a report that was written into its exit.
func (s *selection) conclude(r *report.Report) error {
	for _, use := range r.Waivers {
		switch use.Status {
		case report.WaiverExpired:
			s.say(slog.LevelWarn, fmt.Sprintf("the waiver for %s expired on %s", use.Waiver, use.Expires.Format(time.DateOnly)))
		case report.WaiverUnused:
			s.say(slog.LevelWarn, fmt.Sprintf("the waiver for %s is unused", use.Waiver))
		case report.WaiverTooLong:
			s.say(slog.LevelWarn, fmt.Sprintf("the waiver for %s waives nothing: it expires later than its longest life allows", use.Waiver))
		case report.WaiverActive:
		}
		if warning := use.Warning; warning != "" {
			s.say(slog.LevelWarn, fmt.Sprintf("the waiver for %s %s", use.Waiver, warning))
		}
	}
	if err := s.requireComplete(r.Coverage); err != nil && r.Preview {
		return exitError{exitIncomplete, errors.New("the preview is not complete")} // It may have had no cluster.
	} else if err != nil {
		return err
	}
	if s.failOn != "" && s.failOn != failOnNothing && r.Reaches(s.failOn) {
		return exitError{exitFindings, fmt.Errorf("there are findings at or above %s", s.failOn)}
	}
	return nil
}

// requireComplete names the first gaps of each cluster.
func (a *app) requireComplete(coverage []report.Coverage) error {
	const mostShown = 3
	incomplete := 0
	for _, c := range coverage {
		if c.Failed() {
			incomplete++
		}
		for _, gap := range c.Gaps[:min(len(c.Gaps), mostShown)] {
			a.say(slog.LevelWarn, "not read: "+strings.TrimSpace(c.Context+" "+gap.Resource)+": "+gap.Reason)
		}
	}
	if incomplete == 0 {
		return nil
	}
	return exitError{exitIncomplete, fmt.Errorf("%d of %d clusters could not be read in full", incomplete, len(coverage))}
}
