package tables

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// The filters that the counts of a grid set, and the values that are no verdict.
const (
	outcomeFilter = "What happens"
	statusFilter  = "Status"
	otherFindings = "Other findings"
	waived        = "Waived"
)

// outcomeOf names the column of the grid that counts a finding.
func outcomeOf(f *finding) string {
	switch {
	case f.Change == report.Resolved:
		return "Resolved"
	case f.Waiver != nil:
		return waived
	case f.Contested:
		return words.Verdict(string(f.Verdict), "")
	}
	return otherFindings
}

func gridOf(r *report.Report) *document.Grid {
	if r.Preview {
		return nil
	}
	grid := &document.Grid{Filter: outcomeFilter}
	for _, verdict := range []report.Verdict{report.Reverted, report.Deferred, report.Sticks, report.Unknown} {
		grid.Columns = append(grid.Columns, words.Verdict(string(verdict), ""))
	}
	grid.Columns = append(grid.Columns, otherFindings)
	if r.Counts.Waived > 0 {
		grid.Columns = append(grid.Columns, waived)
	}
	for _, c := range r.Coverage {
		n, row := c.Counts, document.GridRow{Name: c.Context, Outages: c.Counts.Outages}
		others := n.Errors + n.Warnings + n.Info - n.Undone - n.Deferred - n.Stays - n.CannotTell
		if c.Read {
			row.Counts = []int{n.Undone, n.Deferred, n.Stays, n.CannotTell, others, n.Waived}[:len(grid.Columns)]
		}
		if c.Read && !c.Complete {
			row.Lack = "partly read"
		}
		grid.Rows = append(grid.Rows, row)
	}
	return grid
}

func gridOfRegister(r *report.Register) *document.Grid {
	grid, statuses, rowAt := &document.Grid{Filter: statusFilter}, report.Statuses(), map[string]int{}
	for _, status := range statuses {
		grid.Columns = append(grid.Columns, words.Capital(string(status)))
	}
	for i, c := range r.Coverage {
		rowAt[c.Context], grid.Rows = i, append(grid.Rows, document.GridRow{Name: c.Context, Counts: make([]int, len(statuses))})
		if !c.Complete {
			grid.Rows[i].Lack = "has gaps"
		}
	}
	for _, c := range r.Changes {
		if i, known := rowAt[c.Context]; known {
			grid.Rows[i].Counts[slices.Index(statuses, c.Status)]++
			if c.Outage && c.Status == report.StatusOpen {
				grid.Rows[i].Outages++
			}
		}
	}
	return grid
}

func timelineOf(r *report.Register) *document.Timeline {
	changes := map[string][]time.Time{}
	for _, c := range r.Changes {
		changes[c.Context] = append(changes[c.Context], c.Time)
	}
	timeline := &document.Timeline{Period: document.Period{From: r.Since, To: r.Until}}
	for _, c := range r.Coverage {
		lane := document.Lane{Name: c.Context, Events: changes[c.Context]}
		for _, period := range c.Uncovered {
			lane.Uncovered = append(lane.Uncovered, document.Period(period))
		}
		timeline.Lanes = append(timeline.Lanes, lane)
	}
	return timeline
}
