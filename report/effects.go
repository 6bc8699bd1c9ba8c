package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var effects = []*Rule{
	effect("field-taken", "warning", "The manifests declare a field that another manager holds.", takenFields),
	effect("change-wiped", "error", "The apply removes a manual change that the manifests do not declare.", wipedChanges),
	effect("field-pinned", "warning", "A field leaves the source, but stays because another manager owns it too.", pinnedFields),
	effect("field-removed", "info", "A field leaves the source, and the object.", removedFields),
	effect(suspendDeclared.ID, "warning", "The manifests newly declare spec.suspend.", newSuspend),
	effect(autoscalerConflict.ID, "warning", "The manifests newly declare the replicas of an autoscaled workload, or newly autoscale declared ones.",
		newConflict),
	effect(multipleAppliers.ID, "error", "Another applier already has the object.", rivalAppliers),
	effect(droppedField.ID, "warning", "A manifest's field would be dropped without a word.", func(p *pass) { p.reportDropped(p.previewed) }),
	effect("object-pruned", "warning", "The object leaves the source, or a template disables it, and it is deleted.", prunedObject),
	effect("object-protected", "info", "The object leaves the source and is not deleted.", protectedObject),
	effect("object-skipped", "info", "An opt-out keeps the manifest from being applied.", skippedObject),
	effect("object-created", "info", "The object was not seen in the cluster.", createdObject),
}

func effect(id, severity, summary string, check func(*pass)) *Rule {
	return &Rule{ID: id, Family: Previewed, Severity: severity, Summary: summary, check: check}
}

// Effects returns the rules of a preview.
func Effects() []Rule { return copyOf(effects) }

// foretell reports an effect of the previewed apply.
func (p *pass) foretell(d draft) {
	d.severity, d.applier = Severity(p.rule.Severity), p.previewed.Applier
	p.report(d)
}

// eachOthersField groups the fields of other managers that the apply would treat in one way.
func (p *pass) eachOthersField(test func(field snapshot.Path, outcome *verdict.Outcome) bool, found func(*snapshot.Entry, *judged)) {
	if !p.isApplied() {
		return
	}
	for _, entry := range p.entries(func(e *snapshot.Entry) bool { return !verdict.WrittenBy(p.previewed.Role, e) }) {
		var groups byVerdict
		for _, field := range substantialFields(entry, func(field snapshot.Path) bool { return !p.isContainer(entry, field) }) {
			if outcome := p.previewed.Judge(verdict.Made(entry, field)); outcome.Verdict != verdict.Sticks && test(field, &outcome) {
				groups.add(field, outcome)
			}
		}
		for i := range groups {
			found(entry, &groups[i])
		}
	}
}

func takenFields(p *pass) {
	p.eachOthersField(func(field snapshot.Path, outcome *verdict.Outcome) bool {
		// What the applier already shares was agreed on, and an empty map takes nothing.
		return outcome.Cause != verdict.TakenOver && !p.previewed.Owns(field) && !slices.Contains(p.previewed.Manifest.Empty, field)
	}, func(entry *snapshot.Entry, group *judged) {
		name := words.Clip(entry.Manager)
		p.foretell(draft{
			entry: entry, fields: group.fields, outcome: &group.Outcome, summary: "takes " + p.briefly(group.fields) + " from " + name,
			message: "The manifests declare " + p.fieldList(group.fields) + ", now held by " + name +
				". The apply forces the declared value, and shares a field whose value is the same.",
			advice: advice{prose: "Check that the manifests hold the value that you want. If " + name + " should keep these fields, leave them out."},
		})
	})
}

func wipedChanges(p *pass) {
	p.eachOthersField(func(field snapshot.Path, outcome *verdict.Outcome) bool {
		return outcome.Cause == verdict.TakenOver && !p.previewed.Owns(field)
	}, func(entry *snapshot.Entry, group *judged) {
		name := words.Clip(entry.Manager)
		p.foretell(draft{
			entry: entry, fields: group.fields, outcome: &group.Outcome, summary: "wipes " + p.briefly(group.fields) + ", set by " + name,
			message: name + " set " + p.fieldList(group.fields) +
				", which the manifests do not declare. The apply removes that, or resets it to its default.",
			advice: advice{prose: "To keep the change, add it to the manifests, or mark the object " + verdict.SSAMerge.String() + " in them."},
		})
	})
}

// leavingFields splits the fields that the applier owns and no longer declares by whether another manager holds them.
func (p *pass) leavingFields() (pinned, removed []snapshot.Path, holders []*snapshot.Entry) {
	own := p.EntryOf(p.previewed.Role)
	if own == nil || !p.isApplied() {
		return nil, nil, nil
	}
	for _, field := range substantialFields(own, p.previewed.Omits) {
		if field.Name() == "creationTimestamp" {
			continue // Older libraries declare it as null.
		}
		holding := slices.DeleteFunc(verdict.Owners(p.Object, field), func(e *snapshot.Entry) bool {
			return e == own || p.previewed.Judge(verdict.Made(e, field)).Verdict != verdict.Sticks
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

func pinnedFields(p *pass) {
	if pinned, _, holders := p.leavingFields(); len(pinned) > 0 {
		managers := managersOf(holders)
		p.foretell(draft{
			fields: pinned, managers: managers, summary: p.briefly(pinned) + " leaves the source but stays",
			message: "The manifests no longer declare " + p.fieldList(pinned) +
				", but that stays on the object, held by " + words.List(clipped(managers)) + ".",
			advice: advice{"After the merge, remove these fields by hand or from the other manager's manifests. See who holds them.", p.showOwners()},
		})
	}
}

func removedFields(p *pass) {
	if _, removed, _ := p.leavingFields(); len(removed) > 0 {
		p.foretell(draft{
			fields: removed, summary: "removes " + p.briefly(removed),
			message: "The manifests no longer declare " + p.fieldList(removed) + ", so the apply removes that or resets it to its default.",
			advice:  advice{prose: "Check that this is meant."},
		})
	}
}

// comesToDeclare reports whether the apply would declare the field and undo a change to it.
func (p *pass) comesToDeclare(change verdict.Change) bool {
	return p.isApplied() && p.previewed.Manifest.Fields.Has(change.Field) && p.previewed.Judge(change).Verdict != verdict.Sticks
}

func newSuspend(p *pass) {
	if p.IsFlux() && !p.previewed.Owns(verdict.Suspend) && p.comesToDeclare(verdict.By("flux", verdict.Suspend)) {
		p.foretell(draft{
			fields: []snapshot.Path{verdict.Suspend}, summary: "newly declares spec.suspend",
			message: "The manifests newly declare spec.suspend, so from now on a manual change to it is undone.",
			advice:  advice{prose: "Leave spec.suspend out, unless the object is to be suspended through the source."},
		})
	}
}

func newConflict(p *pass) {
	if !p.comesToDeclare(scaling) {
		return
	}
	live := len(p.Cluster.Autoscalers(p.Ref())) > 0
	coming := slices.ContainsFunc(p.previewed.Spec.Build.Manifests, func(m snapshot.Manifest) bool { return m.Scales != nil && *m.Scales == p.Ref() })
	if live && !p.previewed.Owns(verdict.Replicas) || coming && !live {
		p.foretell(draft{
			fields: []snapshot.Path{verdict.Replicas}, summary: "declares spec.replicas of an autoscaled workload",
			message: "The manifests declare spec.replicas and an autoscaler scales the workload, so every apply sets the count back.",
			advice:  advice{prose: "Leave spec.replicas out, or cover /spec/replicas with an ignore rule."},
		})
	}
}

func rivalAppliers(p *pass) {
	for _, claim := range p.Claims {
		if claim != p.previewed && p.previewed.Manifest != nil {
			p.foretell(draft{
				managers: []string{claim.Role.Manager}, summary: "already applied by " + claim.String(),
				message: claim.String() + " already applies the object, so the two would overwrite each other.",
				advice: advice{
					prose: "Leave the object out, or first protect it from pruning and remove it from the other source (" +
						p.named(claim.Applier) + ").",
				},
			})
		}
	}
}

// leaves reports whether the object is in the applier's inventory and would no longer be.
func (p *pass) leaves() bool {
	claim := p.previewed
	if !claim.Listed || !p.isLive() && kindWasRead(p.Cluster, p.Ref()) {
		return false
	}
	if claim.Role == snapshot.ResourceSet {
		return claim.Spec.Templates != nil && slices.Contains(claim.Spec.Templates.Disabled, p.Ref())
	}
	return claim.Spec.Build != nil && claim.Manifest == nil
}

func (p *pass) whyItLeaves() string {
	if p.previewed.Role == snapshot.ResourceSet {
		return "A template marks the object " + verdict.OperatorDisabled.String() + ", which leaves it out of the set"
	}
	return "The manifests no longer hold the object"
}

func prunedObject(p *pass) {
	if !p.leaves() || p.previewed.Protection(p.isLive()) != "" {
		return
	}
	marker := verdict.PruneDisabled
	if p.previewed.Role == snapshot.ResourceSet {
		marker = verdict.OperatorNoPrune
	}
	d := draft{
		summary: "deletes the object", message: p.whyItLeaves() + ", so it is deleted.",
		advice: advice{prose: "To keep it, first add " + marker.String() + " to it in the source, and let that apply."},
	}
	if !p.isLive() {
		d.assumptions = []string{"the object, which was not read, has no marker that stops pruning"}
	}
	if build := p.previewed.Spec.Build; build != nil && build.Unnamed > 0 {
		d.summary = "may delete the object"
		d.message = "The object is deleted, unless it is a manifest whose name holds a variable that could not be resolved."
	}
	p.foretell(d)
}

func protectedObject(p *pass) {
	if protection := p.previewed.Protection(p.isLive()); p.leaves() && protection != "" {
		p.foretell(draft{
			summary: "leaves the object behind", message: p.whyItLeaves() + ", but it is not deleted: " + protection + ".",
			advice: advice{prose: "Adopt it in another source, or delete it by hand after the merge."},
		})
	}
}

func skippedObject(p *pass) {
	if marker, _ := p.previewed.OptOut(verdict.StopsApply); p.previewed.Manifest != nil && !p.isApplied() {
		p.foretell(draft{
			fields: []snapshot.Path{marker.Path()}, summary: "skips it for " + marker.String(),
			message: marker.String() + " keeps the manifest from being applied.",
			advice:  advice{prose: "A change to this manifest has no effect until the opt-out is lifted."},
		})
	}
}

func createdObject(p *pass) {
	if !p.isApplied() || p.isLive() {
		return
	}
	d := draft{
		summary: "creates the object", message: "The object was not seen in the cluster, so the apply creates it.",
		advice: advice{prose: "Check that this is meant."},
	}
	if !kindWasRead(p.Cluster, p.Ref()) {
		d.summary = "applies an object that was not read"
		d.message = "The object's kind was not read, so what the apply does to it cannot be told."
		d.advice.prose = "Read its kind too; for a Secret, pass --include-secrets."
	} else if !p.Cluster.Unrelated {
		d.assumptions = []string{"no object of that name exists outside Flux's care; a snapshot leaves those out"}
	}
	p.foretell(d)
}
