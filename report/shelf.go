package report

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// shelf holds findings in a fifth of the memory that they take as Findings: a large cluster has more findings than objects,
// and neighbours repeat most of their texts.
type shelf struct {
	context string
	items   []item
	// prose holds every text end to end, so that the collector sees one object and not thousands.
	prose  string
	lists  []string
	extras []extra
	*workbench
}

// span is a part of a shelf's prose or lists.
type span struct{ from, to uint32 }

// workbench is what filling a shelf takes. It is handed on to the next shelf.
type workbench struct {
	filling []item
	written []byte
	listed  []span
	textAt  map[string]span
	listAt  map[uint64]span
	hash    maphash.Hash
}

var workbenches = sync.Pool{New: func() any { return &workbench{textAt: map[string]span{}, listAt: map[uint64]span{}} }}

// item is a finding with its texts and lists as spans of its shelf. own is its id and its command, which no other shares.
type item struct {
	object                                  *snapshot.Object
	applier                                 *Applier
	time                                    snapshot.Time
	own, summary, message, advice           span
	fields, managers, evidence, assumptions span
	extra                                   uint32
	urgency                                 uint8
}

// extra is the rest of a finding, in which findings differ little.
type extra struct {
	rule, team, within, apiVersion string
	severity                       Severity
	verdict                        Verdict
	change                         Change
	firstSeen                      time.Time
	waiver                         *Waiver
	users                          span
}

func newShelf(context string) *shelf {
	bench, _ := workbenches.Get().(*workbench)
	return &shelf{context: context, workbench: bench}
}

func (s *shelf) write(first, second string) span {
	from := len(s.written)
	s.written = append(append(s.written, first...), second...)
	return span{uint32(from), uint32(len(s.written))}
}

func (s *shelf) text(text string) span {
	at, found := s.textAt[text]
	if !found {
		at = s.write(text, "")
		s.textAt[text] = at
	}
	return at
}

func (s *shelf) list(texts []string) span {
	s.hash.Reset()
	for _, text := range texts {
		s.hash.WriteString(text)
	}
	key := s.hash.Sum64()
	at := s.listAt[key]
	if !slices.EqualFunc(s.listed[at.from:at.to], texts, func(known span, text string) bool { return string(s.written[known.from:known.to]) == text }) {
		at = span{uint32(len(s.listed)), uint32(len(s.listed) + len(texts))}
		for _, text := range texts {
			s.listed = append(s.listed, s.text(text))
		}
		s.listAt[key] = at
	}
	return at
}

func (s *shelf) textOf(at span) string { return s.prose[at.from:at.to] }

func (s *shelf) listOf(at span) []string {
	if at.from == at.to {
		return nil
	}
	return s.lists[at.from:at.to:at.to]
}

func (s *shelf) put(f found, object *snapshot.Object) {
	const mostSearched = 64
	rest := extra{f.Rule, f.Team, f.Within, f.Object.APIVersion, f.Severity, f.Verdict, f.Change, f.FirstSeen, f.Waiver, s.list(f.Users)}
	from := max(0, len(s.extras)-mostSearched)
	at := slices.Index(s.extras[from:], rest)
	if at < 0 {
		at, s.extras = len(s.extras)-from, append(s.extras, rest)
	}
	next := item{
		object: object, applier: f.Applier, own: s.write(f.ID, f.advice.command), extra: uint32(from + at), urgency: uint8(urgency(f.Finding)),
		summary: s.text(f.Summary), message: s.text(f.Message), advice: s.text(f.advice.prose),
		fields: s.list(f.Fields), managers: s.list(f.Managers), evidence: s.list(f.Evidence), assumptions: s.list(f.Assumptions),
	}
	if !f.Time.IsZero() {
		next.time = snapshot.Time(f.Time.Unix())
	}
	s.filling = append(s.filling, next)
}

// seal ends the filling.
func (s *shelf) seal() {
	s.items, s.prose, s.lists = slices.Clone(s.filling), string(s.written), make([]string, len(s.listed))
	for i, at := range s.listed {
		s.lists[i] = s.textOf(at)
	}
	clear(s.filling)
	clear(s.textAt)
	clear(s.listAt)
	s.filling, s.written, s.listed = s.filling[:0], s.written[:0], s.listed[:0]
	workbenches.Put(s.workbench)
	s.workbench = nil
}

// slot is the place of one finding.
type slot struct {
	*shelf
	*item
}

// unpack returns the finding without its advice.
func (s slot) unpack() Finding {
	rest := &s.extras[s.extra]
	return Finding{
		ID: s.textOf(s.own)[:idLength], Rule: rest.rule, Severity: rest.severity, Context: s.context, Team: rest.team,
		Object: Object{rest.apiVersion, s.object.Kind, s.object.Namespace, s.object.Name},
		Fields: s.listOf(s.fields), Managers: s.listOf(s.managers), Users: s.listOf(rest.users), Time: s.time.UTC(), Applier: s.applier,
		Verdict: rest.verdict, Within: rest.within, Evidence: s.listOf(s.evidence), Assumptions: s.listOf(s.assumptions),
		Summary: s.textOf(s.summary), Message: s.textOf(s.message), Change: rest.change, FirstSeen: rest.firstSeen, Waiver: rest.waiver,
	}
}

func (s slot) finding() Finding {
	f := s.unpack()
	f.Advice, f.Command = advice{s.textOf(s.advice), s.textOf(s.own)[idLength:]}.render()
	return f
}

// detached returns a finding that does not keep its shelf in memory.
func (s slot) detached() *Finding {
	f := s.finding()
	for _, text := range []*string{&f.ID, &f.Summary, &f.Message, &f.Advice, &f.Command} {
		*text = strings.Clone(*text)
	}
	for _, list := range []*[]string{&f.Fields, &f.Managers, &f.Users, &f.Evidence, &f.Assumptions} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = strings.Clone(text)
		}
	}
	return &f
}

// shelved is findings in the order of a report.
type shelved []slot

func (findings shelved) all(yield func(Finding) bool) {
	for _, at := range findings {
		if !yield(at.finding()) {
			return
		}
	}
}

// worstFirst keeps the order of findings that are equally urgent.
func worstFirst(harvests []harvest) shelved {
	var counts, next [32]int
	for _, h := range harvests {
		for i := range h.shelf.items {
			counts[h.shelf.items[i].urgency]++
		}
	}
	total := 0
	for rank, count := range slices.Backward(counts[:]) {
		next[rank], total = total, total+count
	}
	ordered := make(shelved, total)
	for _, h := range harvests {
		for i := range h.shelf.items {
			rank := h.shelf.items[i].urgency
			ordered[next[rank]] = slot{h.shelf, &h.shelf.items[i]}
			next[rank]++
		}
	}
	return ordered
}

// urgency ranks from 0 to 31: unwaived above waived, then by severity, then by verdict.
func urgency(f *Finding) int {
	rank := max(f.Severity.rank(), 0)*5 + f.Verdict.rank() + 1
	if f.Waiver == nil {
		rank += 16
	}
	return rank
}
