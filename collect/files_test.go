package collect

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
	"sigs.k8s.io/yaml/kyaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fileOf(path, text string) File {
	return File{Path: path, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func load(texts ...string) (*snapshot.Snapshot, error) {
	var files []File
	for _, text := range texts {
		files = append(files, fileOf("dir/prod.json", text))
	}
	return Files(context.Background(), files, FileOptions{})
}

// stored returns the text of a snapshot's file.
func stored(taken *snapshot.Snapshot) string {
	var file bytes.Buffer
	must(0, snapshot.Write(&file, taken))
	reader := must(zstd.NewReader(&file))
	defer reader.Close()
	return string(must(io.ReadAll(reader)))
}

const entry = `{"manager":"kubectl-edit","operation":"Update","time":"2026-12-25T10:00:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:k":{}}}}`

func configMap(name string) string {
	return `{"apiVersion":"v1","data":{"k":"a \"}] \\\n- b: é\n---\n"},"kind":"ConfigMap","metadata":{"managedFields":[` + entry +
		`],"name":"` + name + `","namespace":"shop"}}`
}

func listOf(items ...string) string {
	return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List","metadata":{"resourceVersion":""}}`
}

func asYAML(text string) string { return string(must(yaml.JSONToYAML([]byte(text)))) }

func asKYAML(text string) string {
	var out strings.Builder
	must(0, new(kyaml.Encoder).FromYAML(strings.NewReader(text), &out))
	return out.String()
}

func indented(text string) string {
	value := jsontext.Value(text)
	must(0, value.Indent(jsontext.WithIndent("    ")))
	return string(value) + "\n"
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(io.WriteString(writer, text))
	must(0, writer.Close())
	return packed.String()
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(text string) string { return must(unicode.UTF16(order, bom).NewEncoder().String(text)) }
}

func TestADumpIsReadHoweverItWasSaved(t *testing.T) {
	a, b := configMap("a"), configMap("b")
	want := stored(must(load(listOf(a, b))))
	untyped := strings.NewReplacer(`"apiVersion":"v1",`, "", `"kind":"ConfigMap",`, "")
	layouts := map[string]string{
		"indented List": indented(listOf(a, b)), "array": indented("[" + a + "," + b + "]"), "JSON Lines": a + "\n" + b + "\n",
		"objects in a row": indented(a) + indented(b), "Lists in a row": listOf(a) + listOf() + listOf(b),
		"array of Lists": "[" + listOf(a) + "," + listOf(b) + "]",
		"overlap":        listOf(a, b, a), "typed list": `{"kind":"ConfigMapList","apiVersion":"v1","items":[` + untyped.Replace(a+","+b) + "]}",
		"YAML List": asYAML(listOf(a, b)), "YAML documents": "# saved\n---\n" + asYAML(a) + "---\n---\n" + asYAML(b) + "...\n",
		"YAML Lists appended": asYAML(listOf(a)) + asYAML(listOf()) + asYAML(listOf(b)), "YAML objects appended": asYAML(a) + asYAML(b),
		"YAML sequence": asYAML("[" + a + "," + b + "]"), "YAML with no last newline": strings.TrimSpace(asYAML(listOf(a, b))),
		"YAML in flow style": "kind: List\nitems: [" + a + ", " + b + "]\n", "JSON documents in YAML": "---\n" + a + "\n---\n" + b + "\n",
		"KYAML List": asKYAML(listOf(a, b)), "KYAML objects": asKYAML(a) + asKYAML(b),
		"KYAML Lists":         asKYAML(listOf(a)) + asKYAML(listOf()) + asKYAML(listOf(b)),
		"YAML indented items": "kind: List\napiVersion: v1\nitems:\n  - " + a + "\n  - " + b + "\n",
		"YAML aliases": "- " + strings.Replace(a, "["+entry+"]", " &id001 ["+entry+"]", 1) +
			"\n- " + strings.Replace(b, "["+entry+"]", " *id001 ", 1) + "\n",
	}
	encodings := map[string]func(string) string{
		"plain": func(s string) string { return s }, "gzip": gzipped, "BOM": func(s string) string { return "\ufeff" + s },
		"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 with no BOM": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"a note on top":      func(s string) string { return "// prod, before the upgrade\n" + s },
		"warnings": func(s string) string {
			return "Warning: v1beta2 is deprecated: use v1\nW1225 10:00:00.1 7 warnings.go:70] old\n\n" + s
		},
	}
	for layout, text := range layouts {
		for encoding, encode := range encodings {
			if taken, err := load(encode(text)); err != nil || stored(taken) != want {
				t.Errorf("%s, %s: %v", layout, encoding, err)
			}
		}
	}
}

func TestAnyTextInAnObjectSurvivesEverySyntaxAndReadSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a -:#\n\"'\\{}[],é*&"))).Draw(t, "value")
		quoted := string(must(json.Marshal(value)))
		list := listOf(strings.Replace(configMap("a"), `"name"`, `"labels":{"x":`+quoted+`},"name"`, 1), configMap("b"))
		for _, text := range []string{list, indented(list), asYAML(list), asKYAML(list)} {
			trickle := File{Path: "x", Open: func() (io.ReadCloser, error) {
				return io.NopCloser(iotest.OneByteReader(strings.NewReader(text))), nil
			}}
			taken, err := Files(context.Background(), []File{trickle}, FileOptions{})
			if err != nil || len(taken.Contexts[0].Objects) != 2 || taken.Contexts[0].Objects[0].Labels.Get("x") != value {
				t.Fatalf("%v from\n%s", err, text)
			}
		}
	})
}

func TestBadDumpsNameTheFileAndTheCause(t *testing.T) {
	list := listOf(configMap("a"), configMap("b"))
	yamlList, kyamlList, packed := asYAML(list), asKYAML(list), gzipped(list)
	for text, cause := range map[string]string{
		"": "empty", "No resources found\n": "empty", list[:len(list)/2]: "cut off", list[:len(list)-1]: "cut off",
		packed[:len(packed)-20]:                          "cut off",
		yamlList[:strings.Index(yamlList, "kind: List")]: "cut off", yamlList[:len(yamlList)/2]: "cut off",
		strings.ReplaceAll(yamlList, "\n", "\r"): "bare CR", strings.ReplaceAll(yamlList, "\n  ", "\n\t"): "with a tab",
		kyamlList[:strings.Index(kyamlList, "  }, {")]: "cut off", kyamlList[:len(kyamlList)-2]: "cut off",
		asYAML(configMap("a")) + "---\napiVersion: v1\nkind: Con":     "cut off",
		"NAMESPACE   NAME   AGE   READY\nflux   apps   1d   True\n":   "kubectl table",
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`:    "--show-managed-fields",
		"error: You must be logged in to the server (Unauthorized)\n": "must be logged in",
		"<html><body>Sign in</body></html>\n":                         "no Kubernetes object",
		`{"schemaVersion": 1, "findings": []}`:                        "this is a report",
		"PK\x03\x04":                                                  "zip archive",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), "dir/prod.json") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gave %v, want %q", text, err, cause)
		}
	}
}

func TestAFileThatIsPassedOverLeavesItsContextIncomplete(t *testing.T) {
	list := listOf(configMap("a"), configMap("b"))
	whole := stored(must(load(list)))
	cutDump := fileOf("prod.json", list[:len(list)-60])
	cutSnapshot := fileOf("prod.snapshot", whole[:len(whole)-20])
	for name, files := range map[string][]File{
		"a dump": {cutDump}, "one of two dumps": {fileOf("prod.yaml", asYAML(list)), cutDump}, "a snapshot": {cutSnapshot},
		"a snapshot beside a dump":       {cutSnapshot, fileOf("prod.json", list)},
		"a snapshot beside an older one": {cutSnapshot, fileOf("old.snapshot", whole)},
	} {
		got := must(Files(t.Context(), append(files, fileOf("test.json", list)), FileOptions{PassOver: true, WholeCluster: true})).Contexts
		if len(got) != 2 || !strings.Contains(fmt.Sprint(got[0].Failure, got[0].Unread), "cut off") || len(got[1].Objects) != 2 ||
			got[1].Unread != nil {
			t.Errorf("%s gave %+v and %+v", name, got[0], got[len(got)-1])
		}
	}
}

func TestAStatusOfTheWrongShapeCostsOnlyItsApplier(t *testing.T) {
	for _, status := range []string{`[]`, `{"conditions":{}}`, `{"conditions":[7]}`, `{"inventory":{"entries":[{"id":[]}]}}`, `{"history":"x"}`} {
		applier := `{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"name":"apps"},"status":` + status + `}`
		got := must(load(listOf(configMap("a"), applier))).Contexts[0]
		if len(got.Objects) != 1 || len(got.Unread) != 1 || got.Unread[0].Name != "apps" || !strings.Contains(got.Unread[0].Reason, "was expected") {
			t.Errorf("%s gave %+v", status, got)
		}
	}
}

func TestOneMalformedEntryCostsNoOther(t *testing.T) {
	a, z := configMap("a"), configMap("z")
	badEntry := func(entry string) string {
		return strings.Replace(configMap("m"), `"managedFields":[`, `"managedFields":[`+entry+",", 1)
	}
	for text, objects := range map[string]int{
		listOf(a, "null", z): 2, listOf(a, `{"kind":"Pod","apiVersion":"v1"}`, z): 2, listOf(a, `{"kind": tru}`, z): 2,
		asYAML(listOf(a, listOf(configMap("m")), z)): 2, listOf(a, listOf(listOf(configMap("m"))), z): 2,
		a + "\n" + configMap("m")[:70] + "\n" + z + "\n":                                     2,
		asYAML(a) + "---\nkind: [unclosed\n---\n" + asYAML(z):                                2,
		"Error from server (Forbidden): alerts is forbidden\n" + listOf(a, z):                2,
		listOf(a, badEntry(`"text"`), z):                                                     3,
		listOf(a, badEntry(`{"manager":"x","operation":"Update","time":7}`), z):              3,
		listOf(a, badEntry(`{"manager":"x","operation":"Update","fieldsV1":{"k:{":{}}}`), z): 3,
	} {
		taken, err := load(text)
		if err != nil {
			t.Errorf("%v from %s", err, text)
			continue
		}
		got := taken.Contexts[0]
		if len(got.Objects) != objects || len(got.Unread) != 1 ||
			slices.ContainsFunc(got.Objects, func(o *snapshot.Object) bool { return len(o.Entries) != 1 }) {
			t.Errorf("%d objects and %v from %s", len(got.Objects), got.Unread, text)
		}
	}
}

func TestOfOverlappingDumpsTheNewerCopyWins(t *testing.T) {
	version := func(number string) string {
		return strings.Replace(configMap("a"), `"name"`, `"labels":{"v":"`+number+`"},"resourceVersion":"`+number+`","name"`, 1)
	}
	for _, order := range [][]string{{version("9"), version("10")}, {version("10"), version("9")}} {
		if got := must(load(order...)).Contexts[0]; got.Name != "prod" || len(got.Objects) != 1 || got.Objects[0].Labels.Get("v") != "10" {
			t.Errorf("%s has %v", got.Name, got.Objects[0].Labels)
		}
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestNoContentReachesASnapshot(t *testing.T) {
	const secret = "hunter2"
	taken := must(load(strings.NewReplacer("SECRET", secret, "ENTRY", entry).Replace(`
apiVersion: v1
kind: Secret
metadata:
  name: s
  managedFields: [ENTRY]
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"SECRET"}}'
    kapp.k14s.io/original: '{"data":"SECRET"}'
    influxdb.io/token: SECRET
data: {password: SECRET}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: h, annotations: {example.com/key: SECRET}}
spec: {values: {password: SECRET}}
status: {conditions: [{type: Ready, status: "False", message: SECRET}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: k}
spec:
  postBuild: {substitute: {password: SECRET}}
  patches:
    - patch: '{kind: Secret, metadata: {name: s}, stringData: {name: SECRET}} # SECRET'
    - patch: '[{op: add, path: /spec/values/db/name, value: SECRET}, {op: add, path: /spec/env/-, value: {name: A, value: SECRET}},
        {op: test, path: /a, value: SECRET}]'
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: r}
spec:
  inputs: [{password: SECRET}]
  resourcesTemplate: "fluxcd.controlplane.io/reconcile: << fail inputs.password >>"
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: p}
status: {exportedInputs: [{password: SECRET}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: g}
spec: {url: "https://me:SECRET@example.com", suspend: SECRET}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kustomize-controller}
spec: {template: {spec: {containers: [{image: "x/kustomize-controller:v1.9.4", args: [--token=SECRET, --override-manager, k9s]}]}}}
---
kind: Secret
data: *SECRET
`)))
	if text := stored(taken); strings.Contains(text, secret) || !strings.Contains(text, `"overrideManagers":["k9s"]`) ||
		len(taken.Contexts[0].Objects) != 6 {
		t.Errorf("the snapshot holds:\n%s", text)
	}
}

func TestShardsMergeAndWhatIsMissingOrOldIsAFailure(t *testing.T) {
	now := time.Date(2026, 12, 25, 2, 0, 0, 0, time.UTC)
	fleet := []string{"d", "c", "b", "a"}
	shard := func(index int, age time.Duration) File {
		names, part := Share(fleet, index, 3)
		taken := &snapshot.Snapshot{TakenAt: now.Add(-age), Shard: part}
		for _, name := range names {
			taken.Contexts = append(taken.Contexts, &snapshot.Context{Name: name})
		}
		return fileOf("shard", stored(taken))
	}
	failures := func(options FileOptions, files ...File) (got string) {
		for _, c := range must(Files(t.Context(), files, options)).Contexts {
			got += fmt.Sprintf("%s:%.9s ", c.Name, c.Failure)
		}
		return got
	}
	for want, got := range map[string]string{
		"a: b: c: d: ":          failures(FileOptions{}, shard(2, 0), shard(0, 0), shard(1, 0)),
		"a: b:shard 1/3 c: d: ": failures(FileOptions{}, shard(0, 0), shard(2, 0)),
		"a: b: c:shard 2/3 d: ": failures(FileOptions{}, shard(0, 0), shard(1, 0), shard(2, 24*time.Hour)),
		"a: b: c:its newes d: ": failures(FileOptions{NotBefore: now.Add(-time.Hour)}, shard(0, 0), shard(1, 0), shard(2, 2*time.Hour)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
