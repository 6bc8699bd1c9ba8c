package tables

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

// OfRegister returns the document of a register.
func OfRegister(r *report.Register) *document.Document {
	newestFirst := slices.Clone(r.Changes)
	slices.Reverse(newestFirst)
	return &document.Document{
		Time: r.Until, Data: dataOfRegister(r),
		Summary:  func(bool) *document.Summary { return summary.OfRegister(r) },
		Overview: func(s *document.Summary) []document.Block { return overviewOfRegister(r, s) },
		Flat:     tableOf("", joined(slices.Values(remarksOnRegister(r)), valuesOf(r.Changes)), changeColumns),
		Tables:   []document.Table{tableOf("Changes", valuesOf(r.Changes), changeColumns, printedChanges...), evidenceOf(r), writesOf(r)},
		List:     document.List{Table: tableOf("change", valuesOf(newestFirst), listedChanges), Filters: len(changeFilters), Dated: true},
		Grid:     func() *document.Grid { return gridOfRegister(r) },
		Timeline: func() *document.Timeline { return timelineOf(r) },
	}
}

type change = report.Row

// changeColumns are a contract: add new ones at the end.
var changeColumns = slices.Concat([]column[change]{
	{"id", "ID", 18, func(c *change) cell { return text(c.ID) }},
	{"time", "Time (UTC)", 19, func(c *change) cell { return date(c.Time) }},
	{"users", "Users", 18, func(c *change) cell { return items(c.Users...) }},
	{"action", "Action", 10, func(c *change) cell { return text(c.Action) }},
	{"status", "Status", 11, func(c *change) cell { return text(c.Status).Styled(styleOfChange(c)) }},
	{"context", "Context", 16, func(c *change) cell { return text(c.Context) }},
	{"namespace", "Namespace", 15, func(c *change) cell { return text(c.Object.Namespace) }},
	{"kind", "Kind", 15, func(c *change) cell { return text(c.Object.Kind) }},
	{"name", "Name", 22, func(c *change) cell { return text(c.Object.Name) }},
	{"fields", "Fields", 50, func(c *change) cell { return items(c.Fields...) }},
	{"values", "Values", 50, func(c *change) cell { return items(summary.ValueTexts(c.Values)...) }},
	{"possible_fields", "Possible fields", 30, func(c *change) cell { return items(c.PossibleFields...) }},
	{"managers", "Managers", 20, func(c *change) cell { return items(c.Managers...) }},
	{"writes", "Logged writes", 15, func(c *change) cell { return text(strings.TrimLeft(strconv.Itoa(c.Writes), "0")) }},
	{"after", "Made after (UTC)", 19, func(c *change) cell { return date(c.After) }},
	{"closed_at", "Seen gone (UTC)", 19, func(c *change) cell { return date(c.ClosedAt) }},
	{"seen_by", "Seen by run", 30, func(c *change) cell { return text(c.SeenBy) }},
	{"closed_by", "Closed by run", 30, func(c *change) cell { return text(c.ClosedBy) }},
	{"applier", "Applier", 40, func(c *change) cell { return text(c.Applier.String()) }},
	{"finding", "Finding", 18, func(c *change) cell { return text(c.Finding) }},
	{"rule", "Rule", 21, func(c *change) cell { return text(c.Rule) }},
	{"severity", "Severity", 11, func(c *change) cell { return text(c.Severity) }},
	{"verdict", "Verdict", 10, func(c *change) cell { return text(c.Verdict) }},
	{"team", "Team", 14, func(c *change) cell { return text(c.Team) }},
	{"api_version", "API version", 24, func(c *change) cell { return text(c.Object.APIVersion) }},
}, waiverColumns(func(c *change) *report.Waiver { return cmp.Or(c.Waiver, &noWaiver) }), []column[change]{
	{"approval", "Approval", 30, func(c *change) cell { return text(summary.Approval(c)) }},
})

func styleOfChange(c *change) document.Style {
	if c.Status == report.StatusOpen && c.Waiver == nil {
		return document.Caution
	}
	return document.Plain
}

var printedChanges = []column[change]{
	{"", "State", 10, func(c *change) cell { return items(string(c.Status)).Styled(styleOfChange(c)) }},
	{"", "Who and when", 22, func(c *change) cell {
		if !c.After.IsZero() {
			return items("not known", timeLine("by ", c.Time))
		}
		return items(cmp.Or(words.List(c.Users), "not known"), timeLine("", c.Time))
	}},
	{"", "Where", 28, func(c *change) cell { return items(c.Object.String(), c.Context+", "+c.ID) }},
	{"", "What changed", 40, func(c *change) cell { return items(summary.WhatChanged(c)) }},
	{"", "Result and waiver", 40, func(c *change) cell { return items(summary.Result(c)) }},
}

func gapText(gap report.Gap) string { return strings.TrimPrefix(gap.Resource+": "+gap.Reason, ": ") }

// remarksOnRegister puts the coverage in the changes' columns, with no id. The text is in the column of the name.
func remarksOnRegister(r *report.Register) (rows []change) {
	for _, c := range r.Coverage {
		add := func(rule, remark string) {
			rows = append(rows, change{Rule: rule, Context: c.Context, Object: report.Object{Kind: rule, Name: remark}})
		}
		for _, gap := range c.Gaps {
			add("coverage-gap", notRead+": "+gapText(gap))
		}
		add("coverage-note", summary.EvidenceLine(c))
		for _, note := range c.Notes {
			add("coverage-note", gapText(note))
		}
	}
	return rows
}

func overviewOfRegister(r *report.Register, s *document.Summary) []document.Block {
	var evidence, notes [][]cell
	for _, c := range r.Coverage {
		evidence = append(evidence, []cell{wrapped(c.Context), wrapped(summary.EvidenceLine(c))})
	}
	for context, note := range summary.NotesInTurn(r) {
		notes = append(notes, []cell{wrapped(context), wrapped(note)})
	}
	const most = 50 // The table of coverage has all.
	return []document.Block{
		{Heading: "Evidence", Notes: true, Rows: evidence[:min(len(evidence), most)]},
		{Heading: "Notes on coverage", Notes: true, Rows: notes[:min(len(notes), most)]},
		{Heading: "This register", Notes: true, Rows: [][]cell{note("Made by", s.Stamp)}},
	}
}

func evidenceOf(r *report.Register) document.Table {
	var rows [][]cell
	for _, c := range r.Coverage {
		add := func(what cell, period report.Period, detail string) {
			rows = append(rows, []cell{wrapped(c.Context), what, date(period.From), date(period.To), wrapped(detail)})
		}
		for _, gap := range c.Gaps {
			add(notReadCell, report.Period{}, gapText(gap))
		}
		for _, note := range c.Notes {
			add(text("note"), report.Period{}, gapText(note))
		}
		for _, period := range c.AuditLogs {
			add(text("audit log"), period, "")
		}
		for _, night := range c.Nights {
			add(text("run"), report.Period{From: night.At}, night.Run+": "+cmp.Or(night.Gap, "read in full"))
		}
	}
	return smallTable("Coverage", []heading{{"Context", 24}, {"Evidence", 12}, {"From (UTC)", 19}, {"To (UTC)", 19}, {"Detail", 90}}, rows)
}

func writesOf(r *report.Register) document.Table {
	var rows [][]cell
	for _, c := range r.Coverage {
		rows = append(rows, []cell{wrapped(c.Context), wrapped("in rows"), number(c.Writes.InRows)})
		for _, left := range c.Writes.LeftOut {
			rows = append(rows, []cell{wrapped(c.Context), wrapped("left out: " + left.Reason), number(left.Count)})
		}
	}
	return smallTable("Logged writes", []heading{{"Context", 30}, {"What became of them", 90}, {"Writes", 12}}, rows)
}
