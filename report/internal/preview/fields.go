package preview

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// eachOthersField groups the fields of other managers that the apply would treat in one way.
func eachOthersField(p *effectPass, test func(field snapshot.Path, outcome *verdict.Outcome) bool, found func(*snapshot.Entry, *check.Group)) {
	if !p.isApplied() {
		return
	}
	for _, entry := range p.EntriesWhere(func(e *snapshot.Entry) bool { return !ownership.WrittenBy(p.Previewed.Role, e) }) {
		var groups check.ByVerdict
		for _, field := range check.SubstantialFields(entry, func(field snapshot.Path) bool { return !p.IsContainer(entry, field) }) {
			if outcome := p.Previewed.Judge(verdict.Made(entry, field)); outcome.Verdict != model.Sticks && test(field, &outcome) &&
				!p.isUndoneAnyway(entry, field) {
				groups.Add(field, outcome)
			}
		}
		for i := range groups {
			found(entry, &groups[i])
		}
	}
}

// isUndoneAnyway reports whether Flux undoes a manual change without this one. A preview of one applier shows those too.
func (p *effectPass) isUndoneAnyway(entry *snapshot.Entry, field snapshot.Path) bool {
	today := p.todayOf(p.Cluster)
	object := today.Find(p.Ref())
	if p.Only != nil && p.Previewed.Ref() == *p.Only || object == nil {
		return false
	}
	now := today.Subject(object).Judge(verdict.Made(entry, field)).Verdict
	return now == model.Reverted || now == model.Unknown && p.isOld
}

func takenFields(p *effectPass) {
	eachOthersField(p, func(field snapshot.Path, outcome *verdict.Outcome) bool {
		// What the applier already shares was agreed on, and an empty map takes nothing.
		return outcome.Basis != verdict.TakenOver && !p.Previewed.Owns(field) && !slices.Contains(p.Previewed.Manifest.Empty, field)
	}, func(entry *snapshot.Entry, group *check.Group) {
		name := words.Clip(entry.Manager)
		p.report(check.Draft{
			Entry: entry, Fields: group.Fields, Outcome: &group.Outcome, Summary: "takes " + p.Briefly(group.Fields) + " from " + name,
			Message: "The manifests declare " + p.FieldList(group.Fields) + ", now held by " + name +
				". The apply forces the declared value, and shares a field whose value is the same.",
			Advice: advice.Say("Check that the manifests hold the value that you want.").Then("If " + name +
				" should keep these fields, leave them out."),
		})
	})
}

func wipedChanges(p *effectPass) {
	eachOthersField(p, func(field snapshot.Path, outcome *verdict.Outcome) bool {
		return outcome.Basis == verdict.TakenOver && !p.Previewed.Owns(field)
	}, func(entry *snapshot.Entry, group *check.Group) {
		name := words.Clip(entry.Manager)
		p.report(check.Draft{
			Entry: entry, Fields: group.Fields, Outcome: &group.Outcome, Summary: "wipes " + p.Briefly(group.Fields) + ", set by " + name,
			Message: name + " set " + p.FieldList(group.Fields) +
				", which the manifests do not declare. The apply removes that, or resets it to its default.",
			Advice: advice.Say("To keep the change, add it to the manifests, or mark the object " + optout.SSAMerge.String() +
				" in them."),
		})
	})
}

// leavingFields splits the fields that the applier owns and no longer declares by whether another manager holds them.
func leavingFields(p *effectPass) (pinned, removed []snapshot.Path, holders []*snapshot.Entry) {
	own := p.EntryOf(p.Previewed.Role)
	// A version that is not served has no schema, so its fields cannot be set beside the object's.
	if own == nil || !p.isApplied() || p.isUnserved() {
		return nil, nil, nil
	}
	for _, field := range check.SubstantialFields(own, p.Previewed.Omits) {
		if field.Name() == "creationTimestamp" || slices.Contains(p.manifestChange().Null, field) {
			continue // An apply owns a null too, and older libraries declare the time as one.
		}
		holding := slices.DeleteFunc(ownership.Owners(p.Object, field), func(e *snapshot.Entry) bool {
			return e == own || p.Previewed.Judge(verdict.Made(e, field)).Verdict != model.Sticks
		})
		holders = append(holders, holding...)
		if len(holding) > 0 {
			pinned = append(pinned, field)
		} else {
			removed = append(removed, field)
		}
	}
	return pinned, removed, holders
}

func pinnedFields(p *effectPass) {
	if pinned, _, holders := leavingFields(p); len(pinned) > 0 {
		managers := check.ManagersOf(holders)
		p.report(check.Draft{
			Fields: pinned, Managers: managers, Summary: p.Briefly(pinned) + " leaves the source but stays",
			Message: "The manifests no longer declare " + p.FieldList(pinned) +
				", but that stays on the object, held by " + words.List(advice.Clipped(managers)) + ".",
			Advice: advice.Say("After the merge, remove these fields by hand or from the other manager's manifests.").Then("See who holds them.").
				Run(p.ShowOwners()),
		})
	}
}

func removedFields(p *effectPass) {
	if _, removed, _ := leavingFields(p); len(removed) > 0 {
		p.report(p.describeRemoval(removed))
	}
}

func (p *effectPass) describeRemoval(removed []snapshot.Path) check.Draft {
	return check.Draft{
		Fields: removed, Summary: "removes " + p.Briefly(removed), Advice: advice.Say("Check that this is meant."),
		Message: "The manifests no longer declare " + p.FieldList(removed) + ", so the apply removes that or resets it to its default.",
	}
}

func changedFields(p *effectPass) {
	if !p.isApplied() {
		return
	}
	changed := slices.DeleteFunc(slices.Clone(p.manifestChange().Changed), func(v snapshot.Value) bool {
		return p.Previewed.Judge(verdict.By("flux", v.Field)).Verdict == model.Sticks // An ignore rule keeps it.
	})
	changed = append(changed, versionChange(p.Previewed.Manifest, p.appliedVersion())...)
	if len(changed) > 0 {
		p.report(p.describeChanges(changed))
	}
}

func (p *effectPass) describeChanges(changed []snapshot.Value) check.Draft {
	d := check.Draft{Advice: advice.Say("Check that this is meant.")}
	var parts []string
	for _, value := range changed {
		part := p.FieldName(value.Field)
		if value.Declared != "" {
			d.Values = append(d.Values, model.Value{Field: value.Field.String(), Declared: value.Declared, Live: value.Live})
			part += " from " + cmp.Or(value.Live, "no value") + " to " + value.Declared
		}
		d.Fields, parts = append(d.Fields, value.Field), append(parts, part)
	}
	d.Summary, d.Message = "changes "+p.Briefly(d.Fields), "The apply changes "+words.Some(parts, 5)+"."
	return d
}

// comesToDeclare reports whether the apply would declare the field and undo a change to it.
func comesToDeclare(p *effectPass, change verdict.Edit) bool {
	return p.isApplied() && p.Previewed.Manifest.Fields.Has(change.Field) && p.Previewed.Judge(change).Verdict != model.Sticks
}

func newSuspend(p *effectPass) {
	if p.IsFlux() && !p.Previewed.Owns(ownership.Suspend) && comesToDeclare(p, verdict.By("flux", ownership.Suspend)) {
		p.report(check.Draft{
			Fields: []snapshot.Path{ownership.Suspend}, Summary: "newly declares spec.suspend",
			Message: "The manifests newly declare spec.suspend, so from now on a manual change to it is undone.",
			Advice:  advice.Say("Leave spec.suspend out, unless the object is to be suspended through the source."),
		})
	}
}

func newConflict(p *effectPass) {
	if !comesToDeclare(p, verdict.Scaling) {
		return
	}
	live := len(p.Cluster.Autoscalers(p.Ref())) > 0
	coming := p.scaled[place{p.Cluster, p.Ref()}]
	if live && !p.Previewed.Owns(ownership.Replicas) || coming && !live {
		p.report(check.Draft{
			Fields: []snapshot.Path{ownership.Replicas}, Summary: "declares spec.replicas of an autoscaled workload",
			Message: "The manifests declare spec.replicas and an autoscaler scales the workload, so every apply sets the count back.",
			Advice:  advice.Say("Leave spec.replicas out."),
		})
	}
}
