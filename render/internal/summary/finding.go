package summary

import (
	"cmp"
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
