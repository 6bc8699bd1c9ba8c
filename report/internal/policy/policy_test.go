package policy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func TestIndexedWaiversMatchAsEachOneTriedInTurnWould(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 0))
	word := func(letters ...string) (text string) {
		for range random.IntN(4) {
			text += letters[random.IntN(len(letters))]
		}
		return text
	}
	pattern := func() model.Pattern { return model.Pattern(word("a", "é", "*", "?")) }
	var options api.Options
	for range 300 {
		options.Policy.Waivers = append(options.Policy.Waivers,
			&model.Waiver{ID: pattern(), Name: pattern(), Namespace: pattern(), Cluster: pattern()})
	}
	policy, matches := New(&options, time.Time{}), 0
	for range 300 {
		name := word("a", "é")
		f := &model.Finding{ID: word("a", "é"), Context: word("a", "é"), Object: model.Object{Name: word("a", "é"), Namespace: word("a", "é")}}
		var want []int
		for i, waiver := range options.Policy.Waivers {
			if model.Waives(waiver, f, name, time.Time{}) {
				want = append(want, i)
			}
		}
		matches += len(want)
		if !slices.Equal(policy.matching(f, name, time.Time{}), want) {
			t.Fatalf("%+v matched %v, want %v", f, policy.matching(f, name, time.Time{}), want)
		}
	}
	if matches == 0 {
		t.Error("no waiver matched")
	}
}
