package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// WhatChanged says who did what, as in "alice changed spec.replicas".
func WhatChanged(r *report.Row) string {
	who := cmp.Or(words.List(r.Users), "someone")
	switch {
	case r.Action == "create":
		return who + " created it"
	case r.Action == "delete":
		return who + " deleted it"
	case r.Outage:
		return who + " scaled it to zero"
	case len(r.Fields) > 0:
		return who + " changed " + inCommon(r.Fields)
	case len(r.PossibleFields) > 0:
		return who + " changed it, maybe in " + inCommon(r.PossibleFields)
	}
	return who + " changed it; the fields are not known"
}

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
	if len(r.Values) > 0 {
		text = document.Cell{Items: ValueTexts(r.Values)}.String() + ". " + text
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

// inCommon names the list item that holds all the fields, or else a few of them.
func inCommon(fields []string) string {
	item := fields[0][:strings.LastIndex(fields[0], "].")+1]
	if len(fields) > 1 && item != "" && !slices.ContainsFunc(fields, func(field string) bool { return !strings.HasPrefix(field, item) }) {
		return item
	}
	return words.Some(fields, 2)
}
