package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// declaration is whether an applier's manifest holds a field, and how that is known.
type declaration struct {
	certainty
	evidence, assumption string
	// needs is what would settle a maybe.
	needs model.Need
}

// declarer is an applier, Flux's or not, as managedFields show it.
type declarer struct {
	manager string
	wrote   func(*snapshot.Entry) bool
	// needs is what would show whether it declares a field that someone else holds.
	needs model.Need
}

const (
	sourceAsBefore = "the source still says of this field what it did before the change"
)

var declarers = func() map[*snapshot.ApplierKind]declarer {
	all := map[*snapshot.ApplierKind]declarer{}
	for role, controller := range behaviours {
		all[role] = declarer{role.Manager, func(entry *snapshot.Entry) bool { return ownership.WrittenBy(role, entry) }, controller.traits().Needs}
	}
	return all
}()

// Declares reports whether the applier is known to declare the field.
func (c *Claim) Declares(field snapshot.Path) bool {
	return c.declares(&Edit{Field: field}).certainty == yes
}

// declares asks the source, then the applier's entry, then the baseline.
func (c *Claim) declares(edit *Edit) declaration {
	if manifest := c.Manifest; manifest != nil {
		switch field := c.inManifest(edit.Field); {
		case slices.ContainsFunc(manifest.Uncertain, field.Within):
		case manifest.Fields.Touches(field) && (!edit.kind.granular || !manifest.Fields.HasLeaf(field)):
			return declaration{certainty: yes, evidence: c.Traits().Declarer + " declares the field"}
		case !underUnsplitList(manifest.Fields, edit.Field):
			return declaration{certainty: no, evidence: c.Traits().Declarer + " does not declare the field"}
		}
	}
	found := declarers[c.Role].declares(c.Subject, edit)
	if found.fromBaseline && c.revisionMoved() {
		found.assumption = "the source still says of this field what it did at the baseline, although there has been a new revision since"
	}
	inherited := c.Spec.Helm != nil && slices.ContainsFunc(ownership.Owners(c.Subject.Object, edit.Field), c.Inherits)
	if inherited && found.certainty == maybe {
		found.declaration = declaration{certainty: yes, evidence: "the entry of helm, from before the release was adopted, owns the field"}
	}
	if found.certainty == yes && c.Role == snapshot.HelmRelease && (inherited || ownership.IsClientSide(c.Subject.Object, c.Role.Manager)) {
		found.declaration = unlessDefaulted(c.Subject.GroupKind, edit.Field, found.declaration)
	}
	if found.certainty == maybe {
		return c.byStructure(edit.Field, found.declaration)
	}
	return found.declaration
}

var stringData = snapshot.PathOf("stringData")

// inManifest returns the field as the manifest has it. A server-side apply owns a Secret's stringData, which a release is read as data.
func (c *Claim) inManifest(field snapshot.Path) snapshot.Path {
	if c.Spec.Helm != nil && c.Subject.IsSecret() && field.Parent() == stringData {
		return snapshot.PathOf("data", field.Name())
	}
	return field
}

// underUnsplitList reports whether the field is in an item of a list that the set holds as one value.
func underUnsplitList(set *snapshot.FieldSet, field snapshot.Path) bool {
	for at := field; !at.IsRoot(); at = at.Parent() {
		if at.IsItem() && set.HasLeaf(at.Parent()) {
			return true
		}
	}
	return false
}

// A client-side Helm entry also owns server defaults, so it does not prove that the chart set the field.
func unlessDefaulted(kind snapshot.GroupKind, field snapshot.Path, found declaration) declaration {
	switch defaulted, known := schema.IsDefaulted(kind, field); {
	case defaulted:
		return declaration{
			certainty: maybe, needs: model.Need{Input: inputs.HelmReleases},
			evidence: "Helm installed the object client-side, so its entry holds this field whether the chart or the API server's default set it",
		}
	case !known:
		found.assumption = "the chart set the field, and not a default in its CRD"
	}
	return found
}

func (c *Claim) revisionMoved() bool {
	if c.Cluster.Baseline == nil {
		return false
	}
	if c.Subject.Before != nil && c.Subject.Before.Is(snapshot.Carried) {
		return true // The object's copy is older than the applier's.
	}
	before := c.Cluster.Baseline.Find(c.Ref())
	return before != nil && applierSpec(before) != nil && before.Detail.Applier.Revision != c.Spec.Revision
}

type entryDeclaration struct {
	declaration
	fromBaseline bool
}

// holding is who has a field in one copy of an object.
type holding struct{ applier, others, ambiguous, applied bool }

func (d declarer) holding(object *snapshot.Object, edit *Edit) (h holding) {
	for i := range object.Entries {
		entry := &object.Entries[i]
		// An empty map, such as the `resources: {}` that normalisation adds, declares nothing inside it.
		holds := entry.Fields.Touches(edit.Field) && (!edit.kind.granular || !entry.Fields.HasLeaf(edit.Field))
		if d.wrote(entry) {
			h.applied, h.applier = true, h.applier || holds
			h.ambiguous = h.ambiguous || !edit.kind.maybeAtomic.IsRoot() && entry.Fields.HasLeaf(edit.kind.maybeAtomic)
		} else {
			h.others = h.others || holds
		}
	}
	return h
}

func (d declarer) declares(s *Subject, edit *Edit) (found entryDeclaration) {
	now := d.holding(s.Object, edit)
	var before holding
	if s.Before != nil && !s.Before.Is(snapshot.Damaged) {
		before = d.holding(s.Before, edit)
	}
	switch declared, known := d.declaredBefore(s, edit.Field); {
	case now.applier:
		found.certainty = yes
		found.evidence = "the entry of " + d.manager + " owns the field"
		if now.others {
			found.assumption = "the field is still in the source: with a second owner, it would stay in the applier's entry after leaving it"
		}
	case before.applier && (now.others || edit.Removed || s.lost(d, edit.Field)):
		found.certainty = yes
		found.evidence = "the entry of " + d.manager + " owned the field in the baseline"
		found.fromBaseline = true
	case known && declared:
		found.certainty = yes
		found.evidence = "the entry of " + d.manager + " owned the field in an earlier run, and has not been written since"
		found.fromBaseline = true
		found.assumption = sourceAsBefore
	case known && (now.others || edit.Removed):
		found.evidence = "the entry of " + d.manager + " did not own the field in an earlier run, and has not been written since"
		found.fromBaseline = true
		found.assumption = sourceAsBefore
	case now.ambiguous:
		found.certainty = maybe
		found.needs = model.Need{Rest: "the kind's schema, to tell an atomic map from an empty one"}
		found.evidence = "the entry of " + d.manager + " owns " + edit.kind.maybeAtomic.String() + " as a whole"
	case len(s.Entries) == 0 || s.Is(snapshot.Damaged):
		found.certainty = maybe
		found.evidence = "the object's managedFields are missing or damaged"
		found.needs = d.needs
	case edit.Removed && edit.Field == ownership.Replicas && before.applied && s.Before.Is(snapshot.RunsUnowned):
		found.evidence, found.fromBaseline = "the field had no owner in the baseline either, when the workload ran", true
	case edit.Removed && edit.Field == ownership.Replicas:
		found.certainty, found.needs = maybe, d.needs
		found.evidence = "scaling to zero leaves the field with no owner, whether or not it is declared"
	case !now.others:
		found.evidence = "no manager owns the field"
		if len(ownership.Owners(s.Object, edit.Field)) > 0 {
			found.evidence = "the field is an empty map, and owning that declares nothing inside it"
		}
		found.assumption = "the field was not declared and then removed by hand, which leaves no trace"
	case before.applied && !before.others:
		found.evidence = "the entry of " + d.manager + " did not own the field in the baseline"
		found.fromBaseline = true
	default:
		found.certainty, found.needs = maybe, d.needs
		found.evidence = "an edit takes a field out of the applier's entry, so a declared field and an undeclared one now look the same"
	}
	return found
}

// lost reports whether a field left the applier's entry with no apply in between, so that someone else removed it.
func (s *Subject) lost(d declarer, field snapshot.Path) bool {
	for i := range s.Before.Entries {
		then := &s.Before.Entries[i]
		if d.wrote(then) && then.Fields.Touches(field) {
			return slices.ContainsFunc(s.Entries, func(now snapshot.Entry) bool { return *now.Writer == *then.Writer && now.Time == then.Time })
		}
	}
	return false
}
