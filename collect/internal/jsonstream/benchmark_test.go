package jsonstream

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func BenchmarkSplit(b *testing.B) {
	list := testbed.Recording(b, "verdicts/after.json")
	testbed.Compare(b, len(list), map[string]func() error{
		"ours": func() error {
			splitter := Splitter{Envelopes: []string{"items"}, MaxSize: 1 << 20, Value: func([]byte, int) error { return nil }}
			return splitter.Split(bytes.NewReader(list), 1)
		},
		"jsontext": func() (err error) {
			decoder := jsontext.NewDecoder(bytes.NewReader(list), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			for err == nil {
				if decoder.StackDepth() == 2 && decoder.PeekKind() == '{' {
					_, err = decoder.ReadValue()
				} else {
					_, err = decoder.ReadToken()
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		},
	})
}
