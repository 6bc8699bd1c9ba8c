package yamljson

import (
	"bytes"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func BenchmarkConvert(b *testing.B) {
	object := bytes.TrimRight(bytes.Split(testbed.Recording(b, "verdicts/after.json"), []byte("\n"))[1], ",")
	text, err := kubeyaml.JSONToYAML(object)
	if err != nil {
		b.Fatal(err)
	}
	testbed.Compare(b, len(text), map[string]func() error{
		"ours": func() error {
			root, err := Parse(text)
			if err == nil {
				_, err = Convert(root, len(text))
			}
			return err
		},
		"sigs.k8s.io/yaml": func() error {
			_, err := kubeyaml.YAMLToJSON(text)
			return err
		},
	})
}
