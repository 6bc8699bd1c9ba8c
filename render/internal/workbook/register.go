package workbook

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

var printedRows = []printed[report.Row]{
	{field{stateColumn, 10}, func(r *report.Row) []string { return []string{string(r.Status)} }},
	{field{"Who and when", 22}, func(r *report.Row) []string {
		if !r.After.IsZero() {
			return []string{"not known", timeLine("by ", r.Time)}
		}
		return []string{cmp.Or(words.List(r.Users), "not known"), timeLine("", r.Time)}
	}},
	{field{"Where", 28}, func(r *report.Row) []string { return []string{r.Object.String(), r.Context + ", " + r.ID} }},
	{field{"What changed", 40}, func(r *report.Row) []string { return []string{columns.Deed(r)} }},
	{field{"Result and waiver", 40}, func(r *report.Row) []string { return []string{columns.Outcome(r)} }},
}

// WriteRegister writes the workbook of a register.
func WriteRegister(out io.Writer, r *report.Register) error {
	brief := summary.OfRegister(r)
	b := newWorkbook(brief.Title, r.Until, MostRows)
	s := b.openSummary(brief)
	s.begin("Counts")
	for _, count := range brief.Counts {
		s.put(s.top, count.Label, count.N)
	}
	for _, list := range brief.Lists {
		s.begin(list.Heading)
		for _, line := range list.Lines[:min(len(list.Lines), mostEvidence)] {
			context, text, _ := strings.Cut(line, ": ")
			s.note(context, text, s.wrap)
		}
	}
	s.begin("This register")
	s.note("Made by", brief.Stamp, s.top)
	tableSheet(b, "Changes", columns.OfRegister(), printedRows, slices.Values(r.Changes), func(column string, row *report.Row) int {
		if (column == "status" || column == stateColumn) && row.Status == report.StatusOpen && row.Waiver == nil {
			return b.caution
		}
		return b.top
	})
	b.evidenceSheets(r)
	return b.finish(out)
}

// mostEvidence is how many lines of a list the summary has. The Coverage sheet has all.
const mostEvidence = 50

func (b *workbook) evidenceSheets(r *report.Register) {
	var coverage, writes []cells
	for _, c := range r.Coverage {
		add := func(what string, style int, from, to time.Time, detail string) {
			coverage = append(coverage, cells{
				b.text(c.Context, b.wrap), b.text(what, style), b.timeCell(from), b.timeCell(to), b.text(detail, b.wrap),
			})
		}
		for _, gap := range c.Gaps {
			add(notRead, b.alarm, time.Time{}, time.Time{}, strings.TrimPrefix(gap.Resource+": "+gap.Reason, ": "))
		}
		for _, note := range c.Notes {
			add("note", b.top, time.Time{}, time.Time{}, note.Resource+": "+note.Reason)
		}
		for _, span := range c.AuditLogs {
			add("audit log", b.top, span.From, span.To, "")
		}
		for _, night := range c.Nights {
			add("run", b.top, night.At, time.Time{}, night.Run+": "+cmp.Or(night.Gap, "read in full"))
		}
		writes = append(writes, cells{b.text(c.Context, b.wrap), b.text("in rows", b.wrap), b.number(c.Writes.InRows)})
		for _, left := range c.Writes.LeftOut {
			writes = append(writes, cells{b.text(c.Context, b.wrap), b.text("left out: "+left.Reason, b.wrap), b.number(left.Count)})
		}
	}
	b.stream("Coverage", []field{{"Context", 24}, {"Evidence", 12}, {"From (UTC)", 19}, {"To (UTC)", 19}, {"Detail", 90}}, slices.Values(coverage))
	b.stream("Logged writes", []field{{"Context", 30}, {"What became of them", 90}, {"Writes", 12}}, slices.Values(writes))
}
