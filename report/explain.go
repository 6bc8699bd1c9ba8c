package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// Question asks what would become of an edit. It needs a Name, a Field, or both.
type Question struct {
	// Kind is any name that kubectl takes for it.
	Kind, Name string
	// Field, if zero, asks about every field that has an owner.
	Field snapshot.Path
	// As is the manager that would make the edit. If empty, kubectl and any other manager are both answered for.
	As, Subresource string
}

// Explanation answers a Question.
type Explanation struct {
	// Notice is the caller's to fill, with a sentence that every reader must see.
	Notice   string
	Coverage []Coverage
	Answers  []Answer
}

// The values of Answer.As when the Question named no manager.
const (
	AnyManager      = "any manager"
	AnyOtherManager = "any other manager"
)

// Answer is what would become of an edit to one field of one object.
type Answer struct {
	Context     string   `json:"context"`
	Object      Object   `json:"object"`
	Field       string   `json:"field"`
	As          string   `json:"as"`
	Subresource string   `json:"subresource,omitempty"`
	Owners      []Owner  `json:"owners"`
	Applier     *Applier `json:"applier"`
	// Chain is the object's applier, that applier's applier, and so on.
	Chain       []*Applier `json:"chain"`
	Verdict     Verdict    `json:"verdict"`
	Within      string     `json:"within"`
	Evidence    []string   `json:"evidence"`
	Assumptions []string   `json:"assumptions"`
	Message     string     `json:"message"`
	// Advice ends with Command, if there is one to run.
	Advice  string `json:"advice"`
	Command string `json:"command,omitempty"`
}

// AdviceProse returns the advice without its command.
func (a *Answer) AdviceProse() string { return proseOf(a.Advice, a.Command) }

// Owner is a managedFields entry that holds a field.
type Owner struct {
	Manager     string    `json:"manager"`
	Operation   string    `json:"operation"`
	Subresource string    `json:"subresource,omitempty"`
	Class       string    `json:"class"`
	Time        time.Time `json:"time,omitzero"`
	Users       []string  `json:"users,omitempty"`
}

// Explain answers a question for each object that it fits. Options' filters on objects and its Baseline and Policy apply.
func Explain(taken *snapshot.Snapshot, question Question, options Options) *Explanation {
	clusters := options.Filter.clusters(newFleet(taken, &options))
	explanation := &Explanation{Coverage: coverageOfAll(clusters)}
	for _, cluster := range clusters {
		p, fits := &pass{phrasebook: newPhrasebook()}, question.fitter(cluster)
		for _, object := range cluster.Objects {
			// As with kubectl, a namespace does not hide an object that is named and has none.
			named := question.Name != "" && object.Namespace == ""
			if !named && !options.Filter.takesObject(object, options.Policy.team(cluster, object)) || !fits(object) {
				continue
			}
			p.Subject = cluster.Subject(object)
			explanation.Answers = append(explanation.Answers, p.answerAll(question)...)
		}
	}
	return explanation
}

// fitter returns the test of whether the question is about an object.
func (q Question) fitter(cluster *verdict.Cluster) func(*snapshot.Object) bool {
	has := map[snapshot.Type]bool{}
	return func(object *snapshot.Object) bool {
		if q.Name != "" && object.Name != q.Name {
			return false
		}
		if q.Kind != "" {
			if kind, _ := cluster.Kind(object.GroupKind); !kind.IsCalled(q.Kind) {
				return false
			}
		}
		if q.Name != "" || q.Field.IsRoot() {
			return true
		}
		if _, known := has[*object.Type]; !known {
			has[*object.Type] = kindHas(cluster, object, q.Field)
		}
		return has[*object.Type]
	}
}

// kindHas reports whether objects of this one's kind can have the field. For a custom resource, its peers must show it.
func kindHas(cluster *verdict.Cluster, example *snapshot.Object, field snapshot.Path) bool {
	if field.Within(verdict.Labels) || field.Within(verdict.Annotations) || field == verdict.Suspend && hasSuspend(example) {
		return true
	}
	if known, builtIn := schema.Lookup(*example.Type, field); builtIn {
		return known.Exists
	}
	steps := field.Steps()
	section := steps[min(1, len(steps)-1)]
	return slices.ContainsFunc(cluster.Objects, func(peer *snapshot.Object) bool {
		return peer.GroupKind == example.GroupKind && len(verdict.Owners(peer, section)) > 0
	})
}

func (p *pass) answerAll(q Question) (answers []Answer) {
	fields := []snapshot.Path{p.Resolve(q.Field)}
	if q.Field.IsRoot() {
		fields = p.everyField()
	} else if q.Name == "" && !p.hasOuterItem(fields[0]) {
		return nil
	}
	var chain []*Applier
	for _, applier := range p.Chain() {
		chain = append(chain, p.applierOf(applier))
	}
	for _, field := range fields {
		if q.As != "" {
			answers = append(answers, p.answer(field, q.As, q.Subresource, chain))
			continue
		}
		byKubectl := p.answer(field, "kubectl", q.Subresource, chain)
		byOther := p.answer(field, AnyOtherManager, q.Subresource, chain)
		if byKubectl.Verdict == byOther.Verdict {
			answers = append(answers, p.answer(field, AnyManager, q.Subresource, chain))
		} else {
			answers = append(answers, byKubectl, byOther)
		}
	}
	return answers
}

// hasOuterItem reports whether the object has the first list item on the way to the field, such as its container.
func (p *pass) hasOuterItem(field snapshot.Path) bool {
	steps := field.Steps()
	i := slices.IndexFunc(steps, snapshot.Path.IsItem)
	return i < 0 || i == len(steps)-1 || len(p.Entries) == 0 || len(verdict.Owners(p.Object, steps[i])) > 0
}

// everyField returns the fields that have an owner or are declared, but for status, and the one that suspends the object.
func (p *pass) everyField() []snapshot.Path {
	var fields []snapshot.Path
	if field, _ := verdict.SuspendField(p.Object); hasSuspend(p.Object) || snapshot.ApplierKindOf(p.GroupKind) != nil {
		fields = append(fields, field)
	}
	for _, entry := range p.Entries {
		fields = slices.AppendSeq(fields, entry.Fields.Leaves())
	}
	for _, removal := range p.Removals() {
		fields = append(fields, removal.Field)
	}
	if len(fields) == 0 {
		fields = append(fields, verdict.Labels)
	}
	return slices.DeleteFunc(slices.Collect(snapshot.NewFieldSet(fields...).Leaves()), func(field snapshot.Path) bool {
		return field == verdict.Status
	})
}

func (p *pass) answer(field snapshot.Path, manager, subresource string, chain []*Applier) Answer {
	change := verdict.By(manager, field)
	change.Writer.Subresource = subresource
	outcome := p.Judge(change)
	a := Answer{
		Context: p.Cluster.Label, Object: p.objectOf(p.Object), Field: p.name(field), As: manager, Subresource: subresource, Chain: chain,
		Verdict: Verdict(outcome.Verdict.String()), Within: words.Duration(outcome.Within),
		Evidence: outcome.Evidence, Assumptions: outcome.Assumptions,
	}
	if outcome.Claim != nil {
		a.Applier = p.applierOf(outcome.Claim.Applier)
	} else if len(chain) > 0 {
		a.Applier = chain[0]
	}
	for _, entry := range verdict.Owners(p.Object, field) {
		a.Owners = append(a.Owners, Owner{
			entry.Manager, string(entry.Operation), entry.Subresource, string(p.Class(entry)), entry.Time.UTC(), p.usersOf(entry),
		})
	}
	slices.SortStableFunc(a.Owners, func(x, y Owner) int { return cmp.Compare(strings.ToLower(x.Manager), strings.ToLower(y.Manager)) })
	a.Message = "A change to " + words.Clip(a.Field) + " by " + words.Clip(manager) + " " + p.fate(&outcome) + "."
	a.Advice, a.Command = p.forecastAdvice(&outcome, field).render()
	return a
}

func (p *pass) forecastAdvice(outcome *verdict.Outcome, field snapshot.Path) advice {
	switch {
	case outcome.Verdict == verdict.Sticks && outcome.Cause != verdict.Unapplied && outcome.Cause != verdict.OptedOut &&
		outcome.Cause != verdict.OwnApplier:
		return advice{prose: "The change is safe to make by hand. If it should outlast the cluster, record it in " + p.declarer(outcome) + "."}
	case outcome.Cause == verdict.TakenOver && outcome.Verdict != verdict.Unknown &&
		p.Judge(verdict.By(keptManager, field)).Verdict == verdict.Sticks:
		instead := "pass kubectl --field-manager=" + keptManager
		if field == verdict.Suspend && hasSuspend(p.Object) && !p.Is(snapshot.Suspended) {
			instead = "use `flux suspend`"
		}
		return advice{prose: "Make the change in " + p.declarer(outcome) + ", or " + instead + ", which Flux leaves alone."}
	}
	return p.remedy(outcome, field)
}
