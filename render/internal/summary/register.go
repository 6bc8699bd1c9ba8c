package summary

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/unread"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

var registerHeadings = []string{
	"Outages that are still open", "Changes that are still open", "Open changes with a waiver", "Changes with no known result",
	"Changes that have ended",
}

func sectionOf(row *report.Row) int {
	switch {
	case row.Status == report.StatusOpen && row.Outage:
		return 0
	case row.Status == report.StatusOpen && row.Waiver == nil:
		return 1
	case row.Status == report.StatusOpen:
		return 2
	case row.Status == report.StatusUnknown:
		return 3
	}
	return 4
}

// OfRegister returns the summary of a register. Each row is an item.
func OfRegister(r *report.Register) *document.Summary {
	period := words.Time(r.Since) + " to " + words.Time(r.Until)
	b := &builder{document.Summary{
		Title: "Register of changes made outside the source", Alarming: !r.Complete(), Notices: present(r.Notice, scopeLine(r.Scope)),
		Columns: []string{"STATUS", "TIME (UTC)", "WHAT"}, NamesShown: 1, Stamp: "fluxaudit " + r.Version + ", " + period,
	}}
	var evidence, notes []string
	for context, note := range NotesInTurn(r) {
		notes = append(notes, context+": "+note)
	}
	var gaps []report.Coverage
	whole := 0
	for _, c := range r.Coverage {
		if c.Complete {
			whole++
		}
		gaps = append(gaps, report.Coverage{Context: c.Context, Gaps: c.Gaps})
		evidence = append(evidence, c.Context+": "+EvidenceLine(c))
	}
	b.Gaps = unread.GapLines(gaps)
	b.Coverage = fmt.Sprintf("%d of %s with no gap, %s", whole, words.Count(len(r.Coverage), "cluster"), period)
	if !r.Complete() {
		b.Coverage = fmt.Sprintf("Gaps in %d of %s, %s", len(r.Coverage)-whole, words.Count(len(r.Coverage), "cluster"), period)
	}
	items := make([][]*document.Item, len(registerHeadings))
	for _, row := range slices.Backward(r.Changes) {
		items[sectionOf(row)] = append(items[sectionOf(row)], itemOfRow(row, len(r.Coverage)))
	}
	for i, heading := range registerHeadings {
		b.addSection(document.Section{Heading: heading, Done: i > 1, Items: items[i]})
	}
	b.concludeRegister(r, len(items[0]))
	b.addRemarks(document.Remarks{Heading: "Evidence", Noun: "cluster", Lines: evidence, Urgent: true})
	b.addRemarks(document.Remarks{Heading: "Notes on coverage", Noun: "note", Lines: notes, Urgent: true})
	return &b.Summary
}

// NotesInTurn yields each cluster's first note, then each one's second, and so on. Where room is short, no cluster's can then push out another's.
func NotesInTurn(r *report.Register) iter.Seq2[string, string] {
	return func(yield func(context, note string) bool) {
		for turn, more := 0, true; more; turn++ {
			more = false
			for _, c := range r.Coverage {
				more = more || turn+1 < len(c.Notes)
				if turn < len(c.Notes) && !yield(c.Context, c.Notes[turn].Resource+": "+c.Notes[turn].Reason) {
					return
				}
			}
		}
	}
}

// rowCounts add up a register.
type rowCounts struct {
	by                                   people
	statuses                             map[report.Status]int
	waived, afterwards, expired, unnamed int
}

func countRows(rows []*report.Row) rowCounts {
	n := rowCounts{by: people{}, statuses: map[report.Status]int{}}
	for _, row := range rows {
		n.statuses[row.Status]++
		switch {
		case row.Waiver != nil && row.ApprovedAfterwards:
			n.waived, n.afterwards = n.waived+1, n.afterwards+1
		case row.Waiver != nil:
			n.waived++
		case row.ExpiredWaiver != nil:
			n.expired++
		}
		if len(row.Users) == 0 {
			n.unnamed++
		}
		n.by.add(row.Users)
	}
	return n
}

func (b *builder) concludeRegister(r *report.Register, openOutages int) {
	n, changes := countRows(r.Changes), func(count int) string { return words.Count(count, "change") }
	b.sayIf(!r.Complete(), "The evidence is not complete.")
	switch {
	case len(r.Changes) > 0:
		b.say(fmt.Sprintf("%s made outside the source: %d still open, and %d with a waiver.", changes(len(r.Changes)), n.statuses[report.StatusOpen],
			n.waived))
		b.sayIf(r.Scope != "", "Only those that match the filters are counted.")
	case r.Scope != "":
		b.say("No change matches the filters (" + r.Scope + "). There may be others.")
	default:
		b.say("No change outside the source was seen.")
	}
	b.say(counted(n.afterwards, "change", "approved only afterwards."), counted(n.expired, "change", "outlasted a waiver."))
	b.sayIf(slices.ContainsFunc(r.Coverage, func(c report.RegisterCoverage) bool { return len(c.Notes) > 0 }),
		"Runs and logs do not cover all of the period: see the notes.")
	b.sayIf(n.statuses[report.StatusUnknown] > 0, "The result of "+changes(n.statuses[report.StatusUnknown])+" is not known.")
	b.sayIf(openOutages > 0, fmt.Sprintf("%d of the open ones stopped a workload or deleted an object.", openOutages))
	b.sayIf(len(n.by) > 0, "By "+n.by.String()+".")
	b.sayIf(n.unnamed > 0, "No person is known for "+changes(n.unnamed)+".")
	b.Alarming = b.Alarming || openOutages > 0
	for _, status := range report.Statuses() {
		b.Counts = append(b.Counts, document.Count{Label: words.Capital(string(status)), N: n.statuses[status]})
	}
}

// EvidenceLine says which nights were read, which hours the logs span, and what became of the logged writes.
func EvidenceLine(c report.RegisterCoverage) string {
	whole := 0
	for _, night := range c.Nights {
		if night.Complete {
			whole++
		}
	}
	line := fmt.Sprintf("%d of %s read it in full.", whole, words.Count(len(c.Nights), "run"))
	if len(c.Nights) == 0 {
		line = "No archived run read it."
	}
	if len(c.AuditLogs) == 0 {
		return line + " There is no audit log."
	}
	var spans, leftOut []string
	for _, span := range c.AuditLogs {
		spans = append(spans, words.Time(span.From)+" to "+words.Time(span.To))
	}
	for _, left := range c.Writes.LeftOut {
		leftOut = append(leftOut, fmt.Sprintf("%d %s", left.Count, left.Reason))
	}
	line += fmt.Sprintf(" The logs span %s. Of %s, %d are in rows.",
		words.Some(spans, 2), words.Count(c.Writes.Logged, "logged write"), c.Writes.InRows)
	if leftOut != nil {
		line += " Left out: " + strings.Join(leftOut, "; ") + "."
	}
	return line
}

func itemOfRow(row *report.Row, clusters int) *document.Item {
	place, when := placeOf(row.Object, row.Context, clusters), row.Time.UTC().Format("2006-01-02 15:04")
	at := row.Time.UTC().Format("on 2006-01-02 at 15:04")
	if !row.After.IsZero() {
		when, at = "by "+when, "by "+when
	}
	item := &document.Item{Badge: string(row.Status), Objects: []document.Object{place}, Count: 1}
	if row.Status == report.StatusOpen && row.Outage {
		item.Badge, item.Tags = "outage", []string{item.Badge}
	}
	item.Before, item.After = deedOfRow(row).around("")
	sentence := item.Sentence(1)
	item.Before, item.After = deedOfRow(row).around(" " + at)
	part := &document.Part{Places: []document.Place{{Name: place.String(), ID: row.ID, Anchor: row.ID}}, Count: 1, Message: Result(row)}
	if row.Status == report.StatusOpen && row.Waiver == nil {
		item.FirstSteps = []string{"It has no waiver."}
		part.Advice = item.FirstSteps[0] + " Make it in the source, take it back, or have it approved."
	}
	switch {
	case row.Waiver != nil && row.ApprovedAfterwards:
		item.Tags = append(item.Tags, Approval(row))
	case row.Waiver != nil:
		item.Tags = append(item.Tags, "waived")
	case row.ExpiredWaiver != nil:
		item.Tags = append(item.Tags, "waiver expired")
	}
	item.Parts = []*document.Part{part}
	item.Cells = []string{strings.Join(append([]string{item.Badge}, item.Tags...), ", "), when, sentence}
	return item
}
