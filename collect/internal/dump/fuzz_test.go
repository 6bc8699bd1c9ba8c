package dump

import (
	"bufio"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
	"sigs.k8s.io/yaml/kyaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var samples = []string{
	`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","labels":{"a":"é\n"},"creationTimestamp":"2026-12-25T10:00:00Z",
	"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{\"data\":[{\"name\":1}]}"},"managedFields":[
	{"manager":"m","operation":"Update","time":"2026-12-25T10:00:00Z","fieldsV1":{"f:data":{".":{},"k:{\"name\":1}":{}}}}]}}`,
	`{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"name":"k","managedFields":[{"operation":"Apply"}]},
	"spec":{"patches":[{"patch":"[{op: add, path: /a, value: 1}]"}],"postBuild":{"substitute":{"a":"b"}}},
	"status":{"conditions":[{"type":"Ready","status":"True"}],"inventory":{"entries":[{"id":"_a__ConfigMap"}]},
	"history":[{"lastReconciled":"2026-12-25T10:00:00Z","lastReconciledDuration":"1s"}]}}`,
	`{"apiVersion":"fluxcd.controlplane.io/v1","kind":"ResourceSet","metadata":{"name":"r","managedFields":[{"operation":"Apply"}]},
	"spec":{"inputs":[{"a":"b"}],"resourcesTemplate":
	"{apiVersion: v1, kind: Pod, metadata: {name: << inputs.a >>, annotations: {fluxcd.controlplane.io/reconcile: disabled}}}"}}`,
	`{"apiVersion":"source.toolkit.fluxcd.io/v1","kind":"GitRepository","metadata":{"name":"g","managedFields":[{"operation":"Apply"}]},
	"spec":{"suspend":true,"ignore":"*"},"status":{"artifact":{"path":"a"}}}`,
}

// checksumOf returns "" unless the whole dump could be read.
func checksumOf(t *testing.T, text string) string {
	var builder decode.Builder
	if Read(bufio.NewReader(strings.NewReader(text)), "dump", 0, func() *decode.Decoder { return decode.NewDecoder(new(snapshot.Pool)) },
		&builder) != nil {
		return ""
	}
	context := &snapshot.Context{Origin: snapshot.Dump}
	builder.Finish(context)
	sum, err := snapshot.FileChecksum(&snapshot.Snapshot{Contexts: []*snapshot.Context{context}})
	if err != nil {
		t.Fatalf("what was read cannot be stored: %v", err)
	}
	if len(context.Unread) > 0 {
		return ""
	}
	return sum
}

func FuzzDump(f *testing.F) {
	for _, object := range samples {
		list := `{"apiVersion":"v1","items":[` + object + "," + samples[0] + `],"kind":"List"}`
		var flow strings.Builder
		block, err := yaml.JSONToYAML([]byte(list))
		if err != nil || new(kyaml.Encoder).FromYAML(strings.NewReader(string(block)), &flow) != nil {
			f.Fatalf("a sample cannot be converted: %s", object)
		}
		for _, text := range []string{object, list, string(block), flow.String()} {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		sum, indented := checksumOf(t, text), jsontext.Value(text)
		// Of two copies of an object the later line wins, so only a lone object must read the same however it is laid out.
		if sum != "" && strings.Count(text, `"apiVersion"`) == 1 && indented.Indent(jsontext.WithIndent("    ")) == nil &&
			checksumOf(t, string(indented)) != sum {
			t.Fatal("indenting it changed what was read")
		}
	})
}
