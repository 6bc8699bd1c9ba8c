package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

func deedOfRow(r *report.Row) deed {
	d := deed{Headline: report.Headline{Verb: "changed"}, users: strings.Join(r.Users, "\n")}
	switch {
	case r.Action == "create":
		d.Verb = "created"
	case r.Action == "delete":
		d.Verb = "deleted"
	case r.Outage:
		d.Verb, d.After = "scaled", " to zero"
	case len(r.Fields) > 0:
		d.Verb, d.FieldVerb, d.fields = "", "changed", strings.Join(r.Fields, "\n")
	case len(r.PossibleFields) > 0:
		d.After = ", maybe in " + words.Fields(r.PossibleFields)
	default:
		d.After = ", in fields that are not known"
	}
	return d
}

// WhatChanged says what was done, for a row that names the object, the person and the time apart.
func WhatChanged(r *report.Row) string { return deedOfRow(r).alone() }

// Result gives a row's values, its waiver, and what became of it.
func Result(r *report.Row) string {
	text := map[report.Status]string{
		report.StatusOpen: "The change has not been undone", report.StatusReverted: "Flux undid it",
		report.StatusAdopted: "It was added to the source", report.StatusClosed: "The change was gone",
		report.StatusUnknown: "No reading shows what became of it",
	}[r.Status]
	if !r.ClosedAt.IsZero() {
		text += " by " + words.Time(r.ClosedAt)
	}
	text += "."
	for _, v := range slices.Backward(r.Values) {
		now, declared := cmp.Or(v.Live, "nothing"), cmp.Or(v.Declared, "nothing")
		text = "It set " + words.WholeField(v.Field) + " to " + now + ", and " + declared + " was declared. " + text
	}
	switch {
	case r.Waiver != nil && r.ApprovedAfterwards:
		text += " Approved afterwards: " + WaiverText(r.Waiver) + "."
	case r.Waiver != nil:
		text += " Waived: " + WaiverText(r.Waiver) + "."
	case r.ExpiredWaiver != nil:
		text += " Its waiver " + Approval(r) + "."
	}
	return text
}

// Approval says whether a row has a waiver, and is empty if it never had one.
func Approval(r *report.Row) string {
	switch {
	case r.Waiver != nil && r.ApprovedAfterwards:
		return "approved afterwards"
	case r.Waiver != nil:
		return "approved"
	case r.ExpiredWaiver != nil:
		return "expired on " + r.ExpiredWaiver.Expires.Format(time.DateOnly) + ": " + r.ExpiredWaiver.Reason
	}
	return ""
}
