package summary

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// WaiverText describes a waiver, which may be nil.
func WaiverText(w *report.Waiver) string {
	if w == nil {
		return ""
	}
	parts := []string{w.Reason, w.Approver, w.Ticket}
	if !w.Expires.IsZero() {
		parts = append(parts, "until "+w.Expires.Format(time.DateOnly))
	}
	return document.Cell{Items: present(parts...)}.String()
}

// ValueTexts gives each value with its field.
func ValueTexts(values []report.Value) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.Field+": declared "+cmp.Or(v.Declared, "nothing")+", live "+cmp.Or(v.Live, "nothing"))
	}
	return texts
}

// IsUrgent reports whether a finding is an outage, or as harmful as one.
func IsUrgent(f *report.Finding) bool { return f.Harm != "" || f.Category == report.Outage }

// BadgeOf is the one word that says how much a finding matters.
func BadgeOf(f *report.Finding) string {
	switch {
	case f.Change == report.Resolved:
		return "resolved"
	case f.Waiver != nil:
		return "waived"
	case f.Category == report.Outage:
		return "outage"
	case f.Harm != "":
		return "urgent"
	case f.Category == report.Stopped && f.Severity == report.Info:
		return "stopped"
	}
	return string(f.Severity)
}

// AnchorOf tells apart the findings that share an id, which differ in their verdict.
func AnchorOf(f *report.Finding) string {
	if f.Change == report.Resolved {
		return f.ID + "-was-" + string(f.Verdict)
	}
	return f.ID + "-" + cmp.Or(string(f.Verdict), "open")
}

var plainURL = regexp.MustCompile(`^https://[\w.:-]+/[\w./%#?=+,@-]*$`)

// SourcesOf returns each place that declares one of a finding's fields, once.
func SourcesOf(f *report.Finding) (links []document.Link) {
	for _, place := range f.DeclaredAt {
		// The result of an action is shown without its own advice.
		link := document.Link{Text: place.String(), IsInAdvice: place.IsInAdvice && f.Steps != report.Advice{}}
		if plainURL.MatchString(place.URL) {
			link.URL = place.URL
		}
		if !slices.ContainsFunc(links, func(other document.Link) bool { return other.Text == link.Text && other.URL == link.URL }) {
			links = append(links, link)
		}
	}
	return links
}
