package tables

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

type finding = report.Finding

var (
	noApplier report.Applier
	noWaiver  report.Waiver
)

// findingColumns are a contract: add new ones at the end.
var findingColumns = slices.Concat([]column[finding]{
	{"id", "ID", 18, func(f *finding) cell { return text(f.ID) }},
	{"severity", "Severity", 11, func(f *finding) cell { return text(f.Severity).Styled(styleOf(f)) }},
	{"rule", "Rule", 21, func(f *finding) cell { return text(f.Rule) }},
	{"verdict", "Verdict", 10, func(f *finding) cell { return text(f.Verdict) }},
	{"within", "Within", 9, func(f *finding) cell { return text(f.Within) }},
	{"context", "Context", 16, func(f *finding) cell { return text(f.Context) }},
	{"team", "Team", 14, func(f *finding) cell { return text(f.Team) }},
	{"namespace", "Namespace", 15, func(f *finding) cell { return text(f.Object.Namespace) }},
	{"kind", "Kind", 15, func(f *finding) cell { return text(f.Object.Kind) }},
	{"name", "Name", 22, func(f *finding) cell { return text(f.Object.Name) }},
	{"message", "Message", 70, func(f *finding) cell { return wrapped(f.Message) }},
	{"advice", "Advice", 80, func(f *finding) cell { return wrapped(f.Advice) }},
	{"fields", "Fields", 40, func(f *finding) cell { return items(f.Fields...) }},
	{"managers", "Managers", 24, func(f *finding) cell { return items(f.Managers...) }},
	{"users", "Users", 16, func(f *finding) cell { return items(f.Users...) }},
	{"time", "Time (UTC)", 19, func(f *finding) cell { return date(f.Time) }},
	{"applier", "Applier", 40, func(f *finding) cell { return text(f.Applier.String()) }},
	{"applier_context", "Applier context", 17, func(f *finding) cell { return text(cmp.Or(f.Applier, &noApplier).Context) }},
	{"path", "Path", 28, func(f *finding) cell { return text(cmp.Or(f.Applier, &noApplier).Path) }},
	{"revision", "Revision", 22, func(f *finding) cell { return text(cmp.Or(f.Applier, &noApplier).Revision) }},
	{"change", "Change", 11, func(f *finding) cell { return text(f.Change) }},
	{"first_seen", "First seen (UTC)", 19, func(f *finding) cell { return date(f.FirstSeen) }},
	{"waiver", "Waiver", 30, func(f *finding) cell { return text(summary.WaiverText(f.Waiver)) }},
	{"api_version", "API version", 30, func(f *finding) cell { return text(f.Object.APIVersion) }},
	{"evidence", "Evidence", 60, func(f *finding) cell { return items(f.Evidence...) }},
	{"assumptions", "Assumptions", 60, func(f *finding) cell { return items(f.Assumptions...) }},
	{"values", "Values", 60, func(f *finding) cell { return items(summary.ValueTexts(f.Values)...) }},
	{"category", "Category", 11, func(f *finding) cell { return text(f.Category) }},
}, waiverColumns(func(f *finding) *report.Waiver { return cmp.Or(f.Waiver, &noWaiver) }), []column[finding]{
	{"part_of", "Part of", 18, func(f *finding) cell { return text(f.PartOf) }},
	{"harm", "Harm", 16, func(f *finding) cell { return text(f.Harm) }},
	{"declared_at", "Declared at", 40, func(f *finding) (all cell) {
		for _, place := range f.DeclaredAt {
			all.Items = append(all.Items, place.String())
		}
		return all
	}},
	{"undo", "Undo", 60, func(f *finding) cell { return text(f.Undo) }},
})

func waiverColumns[T any](of func(*T) *report.Waiver) []column[T] {
	return []column[T]{
		{"waiver_reason", "Waiver reason", 30, func(row *T) cell { return text(of(row).Reason) }},
		{"waiver_approver", "Waiver approver", 18, func(row *T) cell { return text(of(row).Approver) }},
		{"waiver_ticket", "Waiver ticket", 16, func(row *T) cell { return text(of(row).Ticket) }},
		{"waiver_expires", "Waiver expires (UTC)", 22, func(row *T) cell { return date(of(row).Expires) }},
	}
}

func styleOf(f *finding) document.Style {
	switch {
	case f.Waiver != nil || f.Change == report.Resolved:
	case f.Severity == report.Error:
		return document.Alarm
	case f.Severity == report.Warning:
		return document.Caution
	}
	return document.Plain
}

var printedFindings = []column[finding]{
	{"", "State", 13, func(f *finding) cell {
		switch {
		case f.Change == report.Resolved:
			return items("RESOLVED", "was "+string(f.Severity))
		case f.Waiver != nil:
			return items("WAIVED", string(f.Severity), summary.Next(f))
		}
		return items(string(f.Severity), string(f.Change), summary.Next(f)).Styled(styleOf(f))
	}},
	{"", "Who and when", 19, func(f *finding) cell {
		return items(words.List(f.Users), timeLine("", f.Time), timeLine("seen ", f.FirstSeen))
	}},
	{"", "Where", 22, func(f *finding) cell { return items(f.Object.String(), f.Context, f.ID) }},
	{"", "What happened", 36, func(f *finding) cell { return items(f.Message) }},
	{"", "What to do", 44, func(f *finding) cell { return items(f.Advice) }},
	{"", "Waived", 14, func(f *finding) cell { return items(summary.WaiverText(f.Waiver)) }},
}

func timeLine(lead string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return lead + words.Time(at)
}
