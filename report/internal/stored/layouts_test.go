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
	"github.com/fluxaudit/fluxaudit/report/internal/model"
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

func reads[T any](t *testing.T, layout func(*Coder, *T), text string, want T) {
	t.Helper()
	var got T
	layout(Reading([]byte(text)), &got)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// A field that is added or moved in the middle of a layout still reads back, but breaks every archive.
func TestTheTextsOfVersion3StillRead(t *testing.T) {
	const applierText = "\x01\x01c\x01k\x01s\x01n\x01p\x01r"
	applier := &model.Applier{Context: "c", Kind: "k", Namespace: "s", Name: "n", Path: "p", Revision: "r"}
	second := func(n int) time.Time { return time.Date(1, 1, 1, 0, 0, n, 0, time.UTC) }
	data := snapshot.PathOf("data")
	reads(t, HistoryLayout, "\x01\x01i\x01m\x01\x00\x02\x00\x03\x01\x05.data"+applierText+"\x01\x01\x04\x01\x01u\x05\x06\x01\x00"+
		"\x01\x05.data\x01\x01h\x07\x00", ObjectHistory{
		Records: []FindingRecord{{
			ID: "i", Manager: "m", First: second(1), Last: second(2), Evidence: 3, Removed: []snapshot.Path{data}, ListedBy: applier,
			State: &FindingState{FieldHashes: []uint64{4}, Users: []string{"u"}, Time: 5, Changed: 6, New: true},
		}},
		OwnerChanges: []OwnerChange{{Field: data, Holders: []string{"h"}, Changed: second(7)}},
	})
	reads(t, DeclarationsLayout, "\x01\x05.data\x01\x01m\x02\x03\x00",
		[]Declaration{{Field: data, Declared: true, Manager: "m", Applied: 2, Last: second(3)}})
	reads(t, FindingLayout, "\x01A\x01B\x01C\x01D\x01E\x01F\x01G\x01H\x01I\x01\x01J\x01\x01K\x01\x01L\x01\x01M\x01\x01N\x01\x00"+applierText+
		"\x01\x01O\x01P\x01Q\x01\x01R\x01S\x01T\x01U\x01V\x02\x01", model.Finding{
		Rule: "A", Severity: "B", Category: "C", Verdict: "D", Harm: "E", Within: "F",
		Object: model.Object{APIVersion: "G"}, Summary: "H", PartOf: "I",
		Fields: []string{"J"}, Managers: []string{"K"}, Users: []string{"L"}, Evidence: []string{"M"}, Assumptions: []string{"N"}, Time: second(1),
		Applier: applier, Values: []model.Value{{Field: "O", Declared: "P", Live: "Q"}},
		DeclaredAt: []model.Place{{Field: "R", Source: "S", File: "T", Key: "U", URL: "V", Line: 2, IsDefault: true}},
	})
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
