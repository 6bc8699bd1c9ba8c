// Package check runs rules on one object at a time, and turns what they say into findings.
package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Rule is one check, with its documentation.
type Rule struct {
	model.Rule
	// Evidence is what its findings rest on. A finding is resolved only if that was read again, so a rule that states none resolves nothing.
	Evidence Evidence
	// Count picks the count that its findings add to. It returns nil for none.
	Count func(*model.Counts, model.Verdict) *int
	// OfMissing is set for a rule that runs on the objects that an applier lists and that are not there, and on no other.
	OfMissing bool
	Run       func(*Pass)
}

// Pass is what a rule sees: one object, and a place to report.
type Pass struct {
	advice.Adviser
	Now time.Time
	// OwnerChanges are the changes of owner that an archive remembers of the object's fields.
	OwnerChanges []stored.OwnerChange
	// Records are what the last archived run knew of the object's findings.
	Records []stored.FindingRecord

	// Rule is the one that is running.
	Rule *Rule

	// idContext is the context name that ids are made from. For a baseline it is that of its counterpart.
	idContext string
	found     []Found
	// scratch is used again for each object.
	scratch []*model.Finding
	used    int
	groups  ByVerdict
}

// NewPass returns a pass for the objects of one context. Set its Subject before each Run.
func NewPass(idContext string, now time.Time, cache *advice.StringCache) *Pass {
	return &Pass{Adviser: advice.Adviser{Subject: new(verdict.Subject), StringCache: cache}, Now: now, idContext: idContext}
}

// Run runs the rules on the subject. The result is valid until the next Run.
func (p *Pass) Run(rules []*Rule) []Found {
	p.found, p.used = p.found[:0], 0
	for _, p.Rule = range rules {
		if p.Rule.OfMissing == p.Missing {
			p.Rule.Run(p)
		}
	}
	return p.found
}

// Draft is what a rule says; the pass fills in the rest.
type Draft struct {
	Severity model.Severity
	// Category defaults to a hazard.
	Category model.Category
	// Entry is the write that the finding is about. It gives the id's manager, the time and the users.
	Entry *snapshot.Entry
	// Managers, Users and Time default to the entry's.
	Managers, Users []string
	Time            time.Time
	Fields          []snapshot.Path
	Values          []model.Value
	// Outcome gives the verdict, with its applier, and replaces the evidence and assumptions.
	Outcome *verdict.Outcome
	// Applier defaults to the outcome's, else the object's first.
	Applier               *verdict.Applier
	Evidence, Assumptions []string
	// Opening, if set, is a sentence before Message that says what Summary does.
	Summary, Opening, Message string
	Advice                    advice.Advice
	Headline                  model.Headline
	Harm                      model.Harm
	// Undo is the command that takes the change back now.
	Undo string
	// PartOf is the id of the finding that names the action behind this one.
	PartOf string
}

// Report adds a finding of the running rule.
func (p *Pass) Report(d Draft) {
	found := Found{Finding: p.blank(), Check: p.Rule, Entry: d.Entry, Paths: d.Fields}
	if d.Entry != nil {
		found.Manager, d.Time, d.Users = d.Entry.Manager, p.TimeOf(d.Entry), p.UsersOf(d.Entry)
		if d.Managers == nil {
			d.Managers = []string{found.Manager}
		}
	}
	*found.Finding = model.Finding{
		ID: FindingID(p.idContext, p.Rule.ID, p.Ref(), found.Manager), Rule: p.Rule.ID, Severity: d.Severity,
		Category: cmp.Or(d.Category, model.Hazard),
		Context:  p.Cluster.Label, Object: p.ObjectOf(p.Object), Fields: p.FieldNames(d.Fields), Managers: d.Managers, Users: d.Users, Time: d.Time,
		Values: d.Values, Evidence: d.Evidence, Assumptions: d.Assumptions, Summary: d.Summary, Message: d.Message,
		Steps: d.Advice, PartOf: d.PartOf, Headline: d.Headline, Harm: d.Harm,
	}
	if d.Opening != "" {
		found.Message, found.Detail = p.Phrase(d.Opening, " ", d.Message), d.Message
	}
	if outcome := d.Outcome; outcome != nil {
		found.Verdict, found.Within, found.Needs = outcome.Verdict, words.Duration(outcome.Within), outcome.Needs
		found.Evidence, found.Assumptions = outcome.Evidence, outcome.Assumptions
		if outcome.Claim != nil && d.Applier == nil {
			d.Applier = outcome.Claim.Applier
		}
	}
	if d.Applier == nil && len(p.Claims) > 0 {
		d.Applier = p.Claims[0].Applier
	}
	found.Applier, found.Undo = p.ApplierOf(d.Applier), d.Undo
	found.DeclaredAt = p.Places(d.Applier, d.Fields)
	if len(found.DeclaredAt) > 0 {
		found.Steps = advice.WithPlaces(found.Steps, found.DeclaredAt)
	}
	if i := slices.IndexFunc(p.found, func(other Found) bool { return other.ID == found.ID && other.Verdict == found.Verdict }); i >= 0 {
		p.found[i] = combined(p.found[i], found)
	} else {
		p.found = append(p.found, found)
	}
}

func (p *Pass) blank() *model.Finding {
	if p.used == len(p.scratch) {
		p.scratch = append(p.scratch, new(model.Finding))
	}
	p.used++
	return p.scratch[p.used-1]
}
