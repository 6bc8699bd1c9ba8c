package report

import (
	"iter"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// urgencies is how many ranks urgency gives.
const urgencies = 32

// urgency ranks unwaived above waived, then by severity, then by verdict.
func urgency(f *Finding) int {
	rank := max(f.Severity.rank(), 0)*5 + f.Verdict.rank() + 1
	if f.Waiver == nil {
		rank += urgencies / 2
	}
	return rank
}

// shelf holds the findings of some neighbouring objects as compressed bytes, in a twentieth of the memory that Findings take:
// a fleet can have more findings than objects. A packer fills it.
type shelf struct {
	context string
	// packed holds every distinct text end to end, then the spans of the listed texts, then the records of each urgency.
	packed    []byte
	proseSize int
	listed    int
	records   [urgencies]span
	standings []standing
}

// span is a part of a shelf's bytes, or of its listed texts.
type span struct{ from, to int }

// position is where a finding's record begins among those of its urgency.
type position struct{ urgency, offset int }

// standing is the part of a finding that is no text.
type standing struct {
	firstSeen time.Time
	waiver    *Waiver
}

// openShelf is a shelf that can be read. Its findings' texts are parts of its own, and so keep it in memory.
type openShelf struct {
	*shelf
	bytes    string
	lists    []string
	appliers map[span]*Applier
	at       int
}

func (s *shelf) open() *openShelf {
	p := takePacker()
	defer p.release()
	var err error
	if p.prose, err = s2.Decode(p.prose[:cap(p.prose)], s.packed); err != nil {
		panic("a shelf cannot read its own bytes: " + err.Error())
	}
	o := &openShelf{shelf: s, bytes: string(p.prose), lists: make([]string, s.listed), appliers: map[span]*Applier{}, at: s.proseSize}
	for i := range o.lists {
		o.lists[i] = o.text()
	}
	return o
}

// number reads what binary.AppendUvarint wrote.
func (o *openShelf) number() (n int) {
	for shift := 0; ; shift += 7 {
		next := o.bytes[o.at]
		o.at, n = o.at+1, n|int(next&0x7f)<<shift
		if next < 0x80 {
			return n
		}
	}
}

func (o *openShelf) span() span {
	from := o.number()
	return span{from, from + o.number()}
}

func (o *openShelf) text() string {
	at := o.span()
	return o.bytes[at.from:at.to]
}

func (o *openShelf) list() []string {
	at := o.span()
	if at.from == at.to {
		return nil
	}
	return o.lists[at.from:at.to:at.to]
}

func (o *openShelf) applier() *Applier {
	at := o.span()
	applier := o.appliers[at]
	if parts := o.lists[at.from:at.to]; applier == nil && len(parts) > 0 {
		applier = &Applier{parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]}
		o.appliers[at] = applier
	}
	return applier
}

// next reads a record as packer.put wrote it.
func (o *openShelf) next(f *Finding) {
	kind := o.list()
	f.Rule = kind[0]
	f.Severity = Severity(kind[1])
	f.Verdict = Verdict(kind[2])
	f.Within = kind[3]
	f.Change = Change(kind[4])
	f.Team = kind[5]
	f.Context, f.Object = o.context, Object{kind[6], kind[7], o.text(), o.text()}
	f.ID, f.Summary, f.Message = o.text(), o.text(), o.text()
	f.Advice, f.Command = advice{o.text(), o.text()}.render()
	f.Fields = o.list()
	f.Managers = o.list()
	f.Users = o.list()
	f.Evidence = o.list()
	f.Assumptions = o.list()
	f.Applier, f.Time = o.applier(), snapshot.Time(o.number()).UTC()
	rest := o.standings[o.number()]
	f.FirstSeen, f.Waiver = rest.firstSeen, rest.waiver
}

// detached returns a finding that does not keep its shelf in memory.
func (o *openShelf) detached(at position) *Finding {
	f := new(Finding)
	o.at = o.records[at.urgency].from + at.offset
	o.next(f)
	texts := []*string{
		&f.ID, &f.Rule, (*string)(&f.Severity), (*string)(&f.Verdict), &f.Within, (*string)(&f.Change), &f.Team, &f.Summary, &f.Message,
		&f.Advice, &f.Command,
		&f.Object.APIVersion, &f.Object.Kind, &f.Object.Namespace, &f.Object.Name,
	}
	if f.Applier != nil {
		a := *f.Applier
		f.Applier = &a
		texts = append(texts, &a.Context, &a.Kind, &a.Namespace, &a.Name, &a.Path, &a.Revision)
	}
	for _, list := range []*[]string{&f.Fields, &f.Managers, &f.Users, &f.Evidence, &f.Assumptions} {
		*list = append([]string(nil), *list...)
		for i := range *list {
			texts = append(texts, &(*list)[i])
		}
	}
	for _, text := range texts {
		*text = strings.Clone(*text)
	}
	return f
}

// shelves are the findings of one context, in the order of its objects.
type shelves []*shelf

// inOrder yields the findings of one context after another's.
func inOrder(contexts ...shelves) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for _, findings := range contexts {
			if !findings.worstFirst(yield) {
				return
			}
		}
	}
}

// worstFirst keeps the order of findings that are equally urgent. It reports whether yield wanted them all.
func (all shelves) worstFirst(yield func(Finding) bool) bool {
	opened := make([]*openShelf, len(all))
	var f Finding
	for rank := urgencies - 1; rank >= 0; rank-- {
		for i, s := range all {
			records := s.records[rank]
			if records.from == records.to {
				continue
			}
			if opened[i] == nil {
				opened[i] = s.open()
			}
			o := opened[i]
			for o.at = records.from; o.at < records.to; {
				o.next(&f)
				if !yield(f) {
					return false
				}
			}
		}
	}
	return true
}
