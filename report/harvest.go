package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// examplesKept is how many findings of a cause are named: its example, and a few others.
const examplesKept = 5

// harvest is what judging some neighbouring objects gave. One goroutine fills it.
type harvest struct {
	packer *packer
	shelf  *shelf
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
	return &harvest{packer: takePacker(), tallyAt: map[causeKey]int{}, waived: map[*Waiver]int{}, owned: map[string]*ManagerUse{}, teams: map[string]bool{}}
}

func (h *harvest) keep(f found) {
	at := h.packer.put(f)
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
	if t.count++; f.Change == New {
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

// seal ends the filling.
func (h *harvest) seal(context string) {
	h.shelf, h.packer, h.tallyAt = h.packer.seal(context), nil, nil
}
