// Package summary words what every format says first of an audit, a preview or a register.
package summary

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// Question is one of a report's counts.
type Question struct {
	Label, Meaning string
	Count          func(report.Counts) int
}

// Questions are the counts that answer the audit.
var Questions = []Question{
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
	{
		"Unattributed", "The author of a write is not recorded, or it is recorded as another tool.",
		func(c report.Counts) int { return c.Unattributed },
	},
}

// severityLine reads "1 error, 2 warnings, 3 info".
func severityLine(c report.Counts) string {
	line := fmt.Sprintf("%s, %s, %d info", words.Count(c.Errors, "error"), words.Count(c.Warnings, "warning"), c.Info)
	if c.Waived > 0 {
		line += fmt.Sprintf(", %d waived", c.Waived)
	}
	return line
}

// ComparisonLine compares the report with its baseline.
func ComparisonLine(r *report.Report) string {
	unchanged := r.Counts.Errors + r.Counts.Warnings + r.Counts.Info - r.Counts.New
	lead := "Since the baseline"
	if IsFiltered(r) {
		lead += ", of those shown"
	}
	return fmt.Sprintf("%s: %d new, %d unchanged, %d resolved", lead, r.Counts.New, unchanged, len(r.Resolved))
}

// WaiverLines names the waivers that need attention.
func WaiverLines(r *report.Report) (lines []string) {
	for _, use := range r.Waivers {
		switch use.Status {
		case report.WaiverExpired:
			lines = append(lines, fmt.Sprintf("Waiver expired on %s: %s (%s)", use.Expires.Format(time.DateOnly), use.Waiver, use.Reason))
		case report.WaiverUnused:
			lines = append(lines, fmt.Sprintf("Waiver unused: %s (%s)", use.Waiver, use.Reason))
		case report.WaiverTooLong:
			lines = append(lines, fmt.Sprintf("Waiver not used, because it expires later than its longest life allows: %s (%s)",
				use.Waiver, use.Reason))
		case report.WaiverActive:
		}
		if warning := use.Warning; warning != "" {
			lines = append(lines, fmt.Sprintf("Waiver %s: %s (%s)", warning, use.Waiver, use.Reason))
		}
	}
	return lines
}

const namesShown = 4

// PopulationLine accounts for the objects of every cluster. It is empty outside an audit.
func PopulationLine(coverage []report.Coverage) string {
	var sums [6]int
	total := 0
	for _, c := range coverage {
		p := cmp.Or(c.Population, new(report.Population))
		for i, count := range [...]int{p.Applied, p.ByControllers, p.ByPeople, p.ByOthers, p.Missing, p.NotRead} {
			sums[i], total = sums[i]+count, total+count
		}
	}
	if total == 0 {
		return ""
	}
	return fmt.Sprintf("%s in all: %d applied by Flux, %d owned by controllers, %d made by people, %d made by other tools, %d missing, "+
		"%d listed by Flux and not read", words.Count(total, "object"), sums[0], sums[1], sums[2], sums[3], sums[4], sums[5])
}
