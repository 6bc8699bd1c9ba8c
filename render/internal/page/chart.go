package page

import (
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// The chart's plot, in the units of the view box in page.html.
const plotLeft, plotRight, plotTop, plotBottom = 44, 590, 12, 150

// chart is the errors and warnings of each run, as points of an SVG picture.
type chart struct {
	Most        int
	First, Last string
	Points      []point
}

type point struct {
	document.Run
	X, ErrorsY, WarningsY int
	When                  string
}

// chartOf returns nil for fewer than two runs.
func chartOf(trend []document.Run) *chart {
	if len(trend) < 2 {
		return nil
	}
	c := &chart{Most: 1, First: words.Time(trend[0].Time), Last: words.Time(trend[len(trend)-1].Time)}
	for _, run := range trend {
		c.Most = max(c.Most, run.Errors, run.Warnings)
	}
	height := func(count int) int { return plotBottom - count*(plotBottom-plotTop)/c.Most }
	for i, run := range trend {
		c.Points = append(c.Points, point{
			X: plotLeft + i*(plotRight-plotLeft)/(len(trend)-1), ErrorsY: height(run.Errors), WarningsY: height(run.Warnings),
			Run: run, When: words.Time(run.Time),
		})
	}
	return c
}
