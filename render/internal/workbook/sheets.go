package workbook

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/report"
)

func (b *workbook) findingsSheet(name string, shown []columns.Column, findings iter.Seq[*report.Finding]) {
	fields := make([]field, len(shown))
	for i, c := range shown {
		fields[i] = field{c.Title, c.Width}
	}
	row := make(cells, len(shown))
	b.stream(name, fields, func(yield func(cells) bool) {
		for f := range findings {
			for i, c := range shown {
				if c.Date != nil {
					row[i] = b.timeCell(c.Date(f))
				} else {
					row[i] = b.text(c.Text(f), b.styleOf(c, f))
				}
			}
			if !yield(row) {
				return
			}
		}
	})
}

func (b *workbook) styleOf(c columns.Column, f *report.Finding) int {
	open := c.Name == "severity" && f.Waiver == nil && f.Change != report.Resolved
	switch {
	case open && f.Severity == report.Error:
		return b.alarm
	case open && f.Severity == report.Warning:
		return b.caution
	case c.Name == "message" || c.Name == "advice":
		return b.wrap
	}
	return b.top
}

func (b *workbook) exemptionsSheet(r *report.Report) {
	wanted := []string{"id", "severity", "rule", "context", "team", "namespace", "kind", "name", "message", "advice", "managers", "users", "time"}
	shown := slices.DeleteFunc(columns.Of(r), func(c columns.Column) bool { return !slices.Contains(wanted, c.Name) })
	b.findingsSheet("Exemptions", shown, func(yield func(*report.Finding) bool) {
		for f := range columns.Borrowed(r.Findings) {
			if f.Family() == report.Exemption && !yield(f) {
				return
			}
		}
	})
}

func (b *workbook) managersSheet(r *report.Report) {
	var rows []cells
	for _, use := range r.Managers {
		total, byUser := 0, make([]string, len(use.Writes))
		for i, writes := range use.Writes {
			total = total + writes.Count
			byUser[i] = fmt.Sprintf("%s: %d", writes.User, writes.Count)
		}
		row := cells{b.text(use.Name, 0), use.Class, use.NamedBy, b.text(use.Product, 0), use.Objects, use.Fields}
		if total > 0 {
			row = append(row, total, b.text(columns.List(byUser), 0))
		}
		rows = append(rows, row)
	}
	b.stream("Managers", []field{
		{"Manager", 32}, {"Class", 17}, {"Named by", 15}, {"Product", 42}, {"Objects", 11}, {"Fields", 10}, {"Logged writes", 16},
		{"Writes by person", 50},
	}, slices.Values(rows))
}

func (b *workbook) waiversSheet(r *report.Report) {
	var rows []cells
	for _, use := range r.Waivers {
		style := b.caution
		if use.Status == report.WaiverActive {
			style = b.top
		}
		rows = append(rows, cells{
			b.text(string(use.Status), style), b.text(use.String(), b.wrap), b.text(use.Reason, b.wrap),
			b.text(use.Approver, b.top), b.text(use.Ticket, b.top), b.timeCell(use.Expires), use.Findings,
		})
	}
	b.stream("Waivers", []field{
		{"Status", 10}, {"Matches", 50}, {"Reason", 50}, {"Approver", 18}, {"Ticket", 16}, {"Expires (UTC)", 19}, {"Findings", 11},
	}, slices.Values(rows))
}

func (b *workbook) coverageSheet(r *report.Report) {
	var rows []cells
	for _, c := range r.Coverage {
		add := func(status string, style int, gap report.Gap) {
			rows = append(rows, cells{
				b.text(c.Context, b.wrap), b.text(status, style), b.text(cmp.Or(gap.Resource, "the whole cluster"), b.wrap),
				b.text(gap.Reason, b.wrap),
				b.text(c.Server, b.top), b.text(c.Reader, b.top), b.timeCell(c.ReadAt),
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
		{"Context", 28}, {"Status", 12}, {"Resource", 36}, {"Detail", 70}, {"Server", 32}, {"Read as", 32}, {"Read at (UTC)", 19},
	}, slices.Values(rows))
}

func (b *workbook) examinedSheet(r *report.Report) {
	fields := []field{{"Context", 18}, {"Namespace", 18}, {"Kind", 22}, {"Name", 32}, {"API version", 36}, {"Applier", 50}, {"Managers", 70}}
	if r.HasTeams {
		fields = append(fields, field{"Team", 16})
	}
	b.stream("Objects examined", fields, func(yield func(cells) bool) {
		for e := range r.Examined {
			row := cells{
				b.text(e.Context, 0), b.text(e.Object.Namespace, 0), b.text(e.Object.Kind, 0), b.text(e.Object.Name, 0),
				b.text(e.Object.APIVersion, 0), b.text(e.Applier.String(), 0), b.text(columns.List(e.Managers), 0), b.text(e.Team, 0),
			}
			if !yield(row[:len(fields)]) {
				return
			}
		}
	})
}
