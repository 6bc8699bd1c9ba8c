package stored

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Parts hold some texts for each object, in the order of the objects. Each part is compressed alone,
// so that every core can go through a range of objects, and has only one part in memory.
type Parts []Part

// Part is some neighbouring objects. Its Data has the identity of each, and a List of its texts.
type Part struct {
	Last snapshot.Ref `json:"last"`
	Data []byte       `json:"data"`
}

// Range is the objects from one up to another, which is not among them. The zero Range has all objects.
type Range struct {
	From   snapshot.Ref
	Before *snapshot.Ref
}

// A part ends with the object that fills it. The rest of its buffer is for that, and for its compressed copy.
const partSize, bufferSize = 128 << 10, 160 << 10

// The options are valid.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(partSize), zstd.WithEncoderCRC(false))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

// Compress returns a text as one zstd frame.
func Compress(text []byte) []byte {
	return bytes.Clone(compressor().EncodeAll(text, text[len(text):]))
}

// Decompress appends what Compress was given. The file that held it has a checksum, so there is no error to tell.
func Decompress(to, frame []byte) []byte {
	text, _ := decompressor().DecodeAll(frame, to)
	return text
}

// Packer makes Parts of objects that come in their order.
type Packer struct {
	parts   Parts
	pending Coder
	last    snapshot.Ref
}

// Add copies an object's texts. It leaves out an object that has none.
func (p *Packer) Add(object snapshot.Ref, texts [][]byte) {
	if len(texts) == 0 {
		return
	}
	p.last, p.pending.text = object, slices.Grow(p.pending.text, max(0, bufferSize-len(p.pending.text)))
	refLayout(&p.pending, &p.last)
	List(&p.pending, &texts, bytesOf)
	if len(p.pending.text) >= partSize {
		p.Finish()
	}
}

// Finish returns the parts of all that was added.
func (p *Packer) Finish() Parts {
	if text := p.pending.text; len(text) > 0 {
		p.parts, p.pending.text = append(p.parts, Part{p.last, Compress(text)}), text[:0]
	}
	return p.parts
}

// Cursor goes forward through a range of objects. The texts that it returns are valid until its next call.
type Cursor struct {
	parts  Parts
	within Range
	// rest is what is left of the open part, after the names of the next object if isAtObject is set.
	rest       Coder
	buffer     []byte
	object     snapshot.Ref
	isAtObject bool
	texts      [][]byte
}

// Within returns a cursor at the start of a range.
func (p Parts) Within(objects Range) *Cursor {
	c := &Cursor{parts: p, within: objects}
	c.skipTo(objects.From)
	return c
}

// Before yields the objects that come before one or, with nil, all that are left.
func (c *Cursor) Before(limit *snapshot.Ref) iter.Seq2[snapshot.Ref, [][]byte] {
	return func(yield func(snapshot.Ref, [][]byte) bool) {
		for c.peek() && isBefore(c.object, limit) && isBefore(c.object, c.within.Before) {
			if !yield(c.object, c.take()) {
				return
			}
		}
	}
}

// Of returns an object's texts, and passes over the objects before it.
func (c *Cursor) Of(object snapshot.Ref) [][]byte {
	c.skipTo(object)
	if c.peek() && c.object == object {
		return c.take()
	}
	return nil
}

func isBefore(object snapshot.Ref, limit *snapshot.Ref) bool {
	return limit == nil || object.Compare(*limit) < 0
}

// skipTo opens no part that ends before the object.
func (c *Cursor) skipTo(object snapshot.Ref) {
	for {
		if len(c.rest.text) == 0 {
			c.parts = c.parts[sort.Search(len(c.parts), func(i int) bool { return !isBefore(c.parts[i].Last, &object) }):]
		}
		if !c.peek() || !isBefore(c.object, &object) {
			return
		}
		c.take()
	}
}

// peek reads the next object's names, and reports whether there is one.
func (c *Cursor) peek() bool {
	for !c.isAtObject && len(c.rest.text) == 0 && len(c.parts) > 0 {
		c.buffer = Decompress(slices.Grow(c.buffer[:0], bufferSize), c.parts[0].Data)
		c.rest, c.parts = Coder{c.buffer, true}, c.parts[1:]
	}
	if !c.isAtObject && len(c.rest.text) > 0 {
		refLayout(&c.rest, &c.object)
		c.isAtObject = true
	}
	return c.isAtObject
}

func (c *Cursor) take() [][]byte {
	count := c.rest.length(0)
	c.texts, c.isAtObject = slices.Grow(c.texts[:0], count)[:count], false
	for i := range c.texts {
		bytesOf(&c.rest, &c.texts[i])
	}
	return c.texts
}
