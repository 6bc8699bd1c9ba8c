package ledger

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func changesOf(random *rand.Rand, count int) (changes []*SeenChange) {
	for range count {
		name, at := strconv.Itoa(random.Int())+`"],{`, time.Unix(random.Int64N(1<<31), 0).UTC()
		changes = append(changes, &SeenChange{
			Row: Row{
				ID: name, Time: at, Object: model.Object{Name: strconv.Itoa(random.IntN(count))}, Fields: []string{name}, Values: []model.Value{},
				Managers: []string{}, Users: []string{},
			},
			To: at, Held: []snapshot.Path{snapshot.PathOf("data", name)},
		})
	}
	return changes
}

func textOf(t *testing.T, l *Ledger) string {
	t.Helper()
	var text strings.Builder
	if err := l.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestARegisterReadsBackWholeInTheOrderOfItsObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 2, 3000} {
		kept := &ClusterRegister{Format: ledgerFormat, Context: "prod", Readings: []Reading{{Run: "a"}}, Seen: changesOf(random, count)}
		unordered, err := json.Marshal(kept)
		if err != nil {
			t.Fatal(err)
		}
		written := new(Ledger)
		PutCluster(written, kept)
		slices.SortStableFunc(kept.Seen, func(a, b *SeenChange) int { return a.Ref().Compare(b.Ref()) })
		for _, text := range []string{textOf(t, written), string(unordered)} {
			read, err := ReadLedger(strings.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			if got := ClusterOf(read, "prod"); !reflect.DeepEqual(got, kept) || !read.Holds("a") || strings.Count(textOf(t, read), "\n") != 1 {
				t.Errorf("%d changes read back as %d", count, len(got.Seen))
			}
		}
	}
}

func TestALedgerWithAChangeThatIsNoneIsRefused(t *testing.T) {
	for _, seen := range []string{`[null]`, `[{},1]`, `[{"to":"noon"}]`, `[{"held":["a["]}]`, `{}`} {
		if _, err := ReadLedger(strings.NewReader(`{"format":3,"context":"prod","seen":` + seen + `}`)); err == nil {
			t.Errorf("it took %s", seen)
		}
	}
}

func TestALedgerThatIsCutOffIsRefused(t *testing.T) {
	written, text := new(Ledger), new(bytes.Buffer)
	PutCluster(written, &ClusterRegister{Context: "prod", Seen: changesOf(rand.New(rand.NewPCG(1, 2)), 2)})
	if err := written.Write(text); err != nil {
		t.Fatal(err)
	}
	for end := 1; end < text.Len()-1; end++ {
		if _, err := ReadLedger(bytes.NewReader(text.Bytes()[:end])); err == nil {
			t.Fatalf("it took %s", text.Bytes()[:end])
		}
	}
}
