package advice

import (
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func TestOnlyThePlacesThatTheAdviceNamesAreMarked(t *testing.T) {
	for name, c := range map[string]struct {
		advice Advice
		lines  []int
		want   string
		named  []int
	}{
		"none":       {Say("Edit it."), nil, "Edit it.", nil},
		"one, twice": {Say("Edit it."), []int{1, 1}, "Edit it. It is set at a.yaml:1.", []int{1, 1}},
		"many": {
			Say("Edit it."), []int{12, 2, 3, 1, 5, 2}, "Edit it. It is set at a.yaml:12, a.yaml:2, a.yaml:3, and 2 more.", []int{12, 2, 3, 2},
		},
		"only a command": {Say("Resume it.").Run("flux resume"), []int{1}, "Resume it.", nil},
	} {
		var places []model.Place
		for _, line := range c.lines {
			places = append(places, model.Place{File: "a.yaml", Line: line})
		}
		got := WithPlaces(c.advice, places).Sentences()
		var named []int
		for _, place := range places {
			if place.IsInAdvice {
				named = append(named, place.Line)
			}
		}
		if got != c.want || !slices.Equal(named, c.named) {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, named, c.want, c.named)
		}
	}
}
