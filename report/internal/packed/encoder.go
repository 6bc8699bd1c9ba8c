package packed

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Encoder fills a Block. It writes each distinct text and list once, and a record of numbers for each finding.
type Encoder struct {
	bytes, compressed, record []byte
	listed                    []span
	records                   [model.Urgencies][]byte
	extras                    []extra

	textAt    map[string]span
	listAt    map[uint64]span
	applierAt map[*model.Applier]span
	extraAt   map[extra]int

	finding model.Finding
	common  [11]*string
	joined  []string
}

// encoders are used again, since their buffers and maps would be most of an audit's garbage.
var encoders = sync.Pool{New: func() any {
	return &Encoder{textAt: map[string]span{}, listAt: map[uint64]span{}, applierAt: map[*model.Applier]span{}, extraAt: map[extra]int{}}
}}

const largestReused = 8 << 20

// NewEncoder returns an empty encoder.
func NewEncoder() *Encoder {
	e, _ := encoders.Get().(*Encoder)
	return e
}

func (e *Encoder) release() {
	e.bytes, e.listed, e.extras = e.bytes[:0], e.listed[:0], nil
	for i := range e.records {
		e.records[i] = e.records[i][:0]
	}
	clear(e.textAt)
	clear(e.listAt)
	clear(e.applierAt)
	clear(e.extraAt)
	if cap(e.bytes) < largestReused {
		encoders.Put(e)
	}
}

// Put adds a finding.
func (e *Encoder) Put(f *model.Finding) Position {
	rank := model.Urgency(f)
	at := Position{rank, len(e.records[rank])}
	e.finding, e.record = *f, e.records[rank]
	eachField(&e.finding, e, &e.common)
	e.records[rank] = e.record
	return at
}

func appendSpan(record []byte, at span) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(record, uint64(at.from)), uint64(at.to-at.from))
}

func (e *Encoder) write(text string) span {
	e.bytes = append(e.bytes, text...)
	return span{len(e.bytes) - len(text), len(e.bytes)}
}

func (e *Encoder) writeOnce(text string) span {
	at, found := e.textAt[text]
	if !found {
		at = e.write(text)
		e.textAt[text] = at
	}
	return at
}

// longList is the length past which the texts of a list are not looked for elsewhere.
const longList = 256

var listSeed = maphash.MakeSeed()

func (e *Encoder) writeList(texts ...string) span {
	if len(texts) == 0 {
		return span{}
	}
	var key uint64
	for _, text := range texts {
		key = key*31 + maphash.String(listSeed, text)
	}
	at := e.listAt[key]
	if !slices.EqualFunc(e.listed[at.from:at.to], texts, func(known span, text string) bool { return string(e.bytes[known.from:known.to]) == text }) {
		at = span{len(e.listed), len(e.listed) + len(texts)}
		write := e.writeOnce
		if len(texts) > longList {
			write = e.write
		}
		for _, text := range texts {
			e.listed = append(e.listed, write(text))
		}
		e.listAt[key] = at
	}
	return at
}

func (e *Encoder) unique(text *string)  { e.record = appendSpan(e.record, e.write(*text)) }
func (e *Encoder) text(text *string)    { e.record = appendSpan(e.record, e.writeOnce(*text)) }
func (e *Encoder) list(texts *[]string) { e.record = appendSpan(e.record, e.writeList(*texts...)) }

func (e *Encoder) texts(texts ...*string) {
	e.joined = e.joined[:0]
	for _, text := range texts {
		e.joined = append(e.joined, *text)
	}
	e.list(&e.joined)
}

func (e *Encoder) applier(applier **model.Applier) {
	a := *applier
	at, found := e.applierAt[a]
	if !found && a != nil {
		at = e.writeList(a.Context, a.Kind, a.Namespace, a.Name, a.Path, a.Revision)
		e.applierAt[a] = at
	}
	e.record = appendSpan(e.record, at)
}

func (e *Encoder) rest(f *model.Finding) {
	var seconds int64
	if !f.Time.IsZero() {
		seconds = f.Time.Unix()
	}
	rest := extra{f.FirstSeen, f.Waiver, f.Contested}
	number, found := e.extraAt[rest]
	if !found {
		number, e.extras = len(e.extras), append(e.extras, rest)
		e.extraAt[rest] = number
	}
	e.record = binary.AppendUvarint(binary.AppendUvarint(e.record, uint64(seconds)), uint64(number))
}

// Seal returns the block, and ends the encoder's use.
func (e *Encoder) Seal() *Block {
	defer e.release()
	block := &Block{textSize: len(e.bytes), listed: len(e.listed), extras: e.extras}
	for _, at := range e.listed {
		e.bytes = appendSpan(e.bytes, at)
	}
	for rank, records := range e.records {
		e.bytes = append(e.bytes, records...)
		block.records[rank] = span{len(e.bytes) - len(records) - block.textSize, len(e.bytes) - block.textSize}
	}
	e.compressed = s2.Encode(e.compressed[:cap(e.compressed)], e.bytes)
	block.compressed = bytes.Clone(e.compressed)
	return block
}

func (e *Encoder) values(values *[]model.Value) {
	e.joined = e.joined[:0]
	for _, v := range *values {
		e.joined = append(e.joined, v.Field, v.Declared, v.Live)
	}
	e.list(&e.joined)
}

func (e *Encoder) places(places *[]model.Place) {
	e.joined = e.joined[:0]
	for _, p := range *places {
		e.joined = append(e.joined, p.Field, p.Source, p.File, p.Key, p.URL, strconv.Itoa(p.Line), strconv.FormatBool(p.IsDefault))
	}
	e.list(&e.joined)
}
