package preview

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Effects lists the rules of a preview.
var Effects = []*check.Rule{
	effect("field-taken", "warning", "The manifests declare a field that another manager holds.", takenFields),
	effect("change-wiped", "error", "The apply removes a manual change that the manifests do not declare.", wipedChanges),
	effect("field-pinned", "warning", "A field leaves the source, but stays because another manager owns it too.", pinnedFields),
	effect("field-removed", "info", "A field leaves the source, and the object.", removedFields),
	effect("suspend-declared", "warning", "The manifests newly declare spec.suspend.", newSuspend),
	effect("autoscaler-conflict", "warning", "The manifests newly declare the replicas of an autoscaled workload, or newly autoscale declared ones.",
		newConflict),
	effect("multiple-appliers", "error", "Another applier already has the object.", rivalAppliers),
	effect("dropped-field", "warning", "A manifest's field would be dropped silently.", func(p *check.Pass) { rules.ReportDropped(p, p.Previewed) }),
	effect("object-pruned", "warning; error for a Namespace, a claim, a volume, a CRD or a StatefulSet",
		"The object is deleted: it leaves the source, a template disables it, or its Namespace or CRD goes.", prunedObject),
	effect("object-protected", "info", "The object leaves the source and is not deleted.", protectedObject),
	effect("object-skipped", "info", "An opt-out keeps the manifest from being applied.", skippedObject),
	effect("object-created", "info", "The object was not seen in the cluster.", createdObject),
}

func effect(id, severity, summary string, run func(*check.Pass)) *check.Rule {
	rule := &check.Rule{Rule: model.Rule{ID: id, Family: model.Previewed, Severity: severity, Summary: summary}, Run: run}
	if i := slices.IndexFunc(rules.All, func(audited *check.Rule) bool { return audited.ID == id }); i >= 0 {
		rule.Count = rules.All[i].Count
	}
	return rule
}

// previewEffect reports an effect of the previewed apply.
func previewEffect(p *check.Pass, d check.Draft) {
	d.Severity, d.Applier = cmp.Or(d.Severity, model.Severity(p.Rule.Severity)), p.Previewed.Applier
	p.Report(d)
}

// eachOthersField groups the fields of other managers that the apply would treat in one way.
func eachOthersField(p *check.Pass, test func(field snapshot.Path, outcome *verdict.Outcome) bool, found func(*snapshot.Entry, *check.Group)) {
	if !isApplied(p) {
		return
	}
	for _, entry := range p.EntriesWhere(func(e *snapshot.Entry) bool { return !verdict.WrittenBy(p.Previewed.Role, e) }) {
		var groups check.ByVerdict
		for _, field := range check.SubstantialFields(entry, func(field snapshot.Path) bool { return !p.IsContainer(entry, field) }) {
			if outcome := p.Previewed.Judge(verdict.Made(entry, field)); outcome.Verdict != model.Sticks && test(field, &outcome) {
				groups.Add(field, outcome)
			}
		}
		for i := range groups {
			found(entry, &groups[i])
		}
	}
}

func takenFields(p *check.Pass) {
	eachOthersField(p, func(field snapshot.Path, outcome *verdict.Outcome) bool {
		// What the applier already shares was agreed on, and an empty map takes nothing.
		return outcome.Basis != verdict.TakenOver && !p.Previewed.Owns(field) && !slices.Contains(p.Previewed.Manifest.Empty, field)
	}, func(entry *snapshot.Entry, group *check.Group) {
		name := words.Clip(entry.Manager)
		previewEffect(p, check.Draft{
			Entry: entry, Fields: group.Fields, Outcome: &group.Outcome, Summary: "takes " + p.Briefly(group.Fields) + " from " + name,
			Message: "The manifests declare " + p.FieldList(group.Fields) + ", now held by " + name +
				". The apply forces the declared value, and shares a field whose value is the same.",
			Advice: advice.Advice{Prose: "Check that the manifests hold the value that you want. If " + name +
				" should keep these fields, leave them out."},
		})
	})
}

func wipedChanges(p *check.Pass) {
	eachOthersField(p, func(field snapshot.Path, outcome *verdict.Outcome) bool {
		return outcome.Basis == verdict.TakenOver && !p.Previewed.Owns(field)
	}, func(entry *snapshot.Entry, group *check.Group) {
		name := words.Clip(entry.Manager)
		previewEffect(p, check.Draft{
			Entry: entry, Fields: group.Fields, Outcome: &group.Outcome, Summary: "wipes " + p.Briefly(group.Fields) + ", set by " + name,
			Message: name + " set " + p.FieldList(group.Fields) +
				", which the manifests do not declare. The apply removes that, or resets it to its default.",
			Advice: advice.Advice{Prose: "To keep the change, add it to the manifests, or mark the object " + verdict.SSAMerge.String() +
				" in them."},
		})
	})
}

// leavingFields splits the fields that the applier owns and no longer declares by whether another manager holds them.
func leavingFields(p *check.Pass) (pinned, removed []snapshot.Path, holders []*snapshot.Entry) {
	own := p.EntryOf(p.Previewed.Role)
	if own == nil || !isApplied(p) {
		return nil, nil, nil
	}
	for _, field := range check.SubstantialFields(own, p.Previewed.Omits) {
		if field.Name() == "creationTimestamp" {
			continue // Older libraries declare it as null.
		}
		holding := slices.DeleteFunc(verdict.Owners(p.Object, field), func(e *snapshot.Entry) bool {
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

func pinnedFields(p *check.Pass) {
	if pinned, _, holders := leavingFields(p); len(pinned) > 0 {
		managers := check.ManagersOf(holders)
		previewEffect(p, check.Draft{
			Fields: pinned, Managers: managers, Summary: p.Briefly(pinned) + " leaves the source but stays",
			Message: "The manifests no longer declare " + p.FieldList(pinned) +
				", but that stays on the object, held by " + words.List(advice.Clipped(managers)) + ".",
			Advice: advice.Advice{Prose: "After the merge, remove these fields by hand or from the other manager's manifests. See who holds them.",
				Command: p.ShowOwners()},
		})
	}
}

func removedFields(p *check.Pass) {
	if _, removed, _ := leavingFields(p); len(removed) > 0 {
		previewEffect(p, check.Draft{
			Fields: removed, Summary: "removes " + p.Briefly(removed),
			Message: "The manifests no longer declare " + p.FieldList(removed) + ", so the apply removes that or resets it to its default.",
			Advice:  advice.Advice{Prose: "Check that this is meant."},
		})
	}
}

// comesToDeclare reports whether the apply would declare the field and undo a change to it.
func comesToDeclare(p *check.Pass, change verdict.Edit) bool {
	return isApplied(p) && p.Previewed.Manifest.Fields.Has(change.Field) && p.Previewed.Judge(change).Verdict != model.Sticks
}

func newSuspend(p *check.Pass) {
	if p.IsFlux() && !p.Previewed.Owns(verdict.Suspend) && comesToDeclare(p, verdict.By("flux", verdict.Suspend)) {
		previewEffect(p, check.Draft{
			Fields: []snapshot.Path{verdict.Suspend}, Summary: "newly declares spec.suspend",
			Message: "The manifests newly declare spec.suspend, so from now on a manual change to it is undone.",
			Advice:  advice.Advice{Prose: "Leave spec.suspend out, unless the object is to be suspended through the source."},
		})
	}
}

func newConflict(p *check.Pass) {
	if !comesToDeclare(p, verdict.Scaling) {
		return
	}
	live := len(p.Cluster.Autoscalers(p.Ref())) > 0
	coming := slices.ContainsFunc(p.Previewed.Spec.Build.Manifests, func(m snapshot.Manifest) bool { return m.Scales != nil && *m.Scales == p.Ref() })
	if live && !p.Previewed.Owns(verdict.Replicas) || coming && !live {
		previewEffect(p, check.Draft{
			Fields: []snapshot.Path{verdict.Replicas}, Summary: "declares spec.replicas of an autoscaled workload",
			Message: "The manifests declare spec.replicas and an autoscaler scales the workload, so every apply sets the count back.",
			Advice:  advice.Advice{Prose: "Leave spec.replicas out."},
		})
	}
}

func rivalAppliers(p *check.Pass) {
	for _, claim := range p.Claims {
		if claim != p.Previewed && p.Previewed.Manifest != nil {
			previewEffect(p, check.Draft{
				Managers: []string{claim.Role.Manager}, Summary: "already applied by " + claim.String(),
				Message: claim.String() + " already applies the object, so the two would overwrite each other.",
				Advice: advice.Advice{
					Prose: "Leave the object out, or first protect it from pruning and remove it from the other source (" +
						p.Named(claim.Applier) + ").",
				},
			})
		}
	}
}

func skippedObject(p *check.Pass) {
	if marker, _ := p.Previewed.OptOut(verdict.StopsApply); p.Previewed.Manifest != nil && !isApplied(p) {
		previewEffect(p, check.Draft{
			Fields: []snapshot.Path{marker.Path()}, Summary: "skips it for " + marker.String(),
			Message: marker.String() + " keeps the manifest from being applied.",
			Advice:  advice.Advice{Prose: "A change to this manifest has no effect until the opt-out is lifted."},
		})
	}
}

func createdObject(p *check.Pass) {
	if !isApplied(p) || isLive(p) {
		return
	}
	d := check.Draft{
		Summary: "creates the object", Message: "The object was not seen in the cluster, so the apply creates it.",
		Advice: advice.Advice{Prose: "Check that this is meant."},
	}
	if !p.Cluster.Shows(p.Ref()) {
		d.Summary = "applies an object that was not read"
		d.Message = "The object's kind was not read, so what the apply does to it cannot be told."
		d.Advice.Prose = p.Reworded("Read its kind too; for a Secret, use " + inputs.Secrets + ".")
	} else if !p.Cluster.Unrelated {
		d.Assumptions = []string{"no object of that name exists outside Flux's care; a snapshot leaves those out"}
	}
	previewEffect(p, d)
}
