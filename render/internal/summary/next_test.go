package summary

import (
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestAnItemNamesEachVerdictOnceAndTheMostUrgentFirst(t *testing.T) {
	for want, all := range map[string]forecasts{
		"":                          {{}: 2},
		"Flux undoes it within 30m": {{report.Reverted, "30m"}: 2, {}: 1},
		"Flux will undo it":         {{report.Reverted, "30m"}: 1, {report.Reverted, ""}: 1},
		"Flux undoes it within 5m to 1h (6); stays until the next apply (1); stays (4); cannot tell if it stays (5)": {
			{report.Reverted, "1h"}: 1, {report.Reverted, "30m"}: 2, {report.Reverted, "5m"}: 3,
			{verdict: report.Sticks}: 4, {verdict: report.Unknown}: 5, {verdict: report.Deferred}: 1,
		},
	} {
		if got := all.words(true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
