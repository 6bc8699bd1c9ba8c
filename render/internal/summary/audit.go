package summary

import (
	"cmp"
	"maps"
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
		Title: r.Title, Alarming: r.Counts.Errors+r.Found.Errors+r.Counts.Outages+r.Found.Outages > 0 || !r.Complete(),
		Coverage: unread.CoverageLine(r.Coverage), Gaps: unread.GapLines(r.Coverage),
		Notices: present(r.Notice, scopeLine(r.Scope)), Columns: []string{"", "WHAT", "WHAT HAPPENS"}, Stamp: "fluxaudit " + r.Version,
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

// auditSections are in the reader's order. The first holds what does most harm, whatever its category.
var auditSections = []document.Section{
	{Heading: "Most harmful", Category: string(report.Outage + "," + report.Changed)},
	{Heading: document.Outages, Category: string(report.Outage)},
	{Heading: "Appliers that have stopped", Category: string(report.Stopped)},
	{Heading: "People's changes", Category: string(report.Changed)},
	{Heading: "Hazards", Category: string(report.Hazard)},
	{Heading: "Waived", Done: true},
}

func sectionFor(category report.Category) int {
	return slices.IndexFunc(auditSections, func(s document.Section) bool { return s.Category == string(cmp.Or(category, report.Hazard)) })
}

// HeadingOf names a category.
func HeadingOf(category report.Category) string { return auditSections[sectionFor(category)].Heading }

// news counts the findings that a reader is shown.
type news struct {
	deleted, scaled, admins, paused, changes, hazards int
	// lost counts the deleted objects that held data, by kind.
	lost    map[string]int
	stopped map[objectKey]bool
	by      people
}

func (n *news) add(f *report.Finding) {
	switch {
	case f.Harm == report.DataDeleted:
		n.lost[f.Object.Kind]++
	case f.Harm == report.AdminRights:
		n.admins++
	case f.Harm == report.RolloutPaused:
		n.paused++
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
	n.by.add(f.Users)
}

// found counts each kind of news in words, the most harmful first.
func (n *news) found() (found []string) {
	deleted, change := "object", "change"
	for _, kind := range slices.Sorted(maps.Keys(n.lost)) {
		found, deleted = append(found, counted(n.lost[kind], kind, "deleted")), "other object"
	}
	found = present(append(found, counted(n.admins, "binding", "to cluster-admin"), counted(n.paused, "rollout", "paused"),
		counted(n.scaled, "workload", "scaled to zero"), counted(n.deleted, deleted, "deleted"))...)
	if len(found) > 0 {
		change = "other change"
	}
	return present(append(found, counted(len(n.stopped), "Flux applier", "stopped"), counted(n.changes, change, "made by hand"),
		counted(n.hazards, "hazard", ""))...)
}

// sortAudit puts the findings in their sections, and counts those that are news.
func (b *builder) sortAudit(r *report.Report, showInfo bool) *news {
	g, n := newGrouper(r), &news{lost: map[string]int{}, stopped: map[objectKey]bool{}, by: people{}}
	waived, suspended, done := len(auditSections)-1, suspensions{}, actions{results: map[string][]placed{}}
	for f := range r.Findings {
		suspended.see(&f)
		done.see(&f)
	}
	for f := range r.Findings {
		repeats := suspended.join(&f)
		section, matters := sectionFor(f.Category), isNews(&f) && !repeats
		if f.Harm != "" {
			section = 0
		}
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
	for i, items := range g.sections(len(auditSections), func(section int) bool { return section == waived }) {
		section := auditSections[i]
		section.Items = items
		b.addSection(section)
	}
	if g.leftOut > 0 {
		b.Notices = append(b.Notices, words.Count(g.leftOut, "finding")+" with causes of their own are only in the CSV, XLSX and JSON reports.")
	}
	return n
}

// isNews reports whether a reader is shown the finding without asking for those of severity info.
func isNews(f *report.Finding) bool {
	return f.Severity != report.Info || IsUrgent(f) || f.Category == report.Stopped ||
		f.Category == report.Changed && len(f.Users) > 0
}

func (b *builder) audit(r *report.Report, showInfo bool) {
	b.Notices = present(append([]string{unread.DesiredLine(r.Coverage)}, b.Notices...)...)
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
	found := n.found()
	b.Alarming = b.Alarming || n.admins+n.paused > 0
	b.sayIf(!r.Complete(), "The audit is not complete.")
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
