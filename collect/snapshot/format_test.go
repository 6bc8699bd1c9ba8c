package snapshot

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

func written(t rapid.TB, s *Snapshot) []byte {
	var file bytes.Buffer
	if err := Write(&file, s); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decompressed(t testing.TB, file []byte) []byte {
	reader, _ := zstd.NewReader(bytes.NewReader(file))
	defer reader.Close()
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var anyObject = rapid.Custom(func(t *rapid.T) *Object {
	object := &Object{
		Type: new(TypeOf("apps/v1", "Deployment")), Namespace: anyName.Draw(t, "namespace"), Name: anyName.Draw(t, "name"),
		Labels: PairsOf(rapid.MapOfN(anyName, anyName, 0, 3).Draw(t, "labels")), Flags: Flags(rapid.Uint8Max(15).Draw(t, "flags")),
	}
	for range rapid.IntRange(0, 3).Draw(t, "entries") {
		writer := &Writer{Manager: anyName.Draw(t, "manager"), Operation: Update}
		object.Entries = append(object.Entries,
			Entry{writer, Time(rapid.Uint32().Draw(t, "time")), NewFieldSet(rapid.SliceOfN(anyPath, 0, 4).Draw(t, "fields")...)})
	}
	if rapid.Bool().Draw(t, "applier") {
		object.Detail = &Detail{Applier: &Applier{Inventory: rapid.SampledFrom([][]string{nil, {}, {"id"}}).Draw(t, "inventory")}}
	}
	return object
})

func TestASnapshotComesBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		context := &Context{Name: anyName.Draw(t, "context"), Origin: Live}
		for _, object := range rapid.SliceOfN(anyObject, 0, 8).Draw(t, "objects") {
			context.Put(object)
		}
		file := written(t, &Snapshot{TakenAt: time.Unix(1e9, 0), Contexts: []*Context{context}})
		back, err := Read(bytes.NewReader(file), new(Pool))
		if err != nil || !bytes.Equal(written(t, back), file) {
			t.Fatalf("it came back changed: %v", err)
		}
		same := slices.EqualFunc(context.Objects, back.Contexts[0].Objects, func(a, b *Object) bool {
			return a.Ref() == b.Ref() && a.Flags == b.Flags && slices.Equal(a.Labels, b.Labels) &&
				(a.Detail == nil || (a.Detail.Applier.Inventory == nil) == (b.Detail.Applier.Inventory == nil)) &&
				slices.EqualFunc(a.Entries, b.Entries, func(x, y Entry) bool {
					return *x.Writer == *y.Writer && x.Time == y.Time && x.Fields.Equal(y.Fields)
				})
		})
		if !same {
			t.Fatal("an object came back changed")
		}
	})
}

func sampleV1(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/v1.snapshot")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestVersion1OpensWhole(t *testing.T) {
	s, err := Read(bytes.NewReader(sampleV1(t)), new(Pool))
	if err != nil {
		t.Fatal(err)
	}
	hub := s.Contexts[0]
	applier := hub.Find(Ref{Kustomization.GroupKind, "flux-system", "autoscaler"}).Detail.Applier
	if len(hub.Objects) != 153 || hub.AuditLog.Events == 0 || len(applier.Inventory) != 8 || len(applier.Build.Manifests) != 8 {
		t.Errorf("%d objects, %+v", len(hub.Objects), applier)
	}
	// Writing it again shows that no member was skipped.
	if !slices.EqualFunc(recordsOf(t, written(t, s)), recordsOf(t, sampleV1(t)), bytes.Equal) {
		t.Error("the sample no longer comes back as it was stored")
	}
}

// recordsOf leaves out the header and the trailer, which change with the version.
func recordsOf(t *testing.T, file []byte) [][]byte {
	lines := slices.Collect(bytes.Lines(decompressed(t, file)))
	return lines[1 : len(lines)-1]
}

func TestACutOffSnapshotIsRefused(t *testing.T) {
	packed := sampleV1(t)
	for _, file := range [][]byte{packed, decompressed(t, packed)} {
		for size := len(Magic); size < len(file)-1; size += 1 + len(file)/60 {
			if _, err := Read(bytes.NewReader(file[:size]), new(Pool)); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Fatalf("the first %d of %d bytes gave %v", size, len(file), err)
			}
		}
	}
}

func TestAChangedSnapshotIsRefused(t *testing.T) {
	text := string(decompressed(t, sampleV1(t)))
	for want, changed := range map[string]string{
		"checksum does not match": strings.Replace(text, "kubectl-patch", "kubectl-hatch", 1),
		"upgrade fluxaudit":       strings.Replace(text, `"version":1`, `"version":99`, 1),
		"after its trailer":       text + text,
		"not a fluxaudit":         "{}\n",
	} {
		if _, err := Read(strings.NewReader(changed), new(Pool)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzSnapshot reads each input as it is, and with the trailer that a changed file would otherwise never have.
func FuzzSnapshot(f *testing.F) {
	lines := bytes.SplitAfter(decompressed(f, sampleV1(f)), []byte("\n"))
	f.Add(bytes.Join(lines[:14], nil))
	f.Add(written(f, &Snapshot{Contexts: []*Context{{Name: "a"}}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		sealed := fmt.Appendf(bytes.Clone(file), `{"trailer":{"records":%d,"sha256":"%x"}}`, bytes.Count(file, []byte("\n")), sha256.Sum256(file))
		for _, input := range [][]byte{file, sealed} {
			if s, err := Read(bytes.NewReader(input), new(Pool)); err == nil {
				var again bytes.Buffer
				end, err := writeRecords(&again, s)
				fmt.Fprintf(&again, `{"trailer":{"records":%d,"sha256":%q}}`, end.Records, end.SHA256)
				if _, readErr := Read(&again, new(Pool)); err != nil || readErr != nil {
					t.Fatalf("what was read cannot be stored again: %v, %v", err, readErr)
				}
			}
		}
	})
}

func TestVersion2OpensWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/v2.snapshot")
	if err != nil {
		t.Fatal(err)
	}
	s, err := Read(bytes.NewReader(sample), new(Pool))
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range []string{`"trouble"`, `"values"`, `"storageNamespace"`} {
		if !bytes.Contains(decompressed(t, sample), []byte(member)) {
			t.Errorf("the sample has no %s", member)
		}
	}
	if !slices.EqualFunc(recordsOf(t, written(t, s)), recordsOf(t, sample), bytes.Equal) {
		t.Error("the sample no longer comes back as it was stored")
	}
}
