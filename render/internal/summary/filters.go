package summary

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

func total(c report.Counts) int { return c.Errors + c.Warnings + c.Info + c.Waived }

// IsFiltered reports whether the filters left a finding out.
func IsFiltered(r *report.Report) bool { return total(r.Found) > total(r.Counts) }

// FilterLine counts the open findings that the filters left out. It is empty if those are all of severity info, and stop nothing.
func FilterLine(r *report.Report) string {
	found, shown := r.Found, r.Counts
	grave := present(counted(found.Outages-shown.Outages, "outage", ""), counted(found.Stopped-shown.Stopped, "stopped applier", ""))
	all := present(counted(found.Errors-shown.Errors, "error", ""), counted(found.Warnings-shown.Warnings, "warning", ""))
	switch {
	case len(grave) > 0:
		all = present(append(all, counted(found.Info-shown.Info, "info finding", ""))...)
		return "The filters leave out " + words.List(all) + ", with " + words.List(grave) + " among them."
	case len(all) > 0:
		return "The filters leave out " + words.List(all) + "."
	}
	return ""
}

// severityLines count the findings by severity: those that were found and, if they are fewer, those that are shown.
func severityLines(r *report.Report) []string {
	if !IsFiltered(r) {
		return []string{severityLine(r.Counts)}
	}
	return []string{"Found: " + severityLine(r.Found), "Shown: " + severityLine(r.Counts)}
}

// namespacesLine says that a cluster was read only in some namespaces.
func namespacesLine(coverage []report.Coverage) string {
	var names []string
	for _, c := range coverage {
		names = append(names, c.Namespaces...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "Only namespace " + names[0] + " was read."
	}
	return "Only the namespaces " + words.Some(names, namesShown) + " were read."
}
