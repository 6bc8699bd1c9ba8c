package register

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
)

// approve says whether a row's waiver held for as long as its change was there. A row with none that did may get one from the policy.
func approve(row *ledger.Row, kept *ledger.ClusterRegister, waivers *policy.Policy, now time.Time) {
	lastOpen := lastOpen(row, kept.Readings, now)
	if row.Waiver != nil && !model.Expired(row.Waiver, lastOpen) {
		return
	}
	later := waivers.WaiverOf(findingOf(row, kept.Label), kept.Context, row.Time, lastOpen)
	if later == nil && row.Waiver == nil {
		row.ExpiredWaiver = waivers.WaiverOf(findingOf(row, kept.Label), kept.Context, row.Time, row.Time)
	} else if later == nil {
		row.ExpiredWaiver = row.Waiver
	}
	row.Waiver, row.ApprovedAfterwards = later, later != nil
}

// lastOpen is the latest time at which a change is known to have been there. One that no run saw end is there now.
func lastOpen(row *ledger.Row, readings []ledger.Reading, now time.Time) time.Time {
	if row.Status == ledger.StatusUnknown {
		return row.Time
	}
	last := row.Time
	if row.Status == ledger.StatusOpen && now.After(last) {
		last = now
	}
	for _, reading := range readings {
		if reading.Read && reading.At.After(last) && (row.Status == ledger.StatusOpen || reading.At.Before(row.ClosedAt)) {
			last = reading.At
		}
	}
	return last
}

// findingOf returns what a waiver must match to cover a row.
func findingOf(row *ledger.Row, context string) *model.Finding {
	rule := "out-of-band-change"
	if row.Applier == nil && !(snapshot.GroupKind{Group: path.Dir(row.Object.APIVersion), Kind: row.Object.Kind}).IsFlux() {
		rule = "unmanaged-object"
	} else if row.Action == snapshot.Deleted {
		rule = "object-missing"
	}
	return &model.Finding{
		ID: row.Finding, Rule: cmp.Or(row.Rule, rule), Context: context, Object: row.Object, Managers: row.Managers, Users: row.Users,
		Fields: slices.Concat(row.Fields, row.PossibleFields),
	}
}
