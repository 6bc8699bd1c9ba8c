package workbook

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/report"
)

func (b *workbook) styleOf(column string, f *report.Finding) int {
	open := (column == "severity" || column == stateColumn) && f.Waiver == nil && f.Change != report.Resolved
	switch {
	case open && f.Severity == report.Error:
		return b.alarm
	case open && f.Severity == report.Warning:
		return b.caution
	case column == "message" || column == "advice":
		return b.wrap
	}
	return b.top
}

func (b *workbook) exemptionsSheet(r *report.Report) {
	wanted := []string{"id", "severity", "rule", "context", "team", "namespace", "kind", "name", "message", "advice", "managers", "users", "time"}
	shown := slices.DeleteFunc(columns.Of(r), func(c columns.Column[report.Finding]) bool { return !slices.Contains(wanted, c.Name) })
	tableSheet(b, "Exemptions", shown, printedFindings, func(yield func(*report.Finding) bool) {
		for f := range columns.Borrowed(r.Findings) {
			if f.Family() == report.Exemption && !yield(f) {
				return
			}
		}
	}, b.styleOf)
}

func (b *workbook) managersSheet(r *report.Report) {
	var rows []cells
	for _, use := range r.Managers {
		total, byUser := 0, make([]string, len(use.Writes))
		for i, writes := range use.Writes {
			total = total + writes.Count
			byUser[i] = fmt.Sprintf("%s: %d", writes.User, writes.Count)
		}
		row := cells{
			b.text(use.Name, b.wrap), b.text(use.Class, b.top), b.text(use.NamedBy, b.top), b.text(use.Product, b.wrap),
			b.number(use.Objects), b.number(use.Fields),
		}
		if total > 0 {
			row = append(row, b.number(total), b.text(columns.List(byUser), b.wrap))
		}
		rows = append(rows, row)
	}
	b.stream("Managers", []field{
		{"Manager", 32}, {"Class", 17}, {"Named by", 15}, {"Product", 36}, {"Objects", 11}, {"Fields", 10}, {"Logged writes", 16},
		{"Writes by person", 36},
	}, slices.Values(rows))
}

func (b *workbook) waiversSheet(r *report.Report) {
	var rows []cells
	for _, use := range r.Waivers {
		style := b.caution
		if use.Status == report.WaiverActive && use.Warning == "" {
			style = b.top
		}
		rows = append(rows, cells{
			b.text(string(use.Status), style), b.text(use.String(), b.wrap), b.text(use.Reason, b.wrap),
			b.text(use.Approver, b.wrap), b.text(use.Ticket, b.wrap), b.timeCell(use.Expires), b.number(use.Findings),
			b.text(use.Warning, b.wrap),
		})
	}
	b.stream("Waivers", []field{
		{"Status", 10}, {"Matches", 38}, {"Reason", 38}, {"Approver", 18}, {"Ticket", 16}, {"Expires (UTC)", 19}, {"Findings", 11}, {"Warnings", 26},
	}, slices.Values(rows))
}

func (b *workbook) coverageSheet(r *report.Report) {
	var rows []cells
	for _, c := range r.Coverage {
		add := func(status string, style int, gap report.Gap) {
			rows = append(rows, cells{
				b.text(c.Context, b.wrap), b.text(status, style), b.text(cmp.Or(gap.Resource, "the whole cluster"), b.wrap),
				b.text(gap.Reason, b.wrap),
				b.text(c.Server, b.wrap), b.text(c.Reader, b.wrap), b.timeCell(c.ReadAt),
			})
		}
		if c.Complete {
			add("read", b.top, report.Gap{Reason: words.Count(c.Objects, "object")})
		}
		for _, gap := range c.Gaps {
			add(notRead, b.alarm, gap)
		}
		for _, note := range c.Notes {
			add("note", b.top, note)
		}
	}
	b.stream("Coverage", []field{
		{"Context", 20}, {"Status", 12}, {"Resource", 26}, {"Detail", 52}, {"Server", 24}, {"Read as", 22}, {"Read at (UTC)", 19},
	}, slices.Values(rows))
}

func (b *workbook) examinedSheet(r *report.Report) {
	fields := []field{{"Context", 14}, {"Namespace", 15}, {"Kind", 20}, {"Name", 26}, {"API version", 30}, {"Applier", 34}, {"Managers", 34}}
	if r.HasTeams {
		fields = append(fields, field{"Team", 16})
	}
	b.stream("Objects examined", fields, func(yield func(cells) bool) {
		for e := range r.Examined {
			row := cells{
				b.text(e.Context, b.wrap), b.text(e.Object.Namespace, b.wrap), b.text(e.Object.Kind, b.wrap), b.text(e.Object.Name, b.wrap),
				b.text(e.Object.APIVersion, b.wrap), b.text(e.Applier.String(), b.wrap), b.text(columns.List(e.Managers), b.wrap),
				b.text(e.Team, b.wrap),
			}
			if !yield(row[:len(fields)]) {
				return
			}
		}
	})
}
