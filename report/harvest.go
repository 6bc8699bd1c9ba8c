package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// examplesKept is how many findings of a cause are named: its example, and a few others.
const examplesKept = 5

// harvest is what judging some neighbouring objects gave. One goroutine fills it.
type harvest struct {
	findings, examined *packer
	// The packers end as shelves.
	findingsShelf, examinedShelf *shelf
	// tallies are in the order in which their causes first came up.
	tallies  []tally
	tallyAt  map[causeKey]int
	resolved []*Finding
	history  History
	// waived counts each waiver's matches, before the filters on findings.
	waived map[*Waiver]int
	owned  map[string]*ManagerUse
	teams  map[string]bool
}

type causeKey struct {
	rule, summary, within string
	urgency               int
}

// tally counts the findings of one cause, and remembers where the first few are.
type tally struct {
	causeKey
	count, new int
	examples   [examplesKept]position
}

func newHarvest() *harvest {
	return &harvest{
		findings: takePacker(), tallyAt: map[causeKey]int{}, waived: map[*Waiver]int{}, owned: map[string]*ManagerUse{}, teams: map[string]bool{},
	}
}

func (h *harvest) keep(f found) {
	at := h.findings.put(f)
	key := causeKey{f.Rule, f.Summary, f.Within, at.urgency}
	i, known := h.tallyAt[key]
	if !known {
		i, h.tallies = len(h.tallies), append(h.tallies, tally{causeKey: key})
		h.tallyAt[key] = i
	}
	t := &h.tallies[i]
	if t.count < examplesKept {
		t.examples[t.count] = at
	}
	t.count++
	if f.Change == New {
		t.new++
	}
}

func (h *harvest) countOwnership(object *snapshot.Object) {
	for i, entry := range object.Entries {
		use := h.owned[entry.Manager]
		if use == nil {
			use = &ManagerUse{}
			h.owned[entry.Manager] = use
		}
		if !slices.ContainsFunc(object.Entries[:i], func(e snapshot.Entry) bool { return e.Manager == entry.Manager }) {
			use.Objects++
		}
		for range entry.Fields.Leaves() {
			use.Fields++
		}
	}
}

// listExamined packs an object as a finding that says nothing.
func (h *harvest) listExamined(p *pass, team string) {
	row := Finding{Team: team, Object: p.objectOf(p.Object), Managers: make([]string, 0, len(p.Entries))}
	if len(p.Claims) > 0 {
		row.Applier = p.applierOf(p.Claims[0].Applier)
	}
	for _, entry := range p.Entries {
		if !slices.Contains(row.Managers, entry.Manager) {
			row.Managers = append(row.Managers, entry.Manager)
		}
	}
	if h.examined == nil {
		h.examined = takePacker()
	}
	h.examined.put(found{Finding: &row})
}

// seal ends the filling.
func (h *harvest) seal(context string) {
	h.findingsShelf = h.findings.seal(context)
	if h.examined != nil {
		h.examinedShelf = h.examined.seal(context)
	}
	h.findings, h.examined, h.tallyAt = nil, nil, nil
}
