// Package findings gathers what the rules find, and adds it up.
package findings

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/packed"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
)

// ChunkResult is what judging some neighbouring objects gave. One goroutine fills it.
type ChunkResult struct {
	// Examined counts the objects that the rules looked at.
	Examined   int
	Population model.Population
	// WantsReleases is set if Helm's stored release would settle a verdict.
	WantsReleases bool

	findings, examined           *packed.Encoder
	findingsBlock, examinedBlock *packed.Block
	examinedRow                  model.Finding
	// tallies are in the order in which their causes first came up.
	tallies []tally
	tallyAt map[causeKey]int
	// waived counts each waiver's matches, before the filters on findings.
	waived policy.Uses
	owned  map[string]*api.ManagerUse
	teams  map[string]bool
}

type causeKey struct {
	rule             *check.Rule
	summary, within  string
	severity         model.Severity
	verdict          model.Verdict
	category         model.Category
	waived, filtered bool
}

// tally counts the findings of one cause, and remembers where the first is.
type tally struct {
	causeKey
	count, new, harms int
	contested         bool
	first             packed.Position
}

// NewChunkResult returns an empty result.
func NewChunkResult() *ChunkResult {
	return &ChunkResult{
		findings: packed.NewEncoder(), tallyAt: map[causeKey]int{}, waived: policy.Uses{}, owned: map[string]*api.ManagerUse{},
		teams: map[string]bool{},
	}
}

// Add applies the policy to a finding and counts it. It keeps the finding if the filter takes it.
func (r *ChunkResult) Add(f check.Found, p *policy.Policy, circumstances policy.Circumstances) {
	rankedByRule := f.Severity
	p.Apply(f.Finding, circumstances, r.waived)
	key := causeKey{rule: f.Check, severity: f.Severity, verdict: f.Verdict, category: f.Category, waived: f.Waiver != nil}
	key.filtered = circumstances.OutOfScope || !model.TakesFinding(&p.Filter, f.Finding)
	if !key.filtered {
		key.summary, key.within = f.Summary, f.Within
	}
	t := r.tallyOf(key)
	if !key.filtered {
		r.WantsReleases = r.WantsReleases || f.Verdict == model.Unknown && f.Needs.Has(inputs.HelmReleases)
		f.Contested = t.contested
		at := r.findings.Put(f.Finding)
		if t.count == 0 {
			t.first = at
		}
	}
	t.count++
	if f.Change == model.New {
		t.new++
	}
	if rankedByRule != model.Info || f.Severity != model.Info {
		t.harms++
	}
}

func (r *ChunkResult) tallyOf(key causeKey) *tally {
	i, known := r.tallyAt[key]
	if !known {
		i, r.tallies = len(r.tallies), append(r.tallies, tally{causeKey: key, contested: isContested(key)})
		r.tallyAt[key] = i
	}
	return &r.tallies[i]
}

// isContested reports whether such findings are counted by their verdict.
func isContested(key causeKey) bool {
	var counts model.Counts
	(&tally{causeKey: causeKey{rule: key.rule, verdict: key.verdict}, count: 1}).addTo(&counts)
	return counts.Undone+counts.Deferred+counts.Stays+counts.CannotTell > 0
}

// Examine counts an object that the rules look at, with what its managers own.
func (r *ChunkResult) Examine(object *snapshot.Object, team string) {
	r.Examined++
	r.teams[team] = true
	for i, entry := range object.Entries {
		use := r.owned[entry.Manager]
		if use == nil {
			use = &api.ManagerUse{}
			r.owned[entry.Manager] = use
		}
		if !slices.ContainsFunc(object.Entries[:i], func(e snapshot.Entry) bool { return e.Manager == entry.Manager }) {
			use.Objects++
		}
		for range entry.Fields.Leaves() {
			use.Fields++
		}
	}
}

// ListExamined keeps the pass's object, as a finding that says nothing.
func (r *ChunkResult) ListExamined(p *check.Pass, team string) {
	row := &r.examinedRow
	*row = model.Finding{Context: p.Cluster.Label, Team: team, Object: p.ObjectOf(p.Object), Managers: row.Managers[:0]}
	if len(p.Claims) > 0 {
		row.Applier = p.ApplierOf(p.Claims[0].Applier)
	}
	for _, entry := range p.Entries {
		if !slices.Contains(row.Managers, entry.Manager) {
			row.Managers = append(row.Managers, entry.Manager)
		}
	}
	if r.examined == nil {
		r.examined = packed.NewEncoder()
	}
	r.examined.Put(row)
}

// Seal ends the filling.
func (r *ChunkResult) Seal() {
	r.findingsBlock = r.findings.Seal()
	if r.examined != nil {
		r.examinedBlock = r.examined.Seal()
	}
	r.findings, r.examined, r.tallyAt = nil, nil, nil
}

// SeeTeam notes a team that has a finding.
func (r *ChunkResult) SeeTeam(team string) { r.teams[team] = true }
