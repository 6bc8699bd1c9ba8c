package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/unread"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// Of returns the summary of an audit or a preview.
func Of(r *report.Report, showInfo bool) *document.Summary {
	b := &builder{document.Summary{
		Title: r.Title, Alarming: max(r.Counts.Errors, r.Found.Errors) > 0 || !r.Complete(), Coverage: unread.CoverageLine(r.Coverage), Gaps: unread.GapLines(r.Coverage),
		Notices: present(r.Notice, scopeLine(r.Scope)), Columns: []string{"SEVERITY", "WHAT", "NEXT"}, Stamp: "fluxaudit " + r.Version,
		NamesShown: 3, Facts: severityLines(r), Explain: r.Explain,
	}}
	if !r.TakenAt.IsZero() {
		b.Coverage += ", as of " + words.Time(r.TakenAt)
		b.Stamp += ", as of " + words.Time(r.TakenAt)
	}
	if r.Checksum != "" {
		b.Stamp += ", snapshot SHA-256 " + r.Checksum
	}
	b.addRemarks(document.Remarks{Heading: "Waivers to review", Noun: "waiver", Lines: WaiverLines(r), Urgent: true})
	if r.Preview {
		b.preview(r)
	} else {
		b.audit(r, showInfo)
	}
	b.addRemarks(document.Remarks{Heading: "Notes on coverage", Noun: "note", Lines: unread.NoteLines(r.Coverage)})
	return &b.Summary
}

var (
	auditOrder    = []report.Category{report.Outage, report.Stopped, report.Changed, report.Hazard}
	auditHeadings = []string{"Outages", "Appliers that have stopped", "People's changes", "Hazards", "Waived"}
)

// news counts the findings that a reader is shown.
type news struct {
	deleted, scaled, changes, hazards int
	stopped                           map[objectKey]bool
	by                                people
}

func (n *news) add(f *report.Finding) {
	switch {
	case f.Category == report.Outage && len(f.Fields) == 0:
		n.deleted++
	case f.Category == report.Outage:
		n.scaled++
	case f.Category == report.Stopped:
		n.stopped[objectKey{f.Context, f.Object}] = true
	case f.Category == report.Changed:
		n.changes++
	default:
		n.hazards++
		return
	}

	for _, user := range f.Users {
		n.by[user]++
	}
}

// sortAudit puts the findings in their sections, and counts those that are news.
func (b *builder) sortAudit(r *report.Report, showInfo bool) *news {
	g, n := &grouper{clusters: len(r.Coverage), at: map[groupKey]*group{}}, &news{stopped: map[objectKey]bool{}, by: people{}}
	waived, suspended, done := len(auditOrder), suspensions{}, actions{results: map[string][]placed{}}
	for f := range r.Findings {
		suspended.see(&f)
		done.see(&f)
	}
	for f := range r.Findings {
		repeats := suspended.join(&f)
		section, matters := slices.Index(auditOrder, cmp.Or(f.Category, report.Hazard)), isNews(&f) && !repeats
		switch {
		case !matters && !showInfo:
			b.HiddenInfo++
		case f.Waiver != nil:
			g.add(&f, waived)
		case !done.hold(&f, section):
			g.add(&f, section)
		}
		if matters && f.Waiver == nil {
			n.add(&f)
		}
	}
	done.addTo(g)
	for i, items := range g.sections(len(auditHeadings), func(section int) bool { return section == waived }) {
		b.addSection(document.Section{Heading: auditHeadings[i], Done: i == waived, Items: items})
	}
	if g.leftOut > 0 {
		b.Notices = append(b.Notices, words.Count(g.leftOut, "finding")+" with causes of their own are only in the CSV, XLSX and JSON reports.")
	}
	return n
}

// isNews reports whether a reader is shown the finding without asking for those of severity info.
func isNews(f *report.Finding) bool {
	return f.Severity != report.Info || f.Category == report.Outage || f.Category == report.Stopped ||
		f.Category == report.Changed && len(f.Users) > 0
}

func (b *builder) audit(r *report.Report, showInfo bool) {
	b.concludeAudit(r, b.sortAudit(r, showInfo))
	if r.Compared {
		b.Facts = append(b.Facts, ComparisonLine(r))
	}
	for _, q := range Questions {
		b.Counts = append(b.Counts, document.Count{Label: q.Label, N: q.Count(r.Counts)})
	}
	var resolved []string
	for _, f := range r.Resolved {
		resolved = append(resolved, placeOf(f.Object, f.Context, len(r.Coverage)).String()+". "+f.Message)
	}
	b.addRemarks(document.Remarks{Heading: "Resolved", Noun: "resolved finding", Lines: resolved})
	b.addRemarks(document.Remarks{Heading: "Objects", Noun: "line", Lines: present(PopulationLine(r.Coverage))})
}

func counted(n int, noun, rest string) string {
	if n <= 0 {
		return ""
	}
	return strings.TrimSpace(words.Count(n, noun) + " " + rest)
}

func (b *builder) concludeAudit(r *report.Report, n *news) {
	other := "change"
	if n.scaled+n.deleted > 0 {
		other = "other change"
	}
	found := present(counted(n.scaled, "workload", "scaled to zero"), counted(n.deleted, "object", "deleted"),
		counted(len(n.stopped), "Flux applier", "stopped"), counted(n.changes, other, "made by hand"), counted(n.hazards, "hazard", ""))
	b.sayIf(!r.Complete(), "The audit is not complete: "+unread.CoverageLine(r.Coverage)+".")
	waived, filtered, narrowed := max(r.Counts.Waived, r.Found.Waived), FilterLine(r), namespacesLine(r.Coverage)
	switch {
	case len(found) > 0:
		b.say(words.List(found) + ".")
		b.sayIf(len(n.by) > 0, "By "+n.by.String()+".")
	case filtered != "":
		b.say(filtered, "There is nothing else to act on.")
	case !r.Complete() || narrowed != "":
		b.say("What was read has nothing to act on.")
	case waived > 0:
		b.say("Nothing is open.")
	default:
		b.say("There are no errors or warnings, and the audit is complete.")
	}
	b.sayIf(r.Counts.Undone > 0, "Flux will undo "+words.Count(r.Counts.Undone, "change")+" by itself.")
	b.sayIf(len(found) > 0, filtered)
	b.say(counted(waived, "finding", "waived."), narrowed)
}
