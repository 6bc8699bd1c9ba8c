package stored

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func anyObject(random *rand.Rand) snapshot.Ref {
	name := func(of int) string { return "\x00é"[:random.IntN(4)] + strconv.Itoa(random.IntN(of)) }
	return snapshot.Ref{GroupKind: snapshot.GroupKind{Group: name(2), Kind: name(2)}, Namespace: name(3), Name: name(3)}
}

// someParts returns the parts of random objects, and each object's texts joined.
func someParts(random *rand.Rand, count int) (Parts, map[snapshot.Ref]string) {
	texts, joined := map[snapshot.Ref][][]byte{}, map[snapshot.Ref]string{}
	for range count {
		object := anyObject(random)
		texts[object] = append(texts[object], bytes.Repeat([]byte{byte(random.Int())}, random.IntN(3)*random.IntN(1000)))
	}
	var packer Packer
	for _, object := range slices.SortedFunc(maps.Keys(texts), snapshot.Ref.Compare) {
		packer.Add(object, texts[object])
		joined[object] = join(texts[object])
	}
	return packer.Finish(), joined
}

func join(texts [][]byte) string {
	return fmt.Sprint(len(texts), string(bytes.Join(texts, []byte("|"))))
}

func TestRangesThatTouchGiveEachObjectOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 10, 3000} {
		parts, want := someParts(random, count)
		bounds := []snapshot.Ref{{}}
		for range 20 {
			bounds = append(bounds, anyObject(random))
		}
		slices.SortFunc(bounds, snapshot.Ref.Compare)
		var order []snapshot.Ref
		for i, from := range bounds {
			within := Range{From: from}
			if i+1 < len(bounds) {
				within.Before = &bounds[i+1]
			}
			for object, texts := range parts.Within(within).Before(nil) {
				order = append(order, object)
				if join(texts) != want[object] {
					t.Fatalf("%s has other texts", object)
				}
			}
		}
		if !slices.Equal(order, slices.SortedFunc(maps.Keys(want), snapshot.Ref.Compare)) {
			t.Errorf("%d objects came back as %d", len(want), len(order))
		}
	}
}

func TestACursorFindsObjectsNearAndFar(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts, want := someParts(random, 3000)
	if len(parts) < 5 {
		t.Fatalf("%d parts are too few to skip any", len(parts))
	}
	for _, count := range []int{3, 5000} {
		asked := map[snapshot.Ref]bool{}
		for range count {
			asked[anyObject(random)] = true
		}
		cursor := parts.Within(Range{})
		for _, object := range slices.SortedFunc(maps.Keys(asked), snapshot.Ref.Compare) {
			if texts := cursor.Of(object); len(texts) > 0 && join(texts) != want[object] || len(texts) == 0 && want[object] != "" {
				t.Fatalf("%s has %d texts", object, len(texts))
			}
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add([]byte("\x01a\x01b\x00\x01c\x02\x01x\x00"))
	f.Add([]byte("\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		size := 0
		for _, texts := range (Parts{{Data: Compress(data)}}).Within(Range{}).Before(nil) {
			size += len(bytes.Join(texts, nil))
		}
		if size > len(data) {
			t.Errorf("%d bytes gave texts of %d", len(data), size)
		}
	})
}
