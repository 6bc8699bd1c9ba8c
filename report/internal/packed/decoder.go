package packed

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// decoder reads a Block. Its findings' texts are parts of its own, and so keep it in memory.
type decoder struct {
	*Block
	allText  string
	numbers  []byte
	at       int
	lists    []string
	appliers map[span]*model.Applier
	common   [11]*string
	// steps and their sentences are the last finding's, which the next one often shares.
	steps     model.Advice
	sentences string
}

func (b *Block) open() *decoder {
	e := NewEncoder() // For its buffer.
	defer e.release()
	var err error
	if e.bytes, err = s2.Decode(e.bytes[:cap(e.bytes)], b.compressed); err != nil {
		panic("a block of findings cannot read its own bytes: " + err.Error())
	}
	d := &decoder{
		Block: b, allText: string(e.bytes[:b.textSize]), numbers: bytes.Clone(e.bytes[b.textSize:]),
		lists: make([]string, b.listed), appliers: map[span]*model.Applier{},
	}
	for i := range d.lists {
		d.text(&d.lists[i])
	}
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
	for parts := range slices.Chunk(d.lists[at.from:at.to], 7) {
		line, _ := strconv.Atoi(parts[5]) // The encoder wrote it.
		*places = append(*places,
			model.Place{Field: parts[0], Source: parts[1], File: parts[2], Key: parts[3], URL: parts[4], Line: line, IsDefault: parts[6] == "true"})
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
