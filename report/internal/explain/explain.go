// Package explain answers what would become of an edit.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/coverage"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Run answers a question for each object that it fits.
func Run(snap *snapshot.Snapshot, question model.Question, options api.Options) *model.Explanation {
	clusters := verdict.NewFleet(snap, &options).Chosen(&options.Filter)
	explanation := &model.Explanation{Coverage: coverage.OfAll(clusters)}
	past := history.Load(options.History, snap.TakenAt)
	for _, cluster := range clusters {
		p, fits := check.NewPass(cluster.Name, snap.TakenAt, advice.NewStringCache()), fitter(question, cluster)
		var earlier *history.Cluster
		if past != nil {
			earlier = past.Attach(cluster, cmp.Or(cluster.Baseline, cluster).Name, rules.All)
		}
		isAsked := func(object *snapshot.Object) bool {
			// As with kubectl, a namespace does not hide an object that is named and has none.
			named := question.Name != "" && object.Namespace == ""
			return fits(object) && (named || model.TakesObject(&options.Filter, object, config.TeamOf(&options.Policy, cluster.Context, object)))
		}
		explainCluster(explanation, p, cluster, earlier, question, isAsked)
	}
	return explanation
}

// explainCluster takes the cluster's past, which may be nil.
func explainCluster(into *model.Explanation, p *check.Pass, cluster *verdict.Cluster, past *history.Cluster, q model.Question,
	isAsked func(*snapshot.Object) bool) {
	for _, object := range cluster.Objects {
		if !isAsked(object) {
			continue
		}
		p.Reset(cluster, object)
		into.Answers = append(into.Answers, answerAll(p.Adviser, q)...)
		if q.Name != "" {
			p.Records = past.RecordsOf(object.Ref())
			into.Changes = append(into.Changes, changesOn(p, q.Field)...)
		}
		if applier := p.AsApplier(); applier != nil && q.Name != "" && q.Field.IsRoot() {
			into.NextApplies = append(into.NextApplies, nextApply(applier, p.Now, p.StringCache))
		}
	}
	if q.Name == "" {
		return
	}
	for _, object := range cluster.Missing() {
		if isAsked(object) {
			p.ResetToMissing(cluster, object)
			p.Records = past.RecordsOf(object.Ref())
			into.Answers = append(into.Answers, answerMissing(p)...)
		}
	}
}

// fitter returns the test of whether the question is about an object.
func fitter(q model.Question, cluster *verdict.Cluster) func(*snapshot.Object) bool {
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
	if field.Within(ownership.Labels) || field.Within(ownership.Annotations) || field == ownership.Suspend && advice.HasSuspend(example) {
		return true
	}
	if known, builtIn := schema.Lookup(*example.Type, field); builtIn {
		return known.Exists
	}
	steps := field.Steps()
	section := steps[min(1, len(steps)-1)]
	return slices.ContainsFunc(cluster.Objects, func(peer *snapshot.Object) bool {
		return peer.GroupKind == example.GroupKind && len(ownership.Owners(peer, section)) > 0
	})
}

func answerAll(adviser advice.Adviser, q model.Question) (answers []model.Answer) {
	fields := []snapshot.Path{adviser.Resolve(q.Field)}
	if q.Field.IsRoot() {
		fields = everyField(adviser)
	} else if q.Name == "" && !hasOuterItem(adviser, fields[0]) {
		return nil
	}
	chain := chainOf(adviser)
	for _, field := range fields {
		if q.As != "" {
			answers = append(answers, answer(adviser, field, q.As, q.Subresource, chain))
			continue
		}
		byKubectl := answer(adviser, field, "kubectl", q.Subresource, chain)
		byOther := answer(adviser, field, model.AnyOtherManager, q.Subresource, chain)
		if byKubectl.Verdict == byOther.Verdict {
			answers = append(answers, answer(adviser, field, model.AnyManager, q.Subresource, chain))
		} else {
			answers = append(answers, byKubectl, byOther)
		}
	}
	return answers
}

// changesOn returns what people have changed at, in or around a field of the pass's object.
func changesOn(p *check.Pass, typed snapshot.Path) (changes []*model.Finding) {
	field := p.Resolve(typed)
	touches := func(changed snapshot.Path) bool { return changed.Within(field) || field.Within(changed) }
	for _, f := range p.Run(rules.All) {
		if f.Category.IsChange() && (typed.IsRoot() || slices.ContainsFunc(f.Paths, touches)) {
			changes = append(changes, f.Kept())
		}
	}
	return changes
}

func chainOf(adviser advice.Adviser) (chain []*model.Applier) {
	for _, applier := range adviser.Chain() {
		chain = append(chain, adviser.ApplierOf(applier))
	}
	return chain
}

// answerMissing says what becomes of the deletion of an object that an applier lists.
func answerMissing(p *check.Pass) (answers []model.Answer) {
	for _, found := range p.Run(rules.All) {
		f := found.Kept()
		answers = append(answers, model.Answer{
			Context: f.Context, Object: f.Object, Missing: true, As: model.AnyManager, Applier: f.Applier, Chain: chainOf(p.Adviser),
			Verdict: f.Verdict, Within: f.Within, Evidence: f.Evidence, Assumptions: f.Assumptions, Message: f.Message,
			Advice: f.Advice, Command: f.Command, Steps: f.Steps,
		})
	}
	return answers
}

// hasOuterItem reports whether the object has the first list item on the way to the field, such as its container.
func hasOuterItem(adviser advice.Adviser, field snapshot.Path) bool {
	steps := field.Steps()
	i := slices.IndexFunc(steps, snapshot.Path.IsItem)
	return i < 0 || i == len(steps)-1 || len(adviser.Entries) == 0 || len(ownership.Owners(adviser.Object, steps[i])) > 0
}

// everyField returns the fields that have an owner or are declared, except status, and the one that suspends the object.
func everyField(adviser advice.Adviser) []snapshot.Path {
	var fields []snapshot.Path
	if field, _ := ownership.SuspendField(adviser.Object); advice.HasSuspend(adviser.Object) || snapshot.ApplierKindOf(adviser.GroupKind) != nil {
		fields = append(fields, field)
	}
	for _, entry := range adviser.Entries {
		fields = slices.AppendSeq(fields, entry.Fields.Leaves())
	}
	for _, removal := range adviser.Removals() {
		fields = append(fields, removal.Field)
	}
	if len(fields) == 0 {
		fields = append(fields, ownership.Labels)
	}
	return slices.DeleteFunc(slices.Collect(snapshot.NewFieldSet(fields...).Leaves()), func(field snapshot.Path) bool {
		return field == ownership.Status
	})
}

func answer(adviser advice.Adviser, field snapshot.Path, manager, subresource string, chain []*model.Applier) model.Answer {
	edit := verdict.By(manager, field)
	edit.Writer.Subresource = subresource
	outcome := adviser.Judge(edit)
	a := model.Answer{
		Context: adviser.Cluster.Label, Object: adviser.ObjectOf(adviser.Object), Field: adviser.FieldName(field), As: manager,
		Subresource: subresource, Chain: chain,
		Verdict: outcome.Verdict, Within: words.Duration(outcome.Within),
		Evidence: outcome.Evidence, Assumptions: outcome.Assumptions,
	}
	if outcome.Claim != nil {
		a.Applier = adviser.ApplierOf(outcome.Claim.Applier)
	} else if len(chain) > 0 {
		a.Applier = chain[0]
	}
	for _, entry := range ownership.Owners(adviser.Object, field) {
		a.Owners = append(a.Owners, model.Owner{
			Manager: entry.Manager, Operation: string(entry.Operation), Subresource: entry.Subresource, Class: string(adviser.Class(entry)),
			Time: entry.Time.UTC(), Users: adviser.UsersOf(entry),
		})
	}
	slices.SortStableFunc(a.Owners, func(x, y model.Owner) int { return cmp.Compare(strings.ToLower(x.Manager), strings.ToLower(y.Manager)) })
	a.Message = adviser.Forecast(&outcome, "a change to "+words.Clip(a.Field)+" by "+words.Clip(manager))
	if outcome.Claim != nil {
		a.DeclaredAt = adviser.Places(outcome.Claim.Applier, []snapshot.Path{field})
	}
	a.Steps = forecastAdvice(adviser, &outcome, field)
	a.Advice, a.Command = a.Steps.Text()
	return a
}

func forecastAdvice(adviser advice.Adviser, outcome *verdict.Outcome, field snapshot.Path) advice.Advice {
	switch autoscaler := adviser.AutoscalerThatStopsAtZero(); {
	case field == ownership.Replicas && autoscaler != nil && outcome.Basis != verdict.Declared && adviser.Is(snapshot.ScaledToZero):
		return advice.Say("The workload is at zero, and stays there: its autoscaler leaves that alone.").
			Then(adviser.ScaleUp(autoscaler).Sentences()).Run(adviser.ScaleUp(autoscaler).Command)
	case field == ownership.Replicas && autoscaler != nil && outcome.Verdict == model.Sticks:
		return advice.Say("Change the limits of " + autoscaler.Ref().String() + " instead: it overrides any count but zero.").
			Then("At zero the workload stays down until someone scales it up.")
	case outcome.Verdict == model.Sticks && outcome.Basis != verdict.Unapplied && outcome.Basis != verdict.OptedOut &&
		outcome.Basis != verdict.OwnApplier:
		lead := "The change is safe to make by hand."
		if field == ownership.Replicas {
			lead = "Flux leaves the count alone, so at zero the workload stays down."
		}
		return advice.Say(lead).Then(adviser.InDeclarer("If it should outlast the cluster, record it in ", outcome, ".").Sentences())
	case outcome.Basis == verdict.TakenOver && outcome.Verdict != model.Unknown &&
		adviser.Judge(verdict.By(advice.KeptManager, field)).Verdict == model.Sticks:
		instead := "pass kubectl --field-manager=" + advice.KeptManager
		if field == ownership.Suspend && advice.HasSuspend(adviser.Object) && !adviser.Is(snapshot.Suspended) {
			instead = "use `flux suspend`"
		}
		return adviser.InDeclarer("Make the change in ", outcome, ", or "+instead+", which Flux leaves alone.")
	}
	return adviser.Remedy(outcome, field)
}
