package report

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// shelf holds findings in a fifth of the memory that they take as Findings: a large cluster has more findings than objects,
// and neighbours repeat most of their texts.
type shelf struct {
	context string
	items   []item
	texts   []string
	lists   [][]string
	extras  []extra
	*workbench
}

// workbench is what filling a shelf takes. It is handed on to the next shelf.
type workbench struct {
	filling []item
	textAt  map[string]uint32
	listAt  map[uint64]uint32
	hash    maphash.Hash
}

var workbenches = sync.Pool{New: func() any { return &workbench{textAt: map[string]uint32{}, listAt: map[uint64]uint32{}} }}

// item is a finding with its texts and lists as positions on its shelf.
type item struct {
	object                                  *snapshot.Object
	applier                                 *Applier
	command                                 string
	time                                    snapshot.Time
	apiVersion, summary, message, prose     uint32
	fields, managers, evidence, assumptions uint32
	extra                                   uint32
	id                                      [idLength]byte
	urgency                                 uint8
}

// extra is the rest of a finding, in which findings differ little.
type extra struct {
	rule, team, within string
	severity           Severity
	verdict            Verdict
	change             Change
	firstSeen          time.Time
	waiver             *Waiver
	users              uint32
}

func newShelf(context string) *shelf {
	bench, _ := workbenches.Get().(*workbench)
	return &shelf{context: context, lists: [][]string{nil}, workbench: bench}
}

func (s *shelf) text(text string) uint32 {
	at, found := s.textAt[text]
	if !found {
		at = uint32(len(s.texts))
		s.texts, s.textAt[text] = append(s.texts, text), at
	}
	return at
}

func (s *shelf) list(texts []string) uint32 {
	if len(texts) == 0 {
		return 0
	}
	s.hash.Reset()
	for _, text := range texts {
		s.hash.WriteString(text)
	}
	key := s.hash.Sum64()
	if at := s.listAt[key]; slices.Equal(s.lists[at], texts) {
		return at
	}
	shared := make([]string, len(texts))
	for i, text := range texts {
		shared[i] = s.texts[s.text(text)]
	}
	s.lists, s.listAt[key] = append(s.lists, shared), uint32(len(s.lists))
	return s.listAt[key]
}

func (s *shelf) put(f found, object *snapshot.Object) {
	const mostSearched = 64
	rest := extra{f.Rule, f.Team, f.Within, f.Severity, f.Verdict, f.Change, f.FirstSeen, f.Waiver, s.list(f.Users)}
	from := max(0, len(s.extras)-mostSearched)
	at := slices.Index(s.extras[from:], rest)
	if at < 0 {
		at, s.extras = len(s.extras)-from, append(s.extras, rest)
	}
	next := item{
		object: object, applier: f.Applier, id: [idLength]byte([]byte(f.ID)), command: f.advice.command, extra: uint32(from + at), urgency: uint8(urgency(f.Finding)),
		apiVersion: s.text(f.Object.APIVersion), summary: s.text(f.Summary), message: s.text(f.Message), prose: s.text(f.advice.prose),
		fields: s.list(f.Fields), managers: s.list(f.Managers), evidence: s.list(f.Evidence), assumptions: s.list(f.Assumptions),
	}
	if !f.Time.IsZero() {
		next.time = snapshot.Time(f.Time.Unix())
	}
	s.filling = append(s.filling, next)
}

// seal ends the filling.
func (s *shelf) seal() {
	s.items = slices.Clone(s.filling)
	clear(s.filling)
	clear(s.textAt)
	clear(s.listAt)
	s.filling = s.filling[:0]
	workbenches.Put(s.workbench)
	s.workbench = nil
}

// slot is the place of one finding.
type slot struct {
	*shelf
	*item
}

// unpack returns the finding without its id and advice.
func (s slot) unpack() Finding {
	rest := &s.extras[s.extra]
	return Finding{
		Rule: rest.rule, Severity: rest.severity, Context: s.context, Team: rest.team,
		Object: Object{s.texts[s.apiVersion], s.object.Kind, s.object.Namespace, s.object.Name},
		Fields: s.lists[s.fields], Managers: s.lists[s.managers], Users: s.lists[rest.users], Time: s.time.UTC(), Applier: s.applier,
		Verdict: rest.verdict, Within: rest.within, Evidence: s.lists[s.evidence], Assumptions: s.lists[s.assumptions],
		Summary: s.texts[s.summary], Message: s.texts[s.message], Change: rest.change, FirstSeen: rest.firstSeen, Waiver: rest.waiver,
	}
}

func (s slot) finding() Finding {
	f := s.unpack()
	f.ID = string(s.id[:])
	f.Advice, f.Command = advice{s.texts[s.prose], s.command}.render()
	return f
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
