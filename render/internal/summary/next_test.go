package summary

import "testing"

func TestTimesToActAreARange(t *testing.T) {
	for want, times := range map[string][]string{"30m": {"30m"}, "5m to 1h": {"1h", "30m", "5m"}, "": {"5m", ""}} {
		if got := rangeOf(times); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
