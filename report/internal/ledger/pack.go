package ledger

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// A register's line is put together from zstd frames, so that its parts can be made on every core.

// PackedChanges are items of a JSON list, compressed. They take a tenth of the memory of the changes.
type PackedChanges []byte

const changesInAFrame = 512

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10)) // The options are valid.
	return encoder
})

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// packInside compresses what is between the brackets of a list or an object.
func packInside[T any](value T) []byte {
	text, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(text)
	text.Reset()
	_ = json.MarshalWrite(text, value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // Its types all encode.
	return bytes.Clone(compressor().EncodeAll(text.Bytes()[1:text.Len()-1], text.AvailableBuffer()))
}

// Pack returns the changes in their order.
func Pack(changes []*SeenChange) []PackedChanges {
	shares := slices.Collect(slices.Chunk(changes, changesInAFrame))
	packed := make([]PackedChanges, len(shares))
	parallel.Each(context.Background(), shares, func(i int, share []*SeenChange) { packed[i] = packInside(share) })
	return packed
}

// PutCluster stores a register, unless it is empty.
func PutCluster(l *Ledger, kept *ClusterRegister) {
	if len(kept.Readings)+len(kept.Hours)+len(kept.Seen)+len(kept.Packed)+len(kept.Writes)+len(kept.LogGaps) == 0 {
		return
	}
	frameOf := func(text string) []byte { return compressor().EncodeAll([]byte(text), nil) }
	rest := *kept
	rest.Format, rest.Seen = ledgerFormat, nil
	frames := [][]byte{frameOf("{"), packInside(&rest), frameOf(`,"seen":[`)}
	for i, changes := range append(Pack(kept.Seen), kept.Packed...) {
		if i > 0 {
			frames = append(frames, frameOf(","))
		}
		frames = append(frames, changes)
	}
	if l.clusters == nil {
		l.clusters = map[string]packedCluster{}
	}
	l.clusters[kept.Context] = packedCluster{append(frames, frameOf("]}")), kept.lostRuns()}
}
