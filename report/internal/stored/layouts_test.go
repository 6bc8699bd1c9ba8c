package stored

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// fill gives every field a random value, so that one which a layout lacks does not read back. It leaves the named ones empty.
func fill(random *rand.Rand, value reflect.Value, without ...string) {
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Unix(random.Int64N(1<<33)-1<<31, random.Int64N(1e9)).UTC()))
	case value.Type() == reflect.TypeFor[snapshot.Path]():
		value.Set(reflect.ValueOf(snapshot.PathOf("data", "a.b "+strconv.Itoa(random.IntN(9))).Child(`k:{"name":"app"}`)))
	case kind == reflect.Struct:
		for field, part := range value.Fields() {
			if !slices.Contains(without, value.Type().Name()+"."+field.Name) {
				fill(random, part, without...)
			}
		}
	case kind == reflect.Slice:
		for i := range random.IntN(3) {
			value.Set(reflect.Append(value, reflect.Zero(value.Type().Elem())))
			fill(random, value.Index(i), without...)
		}
	case kind == reflect.Pointer && random.IntN(3) > 0:
		value.Set(reflect.New(value.Type().Elem()))
		fill(random, value.Elem(), without...)
	case kind == reflect.String:
		value.SetString("é\x00\xff a"[:random.IntN(7)])
	case kind == reflect.Bool:
		value.SetBool(random.IntN(2) > 0)
	case value.CanInt():
		value.SetInt(random.Int64() - 1<<62)
	case value.CanUint():
		value.SetUint(random.Uint64())
	}
}

func readsBack[T any](t *testing.T, layout func(*Coder, *T), without ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var want, got, partial T
		fill(random, reflect.ValueOf(&want).Elem(), without...)
		text := Encode(new(Texts), &want, layout)
		layout(Reading(text), &got)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
		layout(Reading(text[:random.IntN(len(text))]), &partial) // It must end, and not panic.
	}
}

func TestEveryFieldOfAHistoryReadsBack(t *testing.T) {
	readsBack(t, HistoryLayout, "FindingRecord.Context", "FindingRecord.Object", "OwnerChange.Context", "OwnerChange.Object")
	readsBack(t, DeclarationsLayout, "Declaration.Context", "Declaration.Object")
}

func TestAllThatAResolvedFindingSaysReadsBack(t *testing.T) {
	without := []string{"Object.Kind", "Object.Namespace", "Object.Name", "Place.IsInAdvice"}
	for _, name := range []string{
		"ID", "Context", "Team", "Message", "Change", "FirstSeen", // It gets these again.
		"Advice", "Command", "Undo", "Steps", "Waiver", "Headline", "Contested", "Detail",
	} {
		without = append(without, "Finding."+name)
	}
	readsBack(t, FindingLayout, without...)
}

func BenchmarkCoder(b *testing.B) {
	at := time.Unix(1798200000, 0).UTC()
	record := FindingRecord{
		ID: "fa444c5932f76f38", First: at, Last: at, Manager: "kubectl-edit", Evidence: 3, State: &FindingState{FieldHashes: []uint64{1 << 60}},
	}
	history, texts := ObjectHistory{Records: []FindingRecord{record, record}}, new(Texts)
	b.Run("coder", func(b *testing.B) {
		for ; b.Loop(); texts.Reset() {
			HistoryLayout(Reading(Encode(texts, &history, HistoryLayout)), new(ObjectHistory))
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			text, err := json.Marshal(&history)
			if err != nil || json.Unmarshal(text, new(ObjectHistory)) != nil {
				b.Fatal("it does not read back")
			}
		}
	})
}
