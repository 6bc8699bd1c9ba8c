package document

import "time"

// Grid counts the rows of a List by cluster, and by the values of one of its filters.
type Grid struct {
	Filter  string
	Columns []string
	Rows    []GridRow
}

// GridRow is one cluster. It has no Counts if it was not read.
type GridRow struct {
	Name string
	// Lack says in a word or two that the counts may be too low.
	Lack    string
	Counts  []int
	Outages int
}

// A list's GroupFilter has the value Outages for the rows that a grid counts as such.
const (
	GroupFilter = "Group"
	Outages     = "Outages"
)

// Total adds up the rows.
func (g *Grid) Total() GridRow {
	total := GridRow{Counts: make([]int, len(g.Columns))}
	for _, row := range g.Rows {
		total.Outages += row.Outages
		if row.Lack != "" || row.Counts == nil {
			total.Lack = "incomplete"
		}
		for i, count := range row.Counts {
			total.Counts[i] += count
		}
	}
	return total
}

// Period is a stretch of time.
type Period struct{ From, To time.Time }

// Timeline shows when something happened in each cluster, and when nothing would have been seen.
type Timeline struct {
	Period
	Lanes []Lane
}

// Lane is one cluster of a timeline.
type Lane struct {
	Name      string
	Uncovered []Period
	Events    []time.Time
}

// Run is one point of a trend.
type Run struct {
	Time             time.Time
	Errors, Warnings int
	// Partial is set if it could not read everything.
	Partial bool
}
