package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// pass is what a rule's check sees: one object, and a place to report.
type pass struct {
	*verdict.Subject
	*phrasebook
	now time.Time
	// idContext is the context name that ids are made from, which for a baseline is that of its counterpart.
	idContext string
	swings    []Swing
	// previewed is the claim of the applier that a preview is about.
	previewed *verdict.Claim
	rule      *Rule
	found     []found
	// scratch and groups are used again for each object.
	scratch []*Finding
	used    int
	groups  byVerdict
}

// found is a finding that is valid only until its pass runs again.
type found struct {
	*Finding
	// idManager is the manager that its id was made from.
	idManager string
	advice    advice
}

// kept returns the finding for good.
func (f found) kept() *Finding {
	finding := *f.Finding
	finding.Advice, finding.Command = f.advice.render()
	return &finding
}

// draft is what a check says; the pass fills in the rest.
type draft struct {
	severity Severity
	// entry is the write that the finding is about. It gives the id's manager, the time and the users.
	entry *snapshot.Entry
	// managers defaults to the entry's.
	managers []string
	fields   []snapshot.Path
	// outcome gives the verdict, with its applier, and replaces the evidence and assumptions.
	outcome *verdict.Outcome
	// applier defaults to the outcome's, else the object's first.
	applier               *verdict.Applier
	evidence, assumptions []string
	summary, message      string
	advice                advice
}

func (p *pass) run(list []*Rule) []found {
	p.found, p.used = p.found[:0], 0
	for _, p.rule = range list {
		p.rule.check(p)
	}
	return p.found
}

const idLength = 16

func findingID(context, rule string, object snapshot.Ref, manager string) string {
	text := make([]byte, 0, 256)
	for _, part := range [...]string{context, rule, object.Group, object.Kind, object.Namespace, object.Name, manager} {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	// The prefix keeps a spreadsheet from reading an id as a number.
	return string(hex.AppendEncode(append(text[:0], "fa"...), sum[:idLength/2-1]))
}

func (p *pass) report(d draft) {
	f := p.blank()
	f.Rule = p.rule.ID
	f.Severity = d.severity
	f.Context = p.Cluster.Label
	f.Object = p.objectOf(p.Object)
	f.Summary = d.summary
	f.Message = d.message
	idManager := ""
	if d.entry != nil {
		idManager = d.entry.Manager
		f.Time = d.entry.Time.UTC()
		f.Users = p.usersOf(d.entry)
		if d.managers == nil {
			d.managers = []string{idManager}
		}
	}
	if outcome := d.outcome; outcome != nil {
		f.Verdict = Verdict(outcome.Verdict.String())
		f.Within = words.Duration(outcome.Within)
		d.evidence, d.assumptions = outcome.Evidence, outcome.Assumptions
		if outcome.Claim != nil && d.applier == nil {
			d.applier = outcome.Claim.Applier
		}
	}
	if d.applier == nil && len(p.Claims) > 0 {
		d.applier = p.Claims[0].Applier
	}
	f.ID = findingID(p.idContext, f.Rule, p.Ref(), idManager)
	f.Applier = p.applierOf(d.applier)
	f.Fields = p.names(d.fields)
	f.Managers = d.managers
	f.Evidence = d.evidence
	f.Assumptions = d.assumptions
	if i := slices.IndexFunc(p.found, func(other found) bool { return other.ID == f.ID && other.Verdict == f.Verdict }); i >= 0 {
		p.found[i] = combined(p.found[i], found{f, idManager, d.advice})
	} else {
		p.found = append(p.found, found{f, idManager, d.advice})
	}
}

// blank returns an empty finding that is valid until the next run.
func (p *pass) blank() *Finding {
	if p.used == len(p.scratch) {
		p.scratch = append(p.scratch, new(Finding))
	}
	p.used++
	*p.scratch[p.used-1] = Finding{}
	return p.scratch[p.used-1]
}

// combined joins two findings that would share an id and a verdict. The worse one leads, and gives the command.
func combined(a, b found) found {
	if !a.Severity.AtLeast(b.Severity) {
		a, b = b, a
	}
	a.Fields = union(a.Fields, b.Fields)
	a.Managers = union(a.Managers, b.Managers)
	a.Users = union(a.Users, b.Users)
	a.Evidence = union(a.Evidence, b.Evidence)
	a.Assumptions = union(a.Assumptions, b.Assumptions)
	if b.Time.After(a.Time) {
		a.Time = b.Time
	}
	if !strings.Contains(a.Message, b.Message) {
		a.Message += " " + b.Message
	}
	if !strings.Contains(a.advice.prose, b.advice.prose) {
		a.advice.prose = b.advice.prose + " " + a.advice.prose
	}
	return a
}

func union(a, b []string) []string {
	all := slices.Clip(a) // Appending to it then copies.
	for _, text := range b {
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

func (p *pass) usersOf(entries ...*snapshot.Entry) (users []string) {
	for _, by := range p.Details().Attributions {
		if slices.Contains(entries, &p.Entries[by.Entry]) && !slices.Contains(users, by.User) {
			users = append(users, by.User)
		}
	}
	return users
}

// entries returns the object's entries that satisfy the test.
func (p *pass) entries(test func(*snapshot.Entry) bool) (entries []*snapshot.Entry) {
	for i := range p.Entries {
		if test(&p.Entries[i]) {
			entries = append(entries, &p.Entries[i])
		}
	}
	return entries
}

// managersOf returns the entries' managers, once each, in alphabetical order.
func managersOf(entries []*snapshot.Entry) []string {
	managers := make([]string, len(entries))
	for i, entry := range entries {
		managers[i] = entry.Manager
	}
	return sortedOnce(managers)
}

func sortedOnce(names []string) []string {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	})
	return slices.Compact(names)
}

// substantialFields returns what an entry owns beyond bookkeeping, and the test accepts.
func substantialFields(entry *snapshot.Entry, test func(snapshot.Path) bool) (fields []snapshot.Path) {
	for field := range verdict.Substantial(entry) {
		if test == nil || test(field) {
			fields = append(fields, field)
		}
	}
	return fields
}
