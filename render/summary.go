package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

// coverageLine reads "38 of 40 clusters read", which every format leads with.
func coverageLine(coverage []report.Coverage) string {
	read, partly, objects := 0, 0, 0
	for _, c := range coverage {
		objects += c.Objects
		if c.Read {
			read++
		}
		if c.Read && !c.Complete {
			partly++
		}
	}
	line := fmt.Sprintf("%d of %s read", read, plural(len(coverage), "cluster"))
	if partly > 0 {
		line += fmt.Sprintf(", %d of them only in part", partly)
	}
	return line + " (" + plural(objects, "object") + ")"
}

// gapLines names what was not read. Resources of one cluster that failed alike share a line.
func gapLines(coverage []report.Coverage) (lines []string) {
	for _, c := range coverage {
		var reasons []string
		resources := map[string][]string{}
		for _, gap := range c.Gaps {
			if resources[gap.Reason] == nil {
				reasons = append(reasons, gap.Reason)
			}
			resources[gap.Reason] = append(resources[gap.Reason], gap.Resource)
		}
		for _, reason := range reasons {
			lines = append(lines, strings.TrimSuffix(c.Context+": "+few(resources[reason]), ": ")+": "+reason)
		}
	}
	return lines
}

// noteLines names what else was left out. What was left out alike, in any cluster, shares a line.
func noteLines(coverage []report.Coverage) (lines []string) {
	var reasons []string
	resources, contexts := map[string][]string{}, map[string][]string{}
	for _, c := range coverage {
		for _, note := range c.Notes {
			if contexts[note.Reason] == nil {
				reasons = append(reasons, note.Reason)
			}
			resources[note.Reason] = append(resources[note.Reason], note.Resource)
			contexts[note.Reason] = append(contexts[note.Reason], c.Context)
		}
	}
	for _, reason := range reasons {
		lines = append(lines, few(slices.Compact(contexts[reason]))+": "+few(slices.Compact(slices.Sorted(slices.Values(resources[reason]))))+
			": "+reason)
	}
	return lines
}

func few(names []string) string {
	const shown = 4
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// question is one of the counts that answer the audit.
type question struct {
	label, meaning string
	count          func(report.Counts) int
}

var questions = []question{
	{"Will be undone", "Flux undoes the change with no one acting, within the applier's interval.", func(c report.Counts) int { return c.Undone }},
	{
		"Undone later", "The change stays until the applier next applies: a resume, a repair or an upgrade.",
		func(c report.Counts) int { return c.Deferred },
	},
	{"Stays", "The change stays, and is in no source.", func(c report.Counts) int { return c.Stays }},
	{"Cannot tell", "The evidence does not settle it. The finding names the evidence that would.", func(c report.Counts) int { return c.CannotTell }},
	{
		"Dead opt-outs", "A marker that was meant to stop Flux does nothing, or is about to be wiped.",
		func(c report.Counts) int { return c.DeadOptOuts },
	},
	{"Two owners", "Two appliers declare one field, or apply one object.", func(c report.Counts) int { return c.TwoOwners }},
	{"Unattributed", "A write under a name that points to no one, or to the wrong tool.", func(c report.Counts) int { return c.Unattributed }},
}

func severityLine(r *report.Report) string {
	line := fmt.Sprintf("%s, %s, %d info", plural(r.Counts.Errors, "error"), plural(r.Counts.Warnings, "warning"), r.Counts.Info)
	if r.Counts.Waived > 0 {
		line += fmt.Sprintf(", %d waived", r.Counts.Waived)
	}
	return line
}

func comparisonLine(r *report.Report) string {
	unchanged := r.Counts.Errors + r.Counts.Warnings + r.Counts.Info - r.Counts.New
	return fmt.Sprintf("Since the baseline: %d new, %d unchanged, %d resolved", r.Counts.New, unchanged, len(r.Resolved))
}

// conclusion is the report in one sentence. It never calls clean what was not read.
func conclusion(r *report.Report) string {
	open := r.Counts.Errors + r.Counts.Warnings
	text := fmt.Sprintf("%s and %s to act on", plural(r.Counts.Errors, "error"), plural(r.Counts.Warnings, "warning"))
	switch {
	case open == 0 && !r.Complete():
		text = "no errors or warnings in what was read, but the rest is unknown"
	case open == 0:
		text = "no errors or warnings"
	case r.Counts.Undone > 0 && !r.Preview:
		text += fmt.Sprintf("; in %s, Flux undoes a manual change unprompted", plural(r.Counts.Undone, "finding"))
	}
	return coverageLine(r.Coverage) + ": " + text + "."
}

// waiverLines names the waivers that need attention.
func waiverLines(r *report.Report) (lines []string) {
	for _, use := range r.Waivers {
		switch use.Status {
		case report.WaiverExpired:
			lines = append(lines, fmt.Sprintf("Waiver expired on %s: %s (%s)", use.Expires.Format(time.DateOnly), use.Waiver, use.Reason))
		case report.WaiverUnused:
			lines = append(lines, fmt.Sprintf("Waiver unused: %s (%s)", use.Waiver, use.Reason))
		case report.WaiverActive:
		}
	}
	return lines
}

func verdictText(verdict report.Verdict, within string) string {
	return strings.TrimSpace(string(verdict) + " " + within)
}

func utcText(t time.Time) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// spread reads "7 objects in 2 clusters".
func spread(cause report.Cause) string {
	if cause.Contexts > 1 {
		return plural(cause.Count, "object") + " in " + plural(cause.Contexts, "cluster")
	}
	return plural(cause.Count, "object") + " in " + cause.Example.Context
}

// listedCauses returns the causes for a reader's first screen, and how many findings that hides.
// A preview is short and each of its objects matters, so it is neither grouped nor thinned.
func listedCauses(r *report.Report, options Options) (causes []report.Cause, hiddenInfo int) {
	if r.Preview {
		for f := range r.Findings {
			causes = append(causes, report.Cause{Example: &f, Count: 1, Contexts: 1})
		}
		return causes, 0
	}
	for _, cause := range r.Causes {
		if cause.Example.Severity == report.Info && !options.ShowInfo {
			hiddenInfo += cause.Count
		} else {
			causes = append(causes, cause)
		}
	}
	return causes, hiddenInfo
}

// changeText marks a cause against the baseline.
func changeText(cause report.Cause) string {
	switch {
	case cause.Example.Change == "":
		return ""
	case cause.New == 0:
		return string(report.Unchanged)
	case cause.New == cause.Count:
		return string(report.New)
	}
	return fmt.Sprintf("%d new", cause.New)
}
