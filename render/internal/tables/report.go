package tables

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

// OfReport returns the document of an audit or a preview.
func OfReport(r *report.Report) *document.Document {
	columns := slices.DeleteFunc(slices.Clone(findingColumns), func(c column[finding]) bool { return c.name == "team" && !r.HasTeams })
	all := joined(r.Findings, valuesOf(r.Resolved))
	summaries := map[bool]func() *document.Summary{}
	for _, showInfo := range []bool{false, true} {
		summaries[showInfo] = sync.OnceValue(func() *document.Summary { return summary.Of(r, showInfo) })
	}
	findings, exemptions := tableOf("Findings", all, columns, printedFindings...), exemptionsOf(r, columns)
	lengths := sync.OnceValue(func() lengths { return lengthsOf(r) })
	findings.Len, exemptions.Len = func() int { return lengths().findings }, func() int { return lengths().exemptions }
	d := &document.Document{
		Time: r.TakenAt, Data: dataOfReport(r),
		Summary:  func(showInfo bool) *document.Summary { return summaries[showInfo]() },
		Overview: func(*document.Summary) []document.Block { return overviewOf(r) },
		Flat:     tableOf("", joined(slices.Values(remarksOn(r)), all), columns),
		Tables: []document.Table{
			findings, tableOf("Managers", slices.Values(r.Managers), managerColumns),
			exemptions, tableOf("Waivers", slices.Values(r.Waivers), waiverUseColumns), coverageOf(r), examinedOf(r),
		},
		List:     document.List{Table: tableOf("finding", all, listedFindings), Filters: len(findingFilters)},
		Grid:     func() *document.Grid { return gridOf(r) },
		Timeline: func() *document.Timeline { return nil },
	}
	for _, run := range trendOf(r) {
		d.Trend = append(d.Trend, document.Run{Time: run.TakenAt, Errors: run.Counts.Errors, Warnings: run.Counts.Warnings, Partial: isPartial(run)})
	}
	return d
}

// lengths are those of the two long tables, which one pass over the findings gives.
type lengths struct{ findings, exemptions int }

func lengthsOf(r *report.Report) lengths {
	n := lengths{findings: len(r.Resolved)}
	for f := range r.Findings {
		n.findings++
		if f.Family() == report.Exemption {
			n.exemptions++
		}
	}
	return n
}

func trendOf(r *report.Report) []report.TrendPoint {
	if r.History == nil {
		return nil
	}
	return r.History.Trend
}

func isPartial(run report.TrendPoint) bool { return run.Partial || run.ContextsRead < run.Contexts }

// remarksOn puts what was filtered out or not read in the findings' columns, with no id.
func remarksOn(r *report.Report) (rows []finding) {
	if line := summary.FilterLine(r); line != "" {
		rows = append(rows, finding{Rule: "coverage-note", Severity: report.Info, Object: report.Object{Kind: "filters"}, Message: line})
	}
	for _, c := range r.Coverage {
		for _, gap := range c.Gaps {
			rows = append(rows, finding{
				Rule: "coverage-gap", Severity: report.Error, Context: c.Context, Object: report.Object{Kind: gap.Resource},
				Message: notRead + ": " + gap.Reason, Advice: "Nothing is known of this part. Fix the cause, and run the audit again.",
			})
		}
		for _, note := range c.Notes {
			rows = append(rows, finding{
				Rule: "coverage-note", Severity: report.Info, Context: c.Context, Object: report.Object{Kind: note.Resource}, Message: note.Reason,
			})
		}
	}
	return rows
}

func exemptionsOf(r *report.Report, columns []column[finding]) document.Table {
	wanted := []string{"id", "severity", "rule", "context", "team", "namespace", "kind", "name", "message", "advice", "managers", "users", "time"}
	return tableOf("Exemptions", func(yield func(finding) bool) {
		for f := range r.Findings {
			if f.Family() == report.Exemption && !yield(f) {
				return
			}
		}
	}, slices.DeleteFunc(slices.Clone(columns), func(c column[finding]) bool { return !slices.Contains(wanted, c.name) }), printedFindings...)
}

var managerColumns = []column[report.ManagerUse]{
	{"", "Manager", 32, func(m *report.ManagerUse) cell { return wrapped(m.Name) }},
	{"", "Class", 17, func(m *report.ManagerUse) cell { return text(m.Class) }},
	{"", "Named by", 15, func(m *report.ManagerUse) cell { return text(m.NamedBy) }},
	{"", "Product", 36, func(m *report.ManagerUse) cell { return wrapped(m.Product) }},
	{"", "Objects", 11, func(m *report.ManagerUse) cell { return number(m.Objects) }},
	{"", "Fields", 10, func(m *report.ManagerUse) cell { return number(m.Fields) }},
	{"", "Logged writes", 16, func(m *report.ManagerUse) (total cell) {
		for _, writes := range m.Writes {
			total = number(total.Number + writes.Count)
		}
		return total
	}},
	{"", "Writes by person", 36, func(m *report.ManagerUse) (all cell) {
		for _, writes := range m.Writes {
			all.Items = append(all.Items, fmt.Sprintf("%s: %d", writes.User, writes.Count))
		}
		return all.Styled(document.Wrapped)
	}},
}

var waiverUseColumns = []column[report.WaiverUse]{
	{"", "Status", 10, func(w *report.WaiverUse) cell {
		if w.Status == report.WaiverActive && w.Warning == "" {
			return text(w.Status)
		}
		return text(w.Status).Styled(document.Caution)
	}},
	{"", "Matches", 38, func(w *report.WaiverUse) cell { return wrapped(w.String()) }},
	{"", "Reason", 38, func(w *report.WaiverUse) cell { return wrapped(w.Reason) }},
	{"", "Approver", 18, func(w *report.WaiverUse) cell { return wrapped(w.Approver) }},
	{"", "Ticket", 16, func(w *report.WaiverUse) cell { return wrapped(w.Ticket) }},
	{"", "Expires (UTC)", 19, func(w *report.WaiverUse) cell { return date(w.Expires) }},
	{"", "Findings", 11, func(w *report.WaiverUse) cell { return number(w.Findings) }},
	{"", "Warnings", 26, func(w *report.WaiverUse) cell { return wrapped(w.Warning) }},
}

const notRead = document.NotRead

var notReadCell = cell{Text: notRead, Style: document.Alarm}

// heading is a column's title and width.
type heading struct {
	title string
	width float64
}

// smallTable is one whose rows are few enough to make at once.
func smallTable(name string, headings []heading, rows [][]cell) document.Table {
	columns := make([]column[[]cell], len(headings))
	for i, h := range headings {
		columns[i] = column[[]cell]{"", h.title, h.width, func(row *[]cell) cell { return (*row)[i] }}
	}
	return tableOf(name, slices.Values(rows), columns)
}

func coverageOf(r *report.Report) document.Table {
	var rows [][]cell
	for _, c := range r.Coverage {
		add := func(status cell, gaps ...report.Gap) {
			for _, gap := range gaps {
				rows = append(rows, []cell{
					wrapped(c.Context), status, wrapped(cmp.Or(gap.Resource, "the whole cluster")), wrapped(gap.Reason), wrapped(c.Server),
					wrapped(c.Reader), date(c.ReadAt),
				})
			}
		}
		if c.Complete {
			add(text("read"), report.Gap{Reason: words.Count(c.Objects, "object")})
		}
		add(notReadCell, c.Gaps...)
		add(text("note"), c.Notes...)
	}
	return smallTable("Coverage",
		[]heading{{"Context", 20}, {"Status", 12}, {"Resource", 26}, {"Detail", 52}, {"Server", 24}, {"Read as", 22}, {"Read at (UTC)", 19}}, rows)
}

func examinedOf(r *report.Report) document.Table {
	columns := []column[report.Examined]{
		{"", "Context", 14, func(e *report.Examined) cell { return wrapped(e.Context) }},
		{"", "Namespace", 15, func(e *report.Examined) cell { return wrapped(e.Object.Namespace) }},
		{"", "Kind", 20, func(e *report.Examined) cell { return wrapped(e.Object.Kind) }},
		{"", "Name", 26, func(e *report.Examined) cell { return wrapped(e.Object.Name) }},
		{"", "API version", 30, func(e *report.Examined) cell { return wrapped(e.Object.APIVersion) }},
		{"", "Applier", 34, func(e *report.Examined) cell { return wrapped(e.Applier.String()) }},
		{"", "Managers", 34, func(e *report.Examined) cell { return items(e.Managers...).Styled(document.Wrapped) }},
		{"", "Team", 16, func(e *report.Examined) cell { return wrapped(e.Team) }},
	}
	if !r.HasTeams {
		columns = columns[:len(columns)-1]
	}
	return tableOf("Objects examined", r.Examined, columns)
}
