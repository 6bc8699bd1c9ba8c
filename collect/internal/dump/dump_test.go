package dump_test

import (
	"archive/tar"
	"context"
	"flag"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(text string) string { return Must(unicode.UTF16(order, bom).NewEncoder().String(text)) }
}

func TestADumpIsReadHoweverItWasSaved(t *testing.T) {
	a, b := ConfigMap("a"), ConfigMap("b")
	want := Stored(Must(Load(ListOf(a, b))))
	untyped := strings.NewReplacer(`"apiVersion":"v1",`, "", `"kind":"ConfigMap",`, "")
	layouts := map[string]string{
		"indented List": Indented(ListOf(a, b)), "array": Indented("[" + a + "," + b + "]"), "JSON Lines": a + "\n" + b + "\n",
		"objects in a row": Indented(a) + Indented(b), "Lists in a row": ListOf(a) + ListOf() + ListOf(b),
		"array of Lists": "[" + ListOf(a) + "," + ListOf(b) + "]",
		"overlap":        ListOf(a, b, a), "typed list": `{"kind":"ConfigMapList","apiVersion":"v1","items":[` + untyped.Replace(a+","+b) + "]}",
		"YAML List": AsYAML(ListOf(a, b)), "YAML documents": "# saved\n---\n" + AsYAML(a) + "---\n---\n" + AsYAML(b) + "...\n",
		"YAML Lists appended": AsYAML(ListOf(a)) + AsYAML(ListOf()) + AsYAML(ListOf(b)), "YAML objects appended": AsYAML(a) + AsYAML(b),
		"YAML sequence": AsYAML("[" + a + "," + b + "]"), "YAML with no last newline": strings.TrimSpace(AsYAML(ListOf(a, b))),
		"YAML in flow style": "kind: List\nitems: [" + a + ", " + b + "]\n", "JSON documents in YAML": "---\n" + a + "\n---\n" + b + "\n",
		"KYAML List": AsKYAML(ListOf(a, b)), "KYAML objects": AsKYAML(a) + AsKYAML(b),
		"KYAML with no marker":   strings.TrimPrefix(AsKYAML(ListOf(a, b)), "---\n"),
		"flow style on one line": "{kind: List, apiVersion: v1, items: [" + a + ", " + b + "]}\n",
		"KYAML Lists":            AsKYAML(ListOf(a)) + AsKYAML(ListOf()) + AsKYAML(ListOf(b)),
		"YAML indented items":    "kind: List\napiVersion: v1\nitems:\n  - " + a + "\n  - " + b + "\n",
		"YAML aliases": "- " + strings.Replace(a, "["+Entry+"]", " &id001 ["+Entry+"]", 1) +
			"\n- " + strings.Replace(b, "["+Entry+"]", " *id001 ", 1) + "\n",
	}
	encodings := map[string]func(string) string{
		"plain": func(s string) string { return s }, "gzip": Gzipped, "BOM": func(s string) string { return "\ufeff" + s },
		"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),

		"a note on top": func(s string) string { return "// prod, before the upgrade\n" + s },
		"warnings": func(s string) string {
			return "Warning: v1beta2 is deprecated: use v1\nW1225 10:00:00.1 7 warnings.go:70] old\n\n" + s
		},
	}
	for layout, text := range layouts {
		for encoding, encode := range encodings {
			if snap, err := Load(encode(text)); err != nil || Stored(snap) != want {
				t.Errorf("%s, %s: %v", layout, encoding, err)
			}
		}
	}
}

func TestAnyTextInAnObjectSurvivesEverySyntaxAndReadSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a -:#\n\"'\\{}[],é*&"))).Draw(t, "value")
		quoted := string(Must(json.Marshal(value)))
		list := ListOf(strings.Replace(ConfigMap("a"), `"name"`, `"labels":{"x":`+quoted+`},"name"`, 1), ConfigMap("b"))
		for _, text := range []string{list, Indented(list), AsYAML(list), AsKYAML(list)} {
			trickle := collect.File{Path: "x", Open: func() (io.ReadCloser, error) {
				return io.NopCloser(iotest.OneByteReader(strings.NewReader(text))), nil
			}}
			snap, err := collect.Files(context.Background(), []collect.File{trickle}, collect.FileOptions{})
			if err != nil || len(snap.Contexts[0].Objects) != 2 || snap.Contexts[0].Objects[0].Labels.Get("x") != value {
				t.Fatalf("%v from\n%s", err, text)
			}
		}
	})
}

func TestBadDumpsNameTheFileAndTheCause(t *testing.T) {
	list := ListOf(ConfigMap("a"), ConfigMap("b"))
	yamlList, kyamlList, packed := AsYAML(list), AsKYAML(list), Gzipped(list)
	var bundle strings.Builder
	if err := tar.NewWriter(&bundle).AddFS(fstest.MapFS{"prod.json": {Data: []byte(list)}}); err != nil {
		t.Fatal(err)
	}
	for text, cause := range map[string]string{
		bundle.String(): "tar archive", Gzipped(bundle.String()): "tar archive",
		"": "empty", "No resources found\n": "empty", list[:len(list)/2]: "cut off", list[:len(list)-1]: "cut off",
		packed[:len(packed)-20]:                          "cut off",
		yamlList[:strings.Index(yamlList, "kind: List")]: "cut off", yamlList[:len(yamlList)/2]: "cut off",
		strings.ReplaceAll(yamlList, "\n", "\r"): "bare CR", strings.ReplaceAll(yamlList, "\n  ", "\n\t"): "with a tab",
		kyamlList[:strings.Index(kyamlList, "  }, {")]: "cut off", kyamlList[:len(kyamlList)-2]: "cut off",
		AsYAML(ConfigMap("a")) + "---\napiVersion: v1\nkind: Con":     "cut off",
		"NAMESPACE   NAME   AGE   READY\nflux   apps   1d   True\n":   "kubectl table",
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`:    "--show-managed-fields",
		"error: You must be logged in to the server (Unauthorized)\n": "refused the credentials",
		"<html><body>Sign in</body></html>\n":                         "no Kubernetes object",
		`{"schemaVersion": 1, "findings": []}`:                        "this is a report",
		"PK\x03\x04":                                                  "zip archive",
	} {
		if _, err := Load(text); err == nil || !strings.Contains(err.Error(), "dir/prod.json") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gave %v, want %q", text, err, cause)
		}
	}
}
