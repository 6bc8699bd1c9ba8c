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

// Encoder fills a Block. It writes a record of numbers for each finding, and each text and list once while it keeps coming up.
type Encoder struct {
	bytes, compressed, record []byte
	listed                    []span
	records                   [model.Urgencies][]byte
	extras                    []extra

	// textAt and listAt have the latest texts and lists, by their hash.
	textAt, listAt [4096]span
	applierAt      map[*model.Applier]span
	extraAt        map[extra]int

	common [11]*string
}

// encoders are used again, since their buffers would be most of an audit's garbage.
var encoders = sync.Pool{New: func() any { return &Encoder{applierAt: map[*model.Applier]span{}, extraAt: map[extra]int{}} }}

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
	clear(e.textAt[:])
	clear(e.listAt[:])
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
	e.record = e.records[rank]
	eachField(f, e, &e.common)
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

func (e *Encoder) holds(at span, text string) bool { return string(e.bytes[at.from:at.to]) == text }

var seed = maphash.MakeSeed()

func (e *Encoder) writeOnce(text string) span {
	if text == "" {
		return span{}
	}
	at := &e.textAt[maphash.String(seed, text)%uint64(len(e.textAt))]
	if !e.holds(*at, text) {
		*at = e.write(text)
	}
	return *at
}

func (e *Encoder) writeList(texts ...string) span {
	if len(texts) == 0 {
		return span{}
	}
	var hash uint64
	for _, text := range texts {
		hash *= 31
		if text != "" {
			hash += maphash.String(seed, text)
		}
	}
	at := &e.listAt[hash%uint64(len(e.listAt))]
	if !slices.EqualFunc(e.listed[at.from:at.to], texts, e.holds) {
		*at = span{len(e.listed), len(e.listed) + len(texts)}
		for _, text := range texts {
			e.listed = append(e.listed, e.writeOnce(text))
		}
	}
	return *at
}

func (e *Encoder) unique(text *string)  { e.record = appendSpan(e.record, e.write(*text)) }
func (e *Encoder) text(text *string)    { e.record = appendSpan(e.record, e.writeOnce(*text)) }
func (e *Encoder) list(texts *[]string) { e.record = appendSpan(e.record, e.writeList(*texts...)) }

func (e *Encoder) texts(texts ...*string) {
	joined := make([]string, 0, len(e.common))
	for _, text := range texts {
		joined = append(joined, *text)
	}
	e.list(&joined)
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
	e.compressed = slices.Grow(e.compressed[:0], s2.MaxEncodedLen(cap(e.bytes)))
	e.compressed = s2.Encode(e.compressed[:cap(e.compressed)], e.bytes)
	block.compressed = bytes.Clone(e.compressed)
	return block
}

func (e *Encoder) values(values *[]model.Value) {
	var joined []string
	for _, v := range *values {
		joined = append(joined, v.Field, v.Declared, v.Live)
	}
	e.list(&joined)
}

func (e *Encoder) places(places *[]model.Place) {
	var joined []string
	for _, p := range *places {
		joined = append(joined, p.Field, p.Source, p.File, p.Key, p.URL, strconv.Itoa(p.Line), strconv.FormatBool(p.IsDefault),
			strconv.FormatBool(p.IsInAdvice))
	}
	e.list(&joined)
}
