package render

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

// column is one of a finding's, in CSV and in XLSX. It has either text or date.
type column struct {
	name, title string
	width       float64
	text        func(*report.Finding) string
	date        func(*report.Finding) time.Time
}

// listSeparator is in no field path outside quotes, and starts no new cell in any locale.
const listSeparator = " | "

func list(texts []string) string { return strings.Join(texts, listSeparator) }

func ofApplier(part func(*report.Applier) string) func(*report.Finding) string {
	return func(f *report.Finding) string {
		if f.Applier == nil {
			return ""
		}
		return part(f.Applier)
	}
}

// findingColumns are a contract: add new ones at the end.
var findingColumns = []column{
	{name: "id", title: "ID", width: 18, text: func(f *report.Finding) string { return f.ID }},
	{name: "severity", title: "Severity", width: 11, text: func(f *report.Finding) string { return string(f.Severity) }},
	{name: "rule", title: "Rule", width: 21, text: func(f *report.Finding) string { return f.Rule }},
	{name: "verdict", title: "Verdict", width: 10, text: func(f *report.Finding) string { return string(f.Verdict) }},
	{name: "within", title: "Within", width: 9, text: func(f *report.Finding) string { return f.Within }},
	{name: "context", title: "Context", width: 16, text: func(f *report.Finding) string { return f.Context }},
	{name: "team", title: "Team", width: 14, text: func(f *report.Finding) string { return f.Team }},
	{name: "namespace", title: "Namespace", width: 15, text: func(f *report.Finding) string { return f.Object.Namespace }},
	{name: "kind", title: "Kind", width: 15, text: func(f *report.Finding) string { return f.Object.Kind }},
	{name: "name", title: "Name", width: 22, text: func(f *report.Finding) string { return f.Object.Name }},
	{name: "message", title: "Message", width: 70, text: func(f *report.Finding) string { return f.Message }},
	{name: "advice", title: "Advice", width: 80, text: func(f *report.Finding) string { return f.Advice }},
	{name: "fields", title: "Fields", width: 40, text: func(f *report.Finding) string { return list(f.Fields) }},
	{name: "managers", title: "Managers", width: 24, text: func(f *report.Finding) string { return list(f.Managers) }},
	{name: "users", title: "Users", width: 16, text: func(f *report.Finding) string { return list(f.Users) }},
	{name: "time", title: "Time (UTC)", width: 19, date: func(f *report.Finding) time.Time { return f.Time }},
	{name: "applier", title: "Applier", width: 40, text: func(f *report.Finding) string { return f.Applier.String() }},
	{name: "applier_context", title: "Applier context", width: 17, text: ofApplier(func(a *report.Applier) string { return a.Context })},
	{name: "path", title: "Path", width: 28, text: ofApplier(func(a *report.Applier) string { return a.Path })},
	{name: "revision", title: "Revision", width: 22, text: ofApplier(func(a *report.Applier) string { return a.Revision })},
	{name: "change", title: "Change", width: 11, text: func(f *report.Finding) string { return string(f.Change) }},
	{name: "first_seen", title: "First seen (UTC)", width: 19, date: func(f *report.Finding) time.Time { return f.FirstSeen }},
	{name: "waiver", title: "Waiver", width: 30, text: waiverText},
	{name: "api_version", title: "API version", width: 30, text: func(f *report.Finding) string { return f.Object.APIVersion }},
	{name: "evidence", title: "Evidence", width: 60, text: func(f *report.Finding) string { return list(f.Evidence) }},
	{name: "assumptions", title: "Assumptions", width: 60, text: func(f *report.Finding) string { return list(f.Assumptions) }},
}

func waiverText(f *report.Finding) string {
	if f.Waiver == nil {
		return ""
	}
	parts := []string{f.Waiver.Reason, f.Waiver.Approver, f.Waiver.Ticket}
	if !f.Waiver.Expires.IsZero() {
		parts = append(parts, "until "+f.Waiver.Expires.Format(time.DateOnly))
	}
	return list(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
}

func columnsOf(r *report.Report) []column {
	return slices.DeleteFunc(slices.Clone(findingColumns), func(c column) bool { return c.name == "team" && !r.HasTeams })
}

// borrowed yields each finding at one address, so that a million of them leave no garbage.
func borrowed(findings iter.Seq[report.Finding]) iter.Seq[*report.Finding] {
	return func(yield func(*report.Finding) bool) {
		var current report.Finding
		for current = range findings {
			if !yield(&current) {
				return
			}
		}
	}
}

// openAndResolved yields the findings, and then those that the baseline had. Each is valid only until the next.
func openAndResolved(r *report.Report) iter.Seq[*report.Finding] {
	return func(yield func(*report.Finding) bool) {
		for _, findings := range []iter.Seq[*report.Finding]{borrowed(r.Findings), slices.Values(r.Resolved)} {
			for f := range findings {
				if !yield(f) {
					return
				}
			}
		}
	}
}
