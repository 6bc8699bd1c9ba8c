package rules

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var outOfBandChange = &check.Rule{
	Rule: model.Rule{
		ID: "out-of-band-change", Family: model.Contested,
		Severity: "error if it will be reverted, else warning; less for a restart, under an opt-out, or for a likely controller",
		Summary:  "Someone else set, changed or removed a field of an object that Flux applies.",
		Explanation: "Status, finalizers and known controllers' writes are normal. A removal names no manager, and needs " + inputs.Baseline + ", " +
			"the source or Helm's release.",
		Remedy: "Make the change in the source, or take it back.",
	},
	Evidence: check.Verdicts, Count: byVerdict, Run: checkOutOfBandChange,
}

func checkOutOfBandChange(p *check.Pass) {
	if len(p.Claims) == 0 {
		return
	}
	for _, entry := range p.EntriesWhere(func(entry *snapshot.Entry) bool { return isOutOfBand(p, entry) }) {
		groups := p.EmptyGroups()
		for _, field := range check.SubstantialFields(entry, func(field snapshot.Path) bool { return isChangedBy(p, entry, field) }) {
			groups.Add(field, p.Judge(verdict.Made(entry, field)))
		}
		for i := range *groups {
			reportChange(p, entry, &(*groups)[i])
		}
	}
	var removals, doubtful check.ByVerdict
	for _, removal := range p.Removals() {
		if removal.MayBeDropped {
			doubtful.Add(removal.Field, removal.Outcome)
		} else if !p.IsMarkerField(removal.Field) {
			removals.Add(removal.Field, removal.Outcome)
		}
	}
	for i := range doubtful {
		reportAbsentFields(p, &doubtful[i])
	}
	for i := range removals {
		reportChange(p, nil, &removals[i])
	}
}

func isOutOfBand(p *check.Pass, entry *snapshot.Entry) bool {
	return !snapshot.IsApplierManager(entry.Manager) && !p.Class(entry).IsRoutine() && !p.IsReplaced(entry) && !ownership.IsBootstrap(entry)
}

// isChangedBy leaves out a field that has the declared value.
func isChangedBy(p *check.Pass, entry *snapshot.Entry, field snapshot.Path) bool {
	agreed := slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Agrees(field) })
	return !agreed && !p.IsContainer(entry, field) && !p.IsMarkerField(field)
}

var restartedAt = snapshot.PathOf("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")

// reportChange reports what an entry set or, with no entry, what someone removed.
func reportChange(p *check.Pass, entry *snapshot.Entry, group *check.Group) {
	d := check.Draft{
		Severity: model.Warning, Category: model.Changed, Entry: entry, Fields: group.Fields, Outcome: &group.Outcome,
		Values: p.Values(group.Claim, group.Fields), Advice: p.Remedy(&group.Outcome, group.Fields[0]),
	}
	forecast := p.Forecast(&group.Outcome, "this")
	if len(d.Values) > 0 {
		forecast = p.Compared(group.Claim, d.Values) + " " + forecast
	}
	if slices.Contains(group.Fields, ownership.Replicas) && (p.Is(snapshot.ScaledToZero) ||
		slices.ContainsFunc(d.Values, func(v model.Value) bool { return v.Field == p.FieldName(ownership.Replicas) && v.Live == "0" })) {
		d.Category = model.Outage
		if autoscaler := p.AutoscalerThatStopsAtZero(); autoscaler != nil && group.Verdict != model.Reverted {
			forecast += " " + autoscaler.Ref().String() + " leaves a workload at zero alone."
		}
	}
	if entry == nil {
		describeRemoval(p, &d, forecast)
	} else {
		describeEdit(p, &d, forecast)
	}
	switch {
	case group.Basis == verdict.OptedOut && (d.Category != model.Outage || p.AutoscalerThatStopsAtZero() == nil):
		d.Severity = model.Info
	case len(group.Fields) == 1 && group.Fields[0] == restartedAt:
		describeRestart(p, &d)
	case group.Verdict == model.Reverted:
		d.Severity = model.Error
	}
	adviseUndo(p, &d)
	if entry != nil {
		d.PartOf = helmCommandBehind(p, entry)
		weighUnknownWriter(p, &d)
	}
	p.Report(d)
}

var scaledToZero = model.Headline{Verb: "scaled", After: " to zero"}

// adviseUndo adds the way to take a change back now. For a workload that is down, that comes first.
func adviseUndo(p *check.Pass, d *check.Draft) {
	suspendField, _ := ownership.SuspendField(p.Object)
	if slices.Contains(d.Fields, restartedAt) || slices.Contains(d.Fields, suspendField) {
		return
	}
	if d.Category != model.Outage {
		d.Undo = p.Undo(d.Outcome, d.Fields)
		if d.Undo != "" {
			d.Advice = d.Advice.Next(p.Phrase("To undo it now, run `", d.Undo, "`."))
		}
		return
	}
	last := "To start it now, run this."
	d.Undo = cmp.Or(p.Undo(d.Outcome, []snapshot.Path{ownership.Replicas}), p.Kubectl("scale", "--replicas=1"))
	switch autoscaler := p.AutoscalerThatStopsAtZero(); {
	case autoscaler != nil && d.Outcome.Verdict != model.Reverted:
		d.Advice = p.ScaleUp(autoscaler)
		d.Undo = d.Advice.Command
		return
	case d.Undo == p.Kubectl("scale", "--replicas=1") && len(d.Values) == 0:
		last = "Its usual count is not known, and the audit reports your scaling as a change. This starts one pod."
	}
	keep := p.InDeclarer("If it should stay down, set its replicas to 0 in ", d.Outcome, ".")
	d.Advice = advice.Say("Start it again, if it should run.").Then(keep.Sentences()).Then(last).Run(d.Undo)
}

func describeEdit(p *check.Pass, d *check.Draft, forecast string) {
	users, tool := p.UsersOf(d.Entry), advice.Tool(d.Entry.Manager)
	did, didBriefly := p.Phrase("changed ", p.FieldList(d.Fields)), p.Phrase("changed ", p.Briefly(d.Fields))
	d.Headline = model.Headline{FieldVerb: "changed"}
	if field, suspended := ownership.SuspendField(p.Object); suspended && len(d.Fields) == 1 && d.Fields[0] == field {
		did, didBriefly = "suspended it", "suspended it"
		d.Headline = model.Headline{Verb: "suspended", After: p.Phrase(" with ", tool)}
	} else if d.Category == model.Outage && len(d.Fields) == 1 {
		did, didBriefly = "scaled it to zero", "scaled it to zero"
		d.Headline = scaledToZero
	}
	d.Summary = p.Phrase(advice.Who(users), " ", didBriefly, " with ", tool)
	d.Opening, d.Message = p.Phrase(advice.WhoFirst(users), " ", did, " with ", tool, "."), forecast
	rankEdit(p, d)
}

func describeRemoval(p *check.Pass, d *check.Draft, forecast string) {
	d.Users, d.Time = p.Remover(d.Fields)
	d.Message = forecast
	if d.Users == nil {
		d.Message = "Kubernetes does not record who. " + forecast
	}
	if d.Category == model.Outage {
		d.Summary, d.Opening = advice.Who(d.Users)+" scaled it to zero", advice.WhoFirst(d.Users)+" scaled it to zero"
		d.Headline = scaledToZero
		if others := slices.DeleteFunc(slices.Clone(d.Fields), func(f snapshot.Path) bool { return f == ownership.Replicas }); len(others) > 0 {
			d.Opening += ", and removed the declared " + p.FieldList(others)
		}
		d.Opening += "."
		return
	}
	removed := p.FieldList(d.Fields)
	if len(d.Fields) > 3 {
		removed = p.Briefly(d.Fields)
	}
	d.Summary = advice.Who(d.Users) + " removed " + p.Briefly(d.Fields)
	d.Headline = model.Headline{FieldVerb: "removed"}
	d.Opening = advice.WhoFirst(d.Users) + " removed the declared " + removed + ", or set it to 0 or false."
}

func describeRestart(p *check.Pass, d *check.Draft) {
	switch {
	case d.Entry == nil:
	case d.Outcome.Basis == verdict.TakenOver && d.Outcome.Verdict == model.Reverted:
		d.Summary = advice.Who(p.UsersOf(d.Entry)) + " restarted it"
		d.Headline = model.Headline{Verb: "restarted", After: ", which Flux will do again"}
		d.Opening, d.Message = "", d.Opening+" "+d.Message+" Removing the annotation restarts the pods a second time."
		d.Advice = advice.Say("Expect the second restart.").Then("Next time, restart under a manager that Flux leaves alone.").
			Run(advice.CommandFor(p.Cluster, p.Object, "kubectl", "rollout", "restart", p.TypeAndName(p.Object),
				"--field-manager="+advice.KeptManager))
	case d.Outcome.Verdict == model.Sticks:
		d.Severity, d.Summary = model.Info, advice.Who(p.UsersOf(d.Entry))+" restarted it"
		d.Headline = model.Headline{Verb: "restarted"}
		d.Opening, d.Message = "", d.Opening+" "+d.Message
		d.Advice = advice.Say("There is nothing to do: the annotation only records the restart.")
	}
}

// weighUnknownWriter does not call a manager a person if it behaves as a controller does, and says how to class it.
// A change that Flux will undo stays a warning: the two will fight, or a person's script is about to lose its work.
func weighUnknownWriter(p *check.Pass, d *check.Draft) {
	name := words.Clip(d.Entry.Manager)
	if why := p.SeemsController(d.Entry); why != "" {
		d.Summary = p.Phrase(name, ", most likely a controller, changed ", p.Briefly(d.Fields))
		d.Headline = model.Headline{Before: p.Phrase(name, ", most likely a controller, changed ", p.Briefly(d.Fields), " of ")}
		d.Message = p.Phrase(name, " changed ", p.FieldList(d.Fields), ". It is most likely a controller: ", why, ". ", p.Forecast(d.Outcome, "this"))
		d.Severity, d.Category, d.Opening = model.Info, model.Hazard, ""
		if v := d.Outcome.Verdict; v == model.Reverted || v == model.Deferred {
			d.Severity = model.Warning
		}
	}
	if p.Class(d.Entry) == catalogue.Unlisted {
		step := p.Phrase("If ", name, " is a controller, add `", advice.ClassLine(d.Entry.Manager), "` to the configuration.")
		d.Advice = d.Advice.Next(step)
	}
}

// reportAbsentFields is for declared fields of a custom resource that no object of its kind has.
func reportAbsentFields(p *check.Pass, group *check.Group) {
	p.Report(check.Draft{
		Headline: model.Headline{Before: "The declared " + p.Briefly(group.Fields) + " is not in "},
		Severity: model.Info, Fields: group.Fields, Outcome: &group.Outcome, Summary: "it lacks the declared " + p.Briefly(group.Fields),
		Opening: "It lacks the declared " + p.FieldList(group.Fields) + ".",
		Message: "Either someone removed that, or the CRD has no such field and " +
			"the API server dropped it. " + p.Forecast(&group.Outcome, "a removal"),
		Advice: advice.Say("If the CRD is older than the chart, update the CRD.").Then("Then upgrade the release with a change to that field."),
	})
}
