package packed

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"weak"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// opened is a Block's content. The findings' texts are parts of its own, and so keep it in memory.
type opened struct {
	*Block
	allText string
	numbers []byte
	lists   []string
}

// decoder reads a Block.
type decoder struct {
	*opened
	at       int
	appliers map[span]*model.Applier
	common   [11]*string
	// steps and their sentences are the last finding's, which the next one often shares.
	steps     model.Advice
	sentences string
}

// open shares the content with any other reader that still has it, since a run writes its formats side by side.
func (b *Block) open() *decoder {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := &decoder{opened: b.inUse.Value(), appliers: map[span]*model.Applier{}}
	if d.opened != nil {
		return d
	}
	e := NewEncoder() // For its buffer.
	defer e.release()
	var err error
	if e.bytes, err = s2.Decode(e.bytes[:cap(e.bytes)], b.compressed); err != nil {
		panic("a block of findings cannot read its own bytes: " + err.Error())
	}
	d.opened = &opened{b, string(e.bytes[:b.textSize]), bytes.Clone(e.bytes[b.textSize:]), make([]string, b.listed)}
	for i := range d.lists {
		d.text(&d.lists[i])
	}
	b.inUse = weak.Make(d.opened)
	return d
}

func (d *decoder) next(f *model.Finding) {
	eachField(f, d, &d.common)
	if steps := f.Steps.Run(""); steps != d.steps {
		d.steps, d.sentences = steps, steps.Sentences()
	}
	f.Advice, f.Command = model.Advice{Prose: d.sentences, Command: f.Steps.Command}.Text()
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.numbers[d.at:])
	d.at += size
	return int(n)
}

func (d *decoder) span() span {
	from := d.number()
	return span{from, from + d.number()}
}

func (d *decoder) unique(text *string) { d.text(text) }

func (d *decoder) text(text *string) {
	at := d.span()
	*text = d.allText[at.from:at.to]
}

func (d *decoder) list(texts *[]string) {
	*texts = nil
	if at := d.span(); at.from < at.to {
		*texts = d.lists[at.from:at.to:at.to]
	}
}

func (d *decoder) texts(texts ...*string) {
	at := d.span()
	for i, text := range texts {
		*text = d.lists[at.from+i]
	}
}

func (d *decoder) values(values *[]model.Value) {
	at := d.span()
	*values = nil
	for parts := range slices.Chunk(d.lists[at.from:at.to], 3) {
		*values = append(*values, model.Value{Field: parts[0], Declared: parts[1], Live: parts[2]})
	}
}

func (d *decoder) places(places *[]model.Place) {
	at := d.span()
	*places = nil
	for parts := range slices.Chunk(d.lists[at.from:at.to], 8) {
		line, _ := strconv.Atoi(parts[5]) // The encoder wrote it.
		*places = append(*places, model.Place{
			Field: parts[0], Source: parts[1], File: parts[2], Key: parts[3], URL: parts[4], Line: line,
			IsDefault: parts[6] == "true", IsInAdvice: parts[7] == "true",
		})
	}
}

func (d *decoder) applier(applier **model.Applier) {
	at := d.span()
	*applier = d.appliers[at]
	if parts := d.lists[at.from:at.to]; *applier == nil && len(parts) > 0 {
		*applier = &model.Applier{Context: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3], Path: parts[4], Revision: parts[5]}
		d.appliers[at] = *applier
	}
}

func (d *decoder) rest(f *model.Finding) {
	f.Time = snapshot.Time(d.number()).UTC()
	rest := d.extras[d.number()]
	f.FirstSeen, f.Waiver, f.Contested = rest.firstSeen, rest.waiver, rest.contested
}

// At returns one finding.
func (b *Block) At(at Position) *model.Finding {
	d, f := b.open(), new(model.Finding)
	d.at = d.records[at.Urgency].from + at.offset
	d.next(f)
	return f
}
