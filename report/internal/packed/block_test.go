package packed

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func anyOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomFinding(random *rand.Rand, waiver *model.Waiver) *model.Finding {
	text := func() string {
		return anyOf(random, "", "a", "b", "ab", "é\x00\xff", strings.Repeat("long ", random.IntN(200)))
	}
	list := func() (texts []string) {
		for range random.IntN(4) {
			texts = append(texts, text())
		}
		return texts
	}
	moment := func() time.Time {
		return anyOf(random, time.Time{}, time.Unix(1798200000, 0).UTC(), time.Unix(-5, 0).UTC())
	}
	f := &model.Finding{
		Steps: model.Advice{
			First: model.Step{Before: text(), Applier: text(), Place: text(), After: text()}, Caveat: text(), Prose: text(), Command: text(),
		},
		ID: text(), Rule: text(), Severity: anyOf(random, model.Severities()...), Context: "prod", Team: text(),
		Category: anyOf(random, "", model.Outage, model.Hazard),
		Object:   model.Object{APIVersion: text(), Kind: text(), Namespace: text(), Name: text()},
		Fields:   list(), Managers: list(), Users: list(), Time: moment(),
		Values:  anyOf(random, nil, []model.Value{{Field: text(), Declared: text(), Live: text()}}),
		Applier: anyOf(random, nil, &model.Applier{Context: text(), Kind: text(), Namespace: text(), Name: text(), Path: text(), Revision: text()}),
		Undo:    text(), DeclaredAt: anyOf(random, nil, []model.Place{
			{Field: text(), Source: text(), File: text(), Key: text(), URL: text(), Line: random.IntN(900), IsDefault: anyOf(random, false, true)},
			{File: text(), IsInAdvice: true},
		}),
		Verdict: anyOf(random, append(model.Verdicts(), "")...), Within: text(), Evidence: list(), Assumptions: list(), Summary: text(),
		Message: text(), PartOf: text(), Detail: text(), Harm: anyOf(random, "", model.AdminRights), Contested: anyOf(random, false, true),
		Headline: model.Headline{Verb: text(), FieldVerb: text(), Before: text(), After: text()},
		Change:   anyOf(random, "", model.New, model.Unchanged), FirstSeen: moment(), Waiver: anyOf(random, nil, waiver),
	}
	f.Advice, f.Command = f.Steps.Text()
	return f
}

func TestBlocksGiveBackEveryFindingWorstFirst(t *testing.T) {
	random, waiver := rand.New(rand.NewPCG(6, 0)), &model.Waiver{Reason: "known"}
	var all Blocks
	var want []model.Finding
	for range 20 {
		encoder, from := NewEncoder(), len(want)
		var positions []Position
		for range random.IntN(100) {
			f := randomFinding(random, waiver)
			positions, want = append(positions, encoder.Put(f)), append(want, *f)
		}
		all = append(all, encoder.Seal())
		for i, at := range positions {
			if got := all[len(all)-1].At(at); !reflect.DeepEqual(*got, want[from+i]) {
				t.Fatalf("got %+v, want %+v", got, want[from+i])
			}
		}
	}
	slices.SortStableFunc(want, func(a, b model.Finding) int { return model.Urgency(&b) - model.Urgency(&a) })
	if !reflect.DeepEqual(slices.Collect(InOrder(all)), want) {
		t.Error("the findings changed, or their order did")
	}
	// A field that is added to Finding must be in eachField, and so must be set above.
	for i := range reflect.TypeFor[model.Finding]().NumField() {
		if !slices.ContainsFunc(want, func(f model.Finding) bool { return !reflect.ValueOf(f).Field(i).IsZero() }) {
			t.Errorf("no finding has a %s", reflect.TypeFor[model.Finding]().Field(i).Name)
		}
	}
}

// BenchmarkStore keeps typical findings, and reads them back.
func BenchmarkStore(b *testing.B) {
	var all []model.Finding
	for i := range 2500 {
		name := "web-" + strconv.Itoa(i)
		all = append(all, model.Finding{
			ID: check.FindingID("prod", "rule", snapshot.Ref{Name: name}, ""), Rule: "out-of-band-change", Severity: model.Error, Context: "prod",
			Object: model.Object{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: name}, Fields: []string{"spec.replicas"},
			Evidence: []string{strings.Repeat("evidence ", 20)}, Message: strings.Repeat("message ", 15), Advice: strings.Repeat("advice ", 40),
			Command: "kubectl annotate deployment.apps/" + name + " kustomize.toolkit.fluxcd.io/reconcile=disabled --overwrite -n shop",
		})
	}
	b.Run("block", func(b *testing.B) {
		for b.Loop() {
			encoder := NewEncoder()
			for _, f := range all {
				f.Steps = model.Advice{Prose: f.Advice, Command: f.Command}
				encoder.Put(&f)
			}
			block := encoder.Seal()
			for range InOrder(Blocks{block}) {
			}
			b.ReportMetric(float64(len(block.compressed))/float64(len(all)), "B/finding")
		}
	})
	b.Run("gob and s2", func(b *testing.B) {
		for b.Loop() {
			var plain bytes.Buffer
			err := gob.NewEncoder(&plain).Encode(all)
			packed := s2.Encode(nil, plain.Bytes())
			unpacked, _ := s2.Decode(nil, packed)
			if err = cmp.Or(err, gob.NewDecoder(bytes.NewReader(unpacked)).Decode(new([]model.Finding))); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(len(packed))/float64(len(all)), "B/finding")
		}
	})
	b.Run("slice", func(b *testing.B) {
		for b.Loop() {
			_ = slices.Clone(all)
			b.ReportMetric(float64(int(reflect.TypeFor[model.Finding]().Size())+len(all[0].Advice)+len(all[0].Command)), "B/finding")
		}
	})
}
