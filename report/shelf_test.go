package report

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func anyOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomFinding(random *rand.Rand, waiver *Waiver) found {
	text := func() string {
		return anyOf(random, "", "a", "b", "ab", "é\x00\xff", strings.Repeat("long ", random.IntN(200)))
	}
	list := func() (texts []string) {
		for range random.IntN(4) {
			texts = append(texts, text())
		}
		return texts
	}
	moment := func() time.Time { return anyOf(random, time.Time{}, noon, time.Unix(-5, 0).UTC()) }
	return found{advice: advice{text(), text()}, Finding: &Finding{
		ID: text(), Rule: text(), Severity: anyOf(random, Severities()...), Context: "prod", Team: text(),
		Object: Object{text(), text(), text(), text()},
		Fields: list(), Managers: list(), Users: list(), Time: moment(),
		Applier: anyOf(random, nil, &Applier{text(), text(), text(), text(), text(), text()}),
		Verdict: anyOf(random, append(Verdicts(), "")...), Within: text(), Evidence: list(), Assumptions: list(), Summary: text(), Message: text(),
		Change: anyOf(random, "", New, Unchanged), FirstSeen: moment(), Waiver: anyOf(random, nil, waiver),
	}}
}

func TestShelvesGiveBackEveryFindingWorstFirst(t *testing.T) {
	random, waiver := rand.New(rand.NewPCG(6, 0)), &Waiver{Reason: "known"}
	var all shelves
	var want []Finding
	for range 20 {
		packer, from := takePacker(), len(want)
		var positions []position
		for range random.IntN(100) {
			f := randomFinding(random, waiver)
			positions, want = append(positions, packer.put(f)), append(want, *f.kept())
		}
		all = append(all, packer.seal("prod"))
		for i, at := range positions {
			if got := all[len(all)-1].open().detached(at); !reflect.DeepEqual(*got, want[from+i]) {
				t.Fatalf("got %+v, want %+v", got, want[from+i])
			}
		}
	}
	slices.SortStableFunc(want, func(a, b Finding) int { return urgency(&b) - urgency(&a) })
	if !reflect.DeepEqual(slices.Collect(inOrder(all)), want) {
		t.Error("the findings changed, or their order did")
	}
	// A field that is added to Finding must be packed, and so must be set above.
	for i := range reflect.TypeFor[Finding]().NumField() {
		if !slices.ContainsFunc(want, func(f Finding) bool { return !reflect.ValueOf(f).Field(i).IsZero() }) {
			t.Errorf("no finding has a %s", reflect.TypeFor[Finding]().Field(i).Name)
		}
	}
}
