package ledger

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func changesOf(random *rand.Rand, count int) (changes []*SeenChange) {
	for range count {
		name, at := strconv.Itoa(random.Int())+`"],{`, time.Unix(random.Int64N(1<<31), 0).UTC()
		changes = append(changes, &SeenChange{
			Row: Row{ID: name, Time: at, Fields: []string{name}, Values: []model.Value{}, Managers: []string{}, Users: []string{}},
			To:  at, Held: []snapshot.Path{snapshot.PathOf("data", name)},
		})
	}
	return changes
}

func TestARegisterReadsBackWholeHoweverItsChangesWerePacked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, unpacked := range []int{0, 1, changesInAFrame, 2*changesInAFrame + 1} {
		for _, packed := range []int{0, 1, changesInAFrame + 1} {
			want := changesOf(random, unpacked+packed)
			written, text := new(Ledger), new(bytes.Buffer)
			PutCluster(written, &ClusterRegister{
				Context: "prod", Readings: []Reading{{Run: "a"}}, Seen: want[:unpacked], Packed: Pack(want[unpacked:]),
			})
			if err := written.Write(text); err != nil || strings.Count(text.String(), "\n") != 1 {
				t.Fatalf("%v: %.200s", err, text)
			}
			read, err := ReadLedger(text)
			if err != nil {
				t.Fatal(err)
			}
			if got := ClusterOf(read, "prod").Seen; len(got) != len(want) || len(want) > 0 && !reflect.DeepEqual(got, want) || !read.Holds("a") {
				t.Errorf("%d and %d changes read back as %d", unpacked, packed, len(got))
			}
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
