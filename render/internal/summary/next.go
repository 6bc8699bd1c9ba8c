package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

// forecast is a verdict, with how soon Flux acts.
type forecast struct {
	verdict report.Verdict
	within  string
}

// Next words a finding's verdict briefly.
func Next(f *report.Finding) string { return forecast{f.Verdict, f.Within}.String() }

var verdictWords = map[report.Verdict]string{
	report.Reverted: "Flux will undo it", report.Deferred: "stays until the next apply", report.Sticks: "stays",
	report.Unknown: "cannot tell if it stays",
}

func (f forecast) String() string {
	if f.verdict == report.Reverted && f.within != "" {
		return "Flux undoes it within " + f.within
	}
	return verdictWords[f.verdict]
}

// forecasts counts an item's findings.
type forecasts map[forecast]int

// words names each verdict once, the most urgent first.
func (all forecasts) words(withCounts bool) string {
	var texts []string
	var counts []int
	for _, verdict := range []report.Verdict{report.Reverted, report.Deferred, report.Sticks, report.Unknown} {
		var times []string
		count := 0
		for f, n := range all {
			if f.verdict == verdict {
				times, count = append(times, f.within), count+n
			}
		}
		if count > 0 {
			texts, counts = append(texts, forecast{verdict, rangeOf(times)}.String()), append(counts, count)
		}
	}
	for i, text := range texts {
		if withCounts && len(texts) > 1 {
			texts[i] = fmt.Sprintf("%s (%d)", text, counts[i])
		}
	}
	return strings.Join(texts, "; ")
}

// rangeOf reads "30m" or "5m to 1h". It is empty if one of the times is not known.
func rangeOf(times []string) string {
	length := func(text string) time.Duration {
		d, _ := time.ParseDuration(text) // Zero sorts an unknown time first.
		return d
	}
	slices.SortFunc(times, func(a, b string) int { return cmp.Compare(length(a), length(b)) })
	if times[0] == "" || len(times) == 1 {
		return times[0]
	}
	return times[0] + " to " + times[len(times)-1]
}
