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

func TestVersion1OpensWhole(t *testing.T) {
	s, err := Read(bytes.NewReader(sample(t, "v1")), new(Pool))
	if err != nil {
		t.Fatal(err)
	}
	hub := s.Contexts[0]
	applier := hub.Find(Ref{Kustomization.GroupKind, "flux-system", "autoscaler"}).Detail.Applier
	if len(hub.Objects) != 153 || hub.AuditLog.Events == 0 || len(applier.Inventory) != 8 || len(applier.Build.Manifests) != 8 {
		t.Errorf("%d objects, %+v", len(hub.Objects), applier)
	}
}

// recordsOf leaves out the header and the trailer, which change with the version.
func recordsOf(t *testing.T, file []byte) [][]byte {
	lines := slices.Collect(bytes.Lines(decompressed(t, file)))
	return lines[1 : len(lines)-1]
}

func TestACutOffSnapshotIsRefused(t *testing.T) {
	packed := sample(t, "v1")
	for _, file := range [][]byte{packed, decompressed(t, packed)} {
		for size := len(Magic); size < len(file)-1; size += 1 + len(file)/60 {
			if _, err := Read(bytes.NewReader(file[:size]), new(Pool)); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Fatalf("the first %d of %d bytes gave %v", size, len(file), err)
			}
		}
	}
}

func TestAChangedSnapshotIsRefused(t *testing.T) {
	text := string(decompressed(t, sample(t, "v1")))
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
	lines := bytes.SplitAfter(decompressed(f, sample(f, "v1")), []byte("\n"))
	f.Add(bytes.Join(lines[:14], nil))
	f.Add(written(f, &Snapshot{Contexts: []*Context{{Name: "a"}}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, input := range [][]byte{file, sealed(file)} {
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

func sample(t testing.TB, name string) []byte {
	file, err := os.ReadFile("testdata/" + name + ".snapshot")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func sealed(lines []byte) []byte {
	return fmt.Appendf(bytes.Clone(lines), `{"trailer":{"records":%d,"sha256":"%x"}}`, bytes.Count(lines, []byte("\n")), sha256.Sum256(lines))
}

// Writing a sample again shows that no member was skipped. It is given today's version, so that no value is withheld.
func TestEveryMemberOfEverySampleIsRead(t *testing.T) {
	for version := 1; version <= FormatVersion; version++ {
		stored := recordsOf(t, sample(t, fmt.Sprint("v", version)))
		head := fmt.Appendf(nil, `%s,"version":%d}`+"\n", Magic, FormatVersion)
		s, err := Read(bytes.NewReader(sealed(append(head, slices.Concat(stored...)...))), new(Pool))
		if err != nil || !slices.EqualFunc(recordsOf(t, written(t, s)), stored, bytes.Equal) {
			t.Errorf("version %d no longer comes back as it was stored: %v", version, err)
		}
	}
}

func TestVersion2KeepsAllButWhatMayBeSecret(t *testing.T) {
	for name, secret := range map[string]string{"v2": `"onRequest"`, "v2-secret": "hunter2CANARY"} {
		s, err := Read(bytes.NewReader(sample(t, name)), new(Pool))
		if err != nil {
			t.Fatal(err)
		}
		before, after := string(decompressed(t, sample(t, name))), string(decompressed(t, written(t, s)))
		if name == "v2-secret" && !strings.Contains(before, secret) || strings.Contains(after, secret) {
			t.Errorf("%s has %s after it is read, or never had it", name, secret)
		}
		for _, member := range []string{`{"object":`, `"is":`, `"trouble"`, `"storageNamespace"`} {
			if strings.Count(after, member) != strings.Count(before, member) {
				t.Errorf("%s lost a %s", name, member)
			}
		}
	}
}

func TestOnlyAPlainValueIsAlwaysShown(t *testing.T) {
	for value, want := range map[string]bool{
		"spec.replicas 3": true, "spec.image app:1": true, "spec.resources.limits.memory 1Gi": true, "spec.paused true": true, "spec.port ": true,
		"data.image app:1": false, "data.dsn db://a": false, "spec.pin 1234": false, `spec.image {"pullToken":"a"}`: false, "spec.report text": false,
	} {
		field, text, _ := strings.Cut(value, " ")
		if IsAlwaysShown(PathOf(strings.Split(field, ".")...), text) != want {
			t.Errorf("%s does not give %v", value, want)
		}
	}
}
