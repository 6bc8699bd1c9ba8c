package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// laneWidth is that of a lane's view box in page.html.
const laneWidth = 1000

type timeline struct {
	From, To string
	Lanes    []lane
}

type lane struct {
	Name string
	// Missed says how much of the period is not covered, and is empty if all of it is.
	Missed    string
	Uncovered []stretch
	Events    []int
}

type stretch struct {
	X, Width int
	Title    string
}

// timelineOf returns nil if there is no period to show.
func timelineOf(t *document.Timeline) *timeline {
	if t == nil || t.From.IsZero() || !t.To.After(t.From) {
		return nil
	}
	x := func(at time.Time) int {
		return min(max(int(laneWidth*at.Sub(t.From).Seconds()/t.To.Sub(t.From).Seconds()), 0), laneWidth)
	}
	shown := &timeline{From: words.Time(t.From), To: words.Time(t.To)}
	for _, cluster := range t.Lanes {
		l, missed := lane{Name: cluster.Name}, time.Duration(0)
		for _, period := range cluster.Uncovered {
			from, to := cmp.Or(period.From, t.From), cmp.Or(period.To, t.To)
			missed += to.Sub(from)
			l.Uncovered = append(l.Uncovered, stretch{x(from), max(x(to)-x(from), 3), words.Time(from) + " to " + words.Time(to)})
		}
		if missed > 0 {
			l.Missed = words.Count(max(int(missed.Round(24*time.Hour).Hours())/24, 1), "day") + " not covered"
		}
		for _, at := range cluster.Events {
			l.Events = append(l.Events, x(at))
		}
		l.Events = slices.Compact(l.Events)
		shown.Lanes = append(shown.Lanes, l)
	}
	return shown
}
