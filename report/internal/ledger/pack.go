package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// A register's line is put together from zstd frames, so that its parts can be made on every core.

// PackedChanges are items of a JSON list, compressed. They take a tenth of the memory of the changes.
type PackedChanges []byte

const changesInAFrame = 512

var compressors = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(256<<10)) // The options are valid.
	return encoder
}}

// frameOf compresses a text and then each value, with commas between the values.
func frameOf[T any](text string, values ...T) []byte {
	var frame bytes.Buffer
	out, _ := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(out)
	out.Reset(&frame)
	fmt.Fprint(out, text)
	for i, value := range values {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		_ = json.MarshalWrite(out, value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // Its types all encode.
	}
	_ = out.Close() // A buffer takes every write.
	return bytes.Clone(frame.Bytes())
}

func textFrame(text string) []byte { return frameOf[*SeenChange](text) }

// Pack returns the changes in their order.
func Pack(changes []*SeenChange) []PackedChanges {
	shares := slices.Collect(slices.Chunk(changes, changesInAFrame))
	packed := make([]PackedChanges, len(shares))
	parallel.Each(context.Background(), shares, func(i int, share []*SeenChange) { packed[i] = frameOf("", share...) })
	return packed
}

// PutCluster stores a register, unless it is empty.
func PutCluster(l *Ledger, kept *ClusterRegister) {
	if len(kept.Readings)+len(kept.Hours)+len(kept.Seen)+len(kept.Packed)+len(kept.Writes)+len(kept.LogGaps) == 0 {
		return
	}
	rest := *kept
	rest.Format, rest.Seen, rest.Writes = ledgerFormat, nil, nil
	opening, _ := json.Marshal(&rest, jsontext.AllowInvalidUTF8(true)) // Its types all encode.
	frames := stored.Frames{frameOf(strings.TrimSuffix(string(opening), "}")+`,"writes":[`, kept.Writes...), textFrame(`],"seen":[`)}
	for i, changes := range append(Pack(kept.Seen), kept.Packed...) {
		if i > 0 {
			frames = append(frames, textFrame(","))
		}
		frames = append(frames, changes)
	}
	if l.clusters == nil {
		l.clusters = map[string]packedCluster{}
	}
	l.clusters[kept.Context] = packedCluster{append(frames, textFrame("]}")), kept.lostRuns()}
}
