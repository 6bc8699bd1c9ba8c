package report

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// packer fills a shelf. It writes each distinct text and list once, and a record of numbers for each finding.
type packer struct {
	prose, compressed []byte
	listed            []span
	records           [urgencies][]byte
	standings         []standing

	textAt     map[string]span
	listAt     map[uint64]span
	applierAt  map[*Applier]span
	standingAt map[standing]int
}

// packers are used again, since their buffers and maps would be most of an audit's garbage.
var packers = sync.Pool{New: func() any {
	return &packer{textAt: map[string]span{}, listAt: map[uint64]span{}, applierAt: map[*Applier]span{}, standingAt: map[standing]int{}}
}}

func takePacker() *packer {
	p, _ := packers.Get().(*packer)
	return p
}

func (p *packer) release() {
	p.prose, p.listed, p.standings = p.prose[:0], p.listed[:0], nil
	for i := range p.records {
		p.records[i] = p.records[i][:0]
	}
	clear(p.textAt)
	clear(p.listAt)
	clear(p.applierAt)
	clear(p.standingAt)
	packers.Put(p)
}

// own writes a text that few findings share, and is so not worth looking up.
func (p *packer) own(text string) span {
	p.prose = append(p.prose, text...)
	return span{len(p.prose) - len(text), len(p.prose)}
}

func (p *packer) text(text string) span {
	at, found := p.textAt[text]
	if !found {
		at = p.own(text)
		p.textAt[text] = at
	}
	return at
}

var listSeed = maphash.MakeSeed()

func (p *packer) list(texts ...string) span {
	if len(texts) == 0 {
		return span{}
	}
	var key uint64
	for _, text := range texts {
		key = key*31 + maphash.String(listSeed, text)
	}
	at := p.listAt[key]
	if !slices.EqualFunc(p.listed[at.from:at.to], texts, func(known span, text string) bool { return string(p.prose[known.from:known.to]) == text }) {
		at = span{len(p.listed), len(p.listed) + len(texts)}
		for _, text := range texts {
			p.listed = append(p.listed, p.text(text))
		}
		p.listAt[key] = at
	}
	return at
}

func (p *packer) applier(a *Applier) span {
	at, found := p.applierAt[a]
	if !found && a != nil {
		at = p.list(a.Context, a.Kind, a.Namespace, a.Name, a.Path, a.Revision)
		p.applierAt[a] = at
	}
	return at
}

func (p *packer) standing(rest standing) int {
	number, found := p.standingAt[rest]
	if !found {
		number, p.standings = len(p.standings), append(p.standings, rest)
		p.standingAt[rest] = number
	}
	return number
}

func appendSpans(record []byte, spans ...span) []byte {
	for _, at := range spans {
		record = binary.AppendUvarint(binary.AppendUvarint(record, uint64(at.from)), uint64(at.to-at.from))
	}
	return record
}

// put writes a finding in the order that openShelf.next reads it.
func (p *packer) put(f found) position {
	var seconds int64
	if !f.Time.IsZero() {
		seconds = f.Time.Unix()
	}
	rank := urgency(f.Finding)
	at := position{rank, len(p.records[rank])}
	record := appendSpans(p.records[rank],
		p.list(f.Rule, string(f.Severity), string(f.Verdict), f.Within, string(f.Change), f.Team, f.Object.APIVersion, f.Object.Kind),
		p.text(f.Object.Namespace), p.own(f.Object.Name),
		p.own(f.ID), p.text(f.Summary), p.text(f.Message),
		p.text(f.advice.prose), p.own(f.advice.command),
		p.list(f.Fields...), p.list(f.Managers...), p.list(f.Users...), p.list(f.Evidence...), p.list(f.Assumptions...),
		p.applier(f.Applier),
	)
	p.records[rank] = binary.AppendUvarint(binary.AppendUvarint(record, uint64(seconds)), uint64(p.standing(standing{f.FirstSeen, f.Waiver})))
	return at
}

// seal returns the shelf, and ends the packer's use.
func (p *packer) seal(context string) *shelf {
	defer p.release()
	s := &shelf{context: context, proseSize: len(p.prose), listed: len(p.listed), standings: p.standings}
	p.prose = appendSpans(p.prose, p.listed...)
	for rank, records := range p.records {
		p.prose = append(p.prose, records...)
		s.records[rank] = span{len(p.prose) - len(records), len(p.prose)}
	}
	p.compressed = s2.Encode(p.compressed[:cap(p.compressed)], p.prose)
	s.packed = bytes.Clone(p.compressed)
	return s
}
