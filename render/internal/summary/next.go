package summary

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// Next says in a few words what becomes of a finding's change. It is empty if there is no verdict.
func Next(f *report.Finding) string { return words.Verdict(string(f.Verdict), f.Within) }

// forecast says the same in a sentence.
func forecast(verdict report.Verdict, within string) string {
	if verdict == report.Reverted && within != "" {
		return "Flux will undo this within " + within + "."
	}
	return map[report.Verdict]string{
		report.Reverted: "Flux will undo this.", report.Deferred: "Flux will undo this later, when it next applies.", report.Sticks: "This stays.",
		report.Unknown: "The evidence cannot tell whether this stays.",
	}[verdict]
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
