package snapshot_test

import (
	"bytes"
	"cmp"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func BenchmarkSharing(b *testing.B) {
	text := testbed.Recording(b, "verdicts/after.json")
	var sets [][]byte
	for _, rest := range bytes.Split(text, []byte(`"fieldsV1":`))[1:] {
		value, _ := jsontext.NewDecoder(bytes.NewReader(rest)).ReadValue() // The recording is valid.
		sets = append(sets, value)
	}
	each := func(use func([]byte) error) (err error) {
		for _, set := range sets {
			err = cmp.Or(err, use(set))
		}
		return err
	}
	testbed.Compare(b, 0, map[string]func() error{
		"pool": func() error {
			var pool snapshot.Pool
			return each(func(set []byte) error {
				_, err := pool.Fields(set)
				return err
			})
		},
		"fieldpath": func() error {
			return each(func(set []byte) error { return new(fieldpath.Set).FromJSON(bytes.NewReader(set)) })
		},
	})
}
