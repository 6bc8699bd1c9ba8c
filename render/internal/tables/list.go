package tables

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

// picked returns the columns with those names, in that order. NAME=TITLE gives one another title.
func picked[T any](columns []column[T], names ...string) (chosen []column[T]) {
	for _, name := range names {
		name, title, _ := strings.Cut(name, "=")
		c := columns[slices.IndexFunc(columns, func(c column[T]) bool { return c.name == name })]
		c.title = cmp.Or(title, c.title)
		chosen = append(chosen, c)
	}
	return chosen
}

// compared gives three items for each value: its field in words, what is declared, and what is live.
func compared(values []report.Value) (all cell) {
	for _, v := range values {
		all.Items = append(all.Items, words.WholeField(v.Field), cmp.Or(v.Declared, "nothing"), cmp.Or(v.Live, "nothing"))
	}
	return all
}

func people(users []string) (all cell) {
	for _, user := range users {
		all.Items = append(all.Items, words.Person(user))
	}
	return all
}

// badges are those of a list of findings, by rank.
var badges = []string{"urgent", "outage", "error", "stopped", "warning", "info", "waived", "resolved"}

func badgeOf(f *finding) cell {
	badge := summary.BadgeOf(f)
	if badge == "outage" && f.Harm != "" {
		return text(badge)
	}
	return cell{Text: badge, Number: max(0, slices.Index(badges, badge))}
}

func groupOf(f *finding) cell {
	if f.Waiver != nil || f.Change == report.Resolved || f.Category == "" {
		return cell{}
	}
	return text(summary.HeadingOf(f.Category))
}

var (
	findingFilters = []string{"context=Cluster", "outcome", "people", "group", "severity", "rule", "team", "change=Since the baseline"}
	listedFindings = picked(append([]column[finding]{
		{"anchor", "", 0, func(f *finding) cell { return text(summary.AnchorOf(f)) }},
		{"mark", "", 0, badgeOf},
		{"object", "", 0, func(f *finding) cell { return text(f.Object.String()) }},
		{"what", "", 0, func(f *finding) cell { return text(summary.What(f)) }},
		{"compared", "", 0, func(f *finding) cell { return compared(f.Values) }},
		{"next", "", 0, func(f *finding) cell {
			if outcome := outcomeOf(f); f.Waiver != nil || f.Change == report.Resolved {
				return text(outcome)
			}
			return text(summary.Next(f))
		}},
		{"outcome", outcomeFilter, 0, func(f *finding) cell { return text(outcomeOf(f)) }},
		{"people", "Person", 0, func(f *finding) cell { return people(f.Users) }},
		{"group", document.GroupFilter, 0, groupOf},
		{"steps", "What to do", 0, func(f *finding) cell { return text(f.Steps.Sentences()) }},
		{"sources", "Declared at", 0, func(f *finding) (all cell) {
			for _, link := range summary.SourcesOf(f) {
				all.Items = append(all.Items, link.Text, link.URL)
			}
			return all
		}},
		{"other_way", "Undo", 0, func(f *finding) cell {
			if f.Undo == f.Command {
				return cell{}
			}
			return text(f.Undo)
		}},
		{"command", "Command", 0, func(f *finding) cell { return text(f.Command) }},
	}, findingColumns...), slices.Concat([]string{"id", "anchor", "mark", "object", "what", "compared", "users", "time", "next"}, findingFilters,
		[]string{
			"message=What happened", "steps", "command", "other_way", "sources", "fields", "applier", "managers", "rule",
			"first_seen=First seen", "evidence", "assumptions=Assumed", "waiver",
		})...)
)

func badgeOfChange(c *change) cell {
	switch {
	case c.Status != report.StatusOpen:
		return cell{Text: string(c.Status), Number: 2}
	case c.Outage:
		return text("outage")
	}
	return cell{Text: string(c.Status), Number: 1}
}

func approvalOf(c *change) cell {
	if c.Waiver == nil && c.ExpiredWaiver != nil {
		return text("waiver expired")
	}
	return text(cmp.Or(summary.Approval(c), "not approved"))
}

var (
	changeFilters = []string{"context=Cluster", "state", "people", "approved", "group", "action", "team"}
	listedChanges = picked(append([]column[change]{
		{"mark", "", 0, badgeOfChange},
		{"object", "", 0, func(c *change) cell { return text(c.Object.String()) }},
		{"what", "", 0, func(c *change) cell { return text(summary.WhatChanged(c)) }},
		{"compared", "", 0, func(c *change) cell { return compared(c.Values) }},
		{"next", "", 0, func(c *change) cell { return items(words.Capital(string(c.Status)), approvalOf(c).Text) }},
		{"state", statusFilter, 0, func(c *change) cell { return text(words.Capital(string(c.Status))) }},
		{"people", "Person", 0, func(c *change) cell { return people(c.Users) }},
		{"approved", "Approval", 0, approvalOf},
		{"group", document.GroupFilter, 0, func(c *change) cell {
			if badgeOfChange(c).Number == 0 {
				return text(document.Outages)
			}
			return cell{}
		}},
		{"result", "Result", 0, func(c *change) cell { return text(summary.Result(c)) }},
	}, changeColumns...), slices.Concat([]string{"id", "id", "mark", "object", "what", "compared", "users", "time", "next"}, changeFilters,
		[]string{"result", "fields", "possible_fields", "after=Made after", "applier", "managers", "finding", "seen_by", "closed_by"})...)
)
