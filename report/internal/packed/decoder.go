package packed

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Decoder reads a Block. Its findings' texts are parts of its own, and so keep it in memory.
type Decoder struct {
	*Block
	allText  string
	numbers  []byte
	at       int
	lists    []string
	appliers map[span]*model.Applier
	common   [10]*string
	// steps and their sentences are the last finding's, which the next one often shares.
	steps     model.Advice
	sentences string
}

// Open unpacks the block.
func (b *Block) Open() *Decoder {
	e := NewEncoder() // For its buffer.
	defer e.release()
	var err error
	if e.bytes, err = s2.Decode(e.bytes[:cap(e.bytes)], b.compressed); err != nil {
		panic("a block of findings cannot read its own bytes: " + err.Error())
	}
	d := &Decoder{
		Block: b, allText: string(e.bytes[:b.textSize]), numbers: bytes.Clone(e.bytes[b.textSize:]),
		lists: make([]string, b.listed), appliers: map[span]*model.Applier{},
	}
	for i := range d.lists {
		d.text(&d.lists[i])
	}
	return d
}

func (d *Decoder) next(f *model.Finding) {
	eachField(f, d, &d.common)
	if steps := f.Steps.Run(""); steps != d.steps {
		d.steps, d.sentences = steps, steps.Sentences()
	}
	f.Advice, f.Command = model.Advice{Prose: d.sentences, Command: f.Steps.Command}.Text()
}

func (d *Decoder) number() int {
	n, size := binary.Uvarint(d.numbers[d.at:])
	d.at += size
	return int(n)
}

func (d *Decoder) span() span {
	from := d.number()
	return span{from, from + d.number()}
}

func (d *Decoder) unique(text *string) { d.text(text) }

func (d *Decoder) text(text *string) {
	at := d.span()
	*text = d.allText[at.from:at.to]
}

func (d *Decoder) list(texts *[]string) {
	*texts = nil
	if at := d.span(); at.from < at.to {
		*texts = d.lists[at.from:at.to:at.to]
	}
}

func (d *Decoder) texts(texts ...*string) {
	at := d.span()
	for i, text := range texts {
		*text = d.lists[at.from+i]
	}
}

func (d *Decoder) values(values *[]model.Value) {
	at := d.span()
	*values = nil
	for parts := range slices.Chunk(d.lists[at.from:at.to], 3) {
		*values = append(*values, model.Value{Field: parts[0], Declared: parts[1], Live: parts[2]})
	}
}

func (d *Decoder) applier(applier **model.Applier) {
	at := d.span()
	*applier = d.appliers[at]
	if parts := d.lists[at.from:at.to]; *applier == nil && len(parts) > 0 {
		*applier = &model.Applier{Context: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3], Path: parts[4], Revision: parts[5]}
		d.appliers[at] = *applier
	}
}

func (d *Decoder) rest(f *model.Finding) {
	f.Time = snapshot.Time(d.number()).UTC()
	rest := d.extras[d.number()]
	f.FirstSeen, f.Waiver = rest.firstSeen, rest.waiver
}

// Detached returns a finding that does not keep its block in memory.
func (d *Decoder) Detached(at Position) *model.Finding {
	f := new(model.Finding)
	d.at = d.records[at.urgency].from + at.offset
	d.next(f)
	eachField(f, cloner{}, &d.common)
	f.Advice, f.Command = f.Steps.Text()
	return f
}

// cloner gives each text memory of its own.
type cloner struct{}

func (cloner) text(text *string)     { *text = strings.Clone(*text) }
func (c cloner) unique(text *string) { c.text(text) }
func (cloner) rest(*model.Finding)   {}

func (c cloner) texts(texts ...*string) {
	for _, text := range texts {
		c.text(text)
	}
}

func (c cloner) list(texts *[]string) {
	*texts = slices.Clone(*texts)
	for i := range *texts {
		c.text(&(*texts)[i])
	}
}

func (c cloner) applier(applier **model.Applier) {
	if *applier != nil {
		a := **applier
		c.texts(&a.Context, &a.Kind, &a.Namespace, &a.Name, &a.Path, &a.Revision)
		*applier = &a
	}
}

func (c cloner) values(values *[]model.Value) {
	for i := range *values {
		c.texts(&(*values)[i].Field, &(*values)[i].Declared, &(*values)[i].Live)
	}
}
