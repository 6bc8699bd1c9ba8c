package render

import (
	"strings"
	"testing"
)

func TestATerminalGetsOneScreenThatCountsTheRest(t *testing.T) {
	flags := strings.NewReplacer("the filter for the category", "--category")
	for _, height := range []int{20, 50} {
		text := rendered(Table, smallAudit(), Options{Width: 80, Height: height, Reword: flags})
		isCut := strings.Contains(text, "Hazards: 1; list them with --category hazard")
		if strings.Count(text, "\n") >= height || !strings.Contains(text, "1. [outage] alice scaled Deployment shop/web (prod) to zero at 01:00.") ||
			!strings.Contains(text, "NOT READ lab") || isCut != (height == 20) {
			t.Errorf("in %d lines:\n%s", height, text)
		}
	}
}
