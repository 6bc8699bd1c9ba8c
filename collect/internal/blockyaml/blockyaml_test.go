package blockyaml

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const deployment = `# Source: app/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    checksum/config: "0123"
  labels:
    app.kubernetes.io/version: 1.2.3
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
      - args:
        - --port=80
        - |
          echo one

          echo two
        image: example.com/app:1.2.3
        name: app
        resources:
          limits:
            cpu: 100m
        command: [sh, "-c", 1]
        lifecycle: {a: b, c: "d:1", e: true}
        securityContext: {}
      hostNetwork: false
`

var reused Parser

// agrees reports whether the text was simple, and fails if the library then reads it otherwise.
func agrees(t interface {
	Fatalf(format string, args ...any)
}, text string) bool {
	got, simple := reused.parseSimple(text)
	if want, err := parseAny(text); simple && (err != nil || !reflect.DeepEqual(got, want)) {
		t.Fatalf("%q is\n%#v, and to the library\n%#v, %v", text, got, want, err)
	}
	return simple
}

func TestAnOrdinaryManifestNeedsNoLibrary(t *testing.T) {
	if !agrees(t, deployment) {
		t.Error("it was handed on")
	}
}

func TestWhatIsReadByItselfIsReadAsTheLibraryDoes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n ", "\n  ", "\n    ", " ", "- ", "-", ": ", ":", "a", "b: ", "|", "|-", "#", " #", `"`, "'", "0", "1", "1e3", ".", "0x", "_",
		"~", "yes",
		"Off", "null", "{}", "[]", "{", "}", "[", "]", "---", "--", "<<", "2026-01-02", "12:30", "m", "/", "%", "&", "*", "!", "?", ",", ">", "@",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := deployment
			for range rapid.IntRange(1, 3).Draw(t, "edits") {
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				to := min(len(text), from+rapid.IntRange(0, 6).Draw(t, "length"))
				text = text[:from] + strings.Join(rapid.SliceOfN(pieces, 0, 3).Draw(t, "pieces"), "") + text[to:]
			}
			agrees(t, text)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(deployment)
	f.Add("a:\n- b: 1\n  c: |-\n    d\n- 'e'\n")
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text) })
}

func BenchmarkParse(b *testing.B) {
	by := func(parse func(string) (map[string]any, error)) func() error {
		return func() error {
			_, err := parse(deployment)
			return err
		}
	}
	testbed.Compare(b, len(deployment), map[string]func() error{"ours": by(reused.Parse), "sigs.k8s.io": by(parseAny)})
}
