// Package columns lists the columns of findings and of a register's rows, for CSV and the workbook alike.
package columns

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

// Column is one of a T's, in CSV and in XLSX. It has either text or date.
type Column[T any] struct {
	Name, Title string
	Width       float64
	Text        func(*T) string
	// Items is set for a list, whose Text joins them.
	Items func(*T) []string
	Date  func(*T) time.Time
}

// listSeparator is in no field path outside quotes, and starts no new cell in any locale.
const listSeparator = " | "

// List joins the items of a cell.
func List(texts []string) string { return strings.Join(texts, listSeparator) }

func ofApplier(part func(*report.Applier) string) func(*report.Finding) string {
	return func(f *report.Finding) string {
		if f.Applier == nil {
			return ""
		}
		return part(f.Applier)
	}
}

// all are a contract: add new ones at the end.
var all = slices.Concat([]Column[report.Finding]{
	{Name: "id", Title: "ID", Width: 18, Text: func(f *report.Finding) string { return f.ID }},
	{Name: "severity", Title: "Severity", Width: 11, Text: func(f *report.Finding) string { return string(f.Severity) }},
	{Name: "rule", Title: "Rule", Width: 21, Text: func(f *report.Finding) string { return f.Rule }},
	{Name: "verdict", Title: "Verdict", Width: 10, Text: func(f *report.Finding) string { return string(f.Verdict) }},
	{Name: "within", Title: "Within", Width: 9, Text: func(f *report.Finding) string { return f.Within }},
	{Name: "context", Title: "Context", Width: 16, Text: func(f *report.Finding) string { return f.Context }},
	{Name: "team", Title: "Team", Width: 14, Text: func(f *report.Finding) string { return f.Team }},
	{Name: "namespace", Title: "Namespace", Width: 15, Text: func(f *report.Finding) string { return f.Object.Namespace }},
	{Name: "kind", Title: "Kind", Width: 15, Text: func(f *report.Finding) string { return f.Object.Kind }},
	{Name: "name", Title: "Name", Width: 22, Text: func(f *report.Finding) string { return f.Object.Name }},
	{Name: "message", Title: "Message", Width: 70, Text: func(f *report.Finding) string { return f.Message }},
	{Name: "advice", Title: "Advice", Width: 80, Text: func(f *report.Finding) string { return f.Advice }},
	{Name: "fields", Title: "Fields", Width: 40, Items: func(f *report.Finding) []string { return f.Fields }},
	{Name: "managers", Title: "Managers", Width: 24, Items: func(f *report.Finding) []string { return f.Managers }},
	{Name: "users", Title: "Users", Width: 16, Items: func(f *report.Finding) []string { return f.Users }},
	{Name: "time", Title: "Time (UTC)", Width: 19, Date: func(f *report.Finding) time.Time { return f.Time }},
	{Name: "applier", Title: "Applier", Width: 40, Text: func(f *report.Finding) string { return f.Applier.String() }},
	{Name: "applier_context", Title: "Applier context", Width: 17, Text: ofApplier(func(a *report.Applier) string { return a.Context })},
	{Name: "path", Title: "Path", Width: 28, Text: ofApplier(func(a *report.Applier) string { return a.Path })},
	{Name: "revision", Title: "Revision", Width: 22, Text: ofApplier(func(a *report.Applier) string { return a.Revision })},
	{Name: "change", Title: "Change", Width: 11, Text: func(f *report.Finding) string { return string(f.Change) }},
	{Name: "first_seen", Title: "First seen (UTC)", Width: 19, Date: func(f *report.Finding) time.Time { return f.FirstSeen }},
	{Name: "waiver", Title: "Waiver", Width: 30, Text: func(f *report.Finding) string { return WaiverText(f.Waiver) }},
	{Name: "api_version", Title: "API version", Width: 30, Text: func(f *report.Finding) string { return f.Object.APIVersion }},
	{Name: "evidence", Title: "Evidence", Width: 60, Items: func(f *report.Finding) []string { return f.Evidence }},
	{Name: "assumptions", Title: "Assumptions", Width: 60, Items: func(f *report.Finding) []string { return f.Assumptions }},
	{Name: "values", Title: "Values", Width: 60, Text: func(f *report.Finding) string { return ValuesText(f.Values) }},
	{Name: "category", Title: "Category", Width: 11, Text: func(f *report.Finding) string { return string(f.Category) }},
}, ofWaiver(func(f *report.Finding) *report.Waiver { return f.Waiver }), []Column[report.Finding]{
	{Name: "part_of", Title: "Part of", Width: 18, Text: func(f *report.Finding) string { return f.PartOf }},
})

func ofWaiver[T any](waiverOf func(*T) *report.Waiver) []Column[T] {
	none := new(report.Waiver)
	of := func(row *T) *report.Waiver { return cmp.Or(waiverOf(row), none) }
	return []Column[T]{
		{Name: "waiver_reason", Title: "Waiver reason", Width: 30, Text: func(row *T) string { return of(row).Reason }},
		{Name: "waiver_approver", Title: "Waiver approver", Width: 18, Text: func(row *T) string { return of(row).Approver }},
		{Name: "waiver_ticket", Title: "Waiver ticket", Width: 16, Text: func(row *T) string { return of(row).Ticket }},
		{Name: "waiver_expires", Title: "Waiver expires (UTC)", Width: 22, Date: func(row *T) time.Time { return of(row).Expires }},
	}
}

// WaiverText describes a waiver, which may be nil.
func WaiverText(w *report.Waiver) string {
	if w == nil {
		return ""
	}
	parts := []string{w.Reason, w.Approver, w.Ticket}
	if !w.Expires.IsZero() {
		parts = append(parts, "until "+w.Expires.Format(time.DateOnly))
	}
	return List(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
}

// Of returns the columns that the report has.
func Of(r *report.Report) []Column[report.Finding] {
	return withText(slices.DeleteFunc(slices.Clone(all), func(c Column[report.Finding]) bool { return c.Name == "team" && !r.HasTeams }))
}

func withText[T any](shown []Column[T]) []Column[T] {
	for i, c := range shown {
		if c.Items != nil {
			shown[i].Text = func(row *T) string { return List(c.Items(row)) }
		}
	}
	return shown
}

// Borrowed yields each finding at one address, so that a million of them leave no garbage.
func Borrowed(findings iter.Seq[report.Finding]) iter.Seq[*report.Finding] {
	return func(yield func(*report.Finding) bool) {
		var current report.Finding
		for current = range findings {
			if !yield(&current) {
				return
			}
		}
	}
}

// OpenAndResolved yields the findings, and then those that the baseline had. Each is valid only until the next.
func OpenAndResolved(r *report.Report) iter.Seq[*report.Finding] {
	return func(yield func(*report.Finding) bool) {
		for _, findings := range []iter.Seq[*report.Finding]{Borrowed(r.Findings), slices.Values(r.Resolved)} {
			for f := range findings {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// ValuesText lists values with their fields.
func ValuesText(values []report.Value) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, v.Field+": declared "+cmp.Or(v.Declared, "nothing")+", live "+cmp.Or(v.Live, "nothing"))
	}
	return List(texts)
}
