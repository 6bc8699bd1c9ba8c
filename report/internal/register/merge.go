package register

import (
	"reflect"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// merged makes one row of those of an object that one write gave, which are several if its fields had different verdicts.
func merged(rows []*ledger.Row) (kept []*ledger.Row) {
	for _, row := range rows {
		if i := slices.IndexFunc(kept, func(other *ledger.Row) bool { return isSameWrite(row, other) }); i >= 0 {
			merge(kept[i], row)
		} else {
			kept = append(kept, row)
		}
	}
	return kept
}

func isSameWrite(a, b *ledger.Row) bool {
	return a.Action == b.Action && a.SeenBy == b.SeenBy && a.Time.Equal(b.Time) && a.After.IsZero() && b.After.IsZero() &&
		slices.Equal(a.Users, b.Users) && slices.Equal(a.Managers, b.Managers) && reflect.DeepEqual(a.Waiver, b.Waiver)
}

// merge keeps the worse finding, and ends the row when its last field ends.
func merge(into, row *ledger.Row) {
	into.Fields, into.Values = slices.Concat(into.Fields, row.Fields), slices.Concat(into.Values, row.Values)
	into.PossibleFields, into.Outage = slices.Concat(into.PossibleFields, row.PossibleFields), into.Outage || row.Outage
	urgency := func(r *ledger.Row) int {
		return model.Urgency(&model.Finding{Severity: r.Severity, Verdict: r.Verdict})
	}
	if urgency(row) > urgency(into) {
		into.Finding, into.Rule, into.Severity, into.Verdict = row.Finding, row.Rule, row.Severity, row.Verdict
	}
	if into.Status == ledger.StatusOpen || row.Status == ledger.StatusOpen {
		into.Status, into.ClosedBy, into.ClosedAt = ledger.StatusOpen, "", time.Time{}
		return
	}
	if into.Status != row.Status {
		into.Status = ledger.StatusClosed
	}
	if row.ClosedAt.After(into.ClosedAt) {
		into.ClosedBy, into.ClosedAt = row.ClosedBy, row.ClosedAt
	}
}
