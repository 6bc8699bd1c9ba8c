package dump

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func BenchmarkWorkers(b *testing.B) {
	text := bytes.Repeat(testbed.Recording(b, "verdicts/after.json"), 10)
	work := func(decoder *decode.Decoder, p piece) { _, _ = decoder.Decode(p.text, snapshot.Type{}) }
	testbed.Compare(b, len(text), map[string]func() error{
		"ours": func() error { //nolint:unparam // Compare takes ways that can fail.
			var pool snapshot.Pool
			w := startWorkers(func() *decode.Decoder { return decode.NewDecoder(&pool) }, work)
			for line := range bytes.Lines(text) {
				w.add(piece{text: line})
			}
			w.finish()
			return nil
		},
		"errgroup": func() error {
			var group errgroup.Group
			var pool snapshot.Pool
			decoders := sync.Pool{New: func() any { return decode.NewDecoder(&pool) }}
			group.SetLimit(runtime.GOMAXPROCS(0))
			for line := range bytes.Lines(text) {
				p := piece{text: bytes.Clone(line)}
				group.Go(func() error {
					decoder, _ := decoders.Get().(*decode.Decoder)
					defer decoders.Put(decoder)
					work(decoder, p)
					return nil
				})
			}
			return group.Wait()
		},
	})
}
