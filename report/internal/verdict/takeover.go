package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// wipe is why the takeover removes an undeclared field. Its evidence is empty if it does not.
type wipe struct {
	evidence      string
	withItsHolder bool
}

func (c *Claim) wiped(edit *Edit, how wipe) Outcome {
	outcome := c.undone(edit, TakenOver, how.evidence)
	outcome.WithItsHolder = how.withItsHolder
	return outcome
}

func (c *Claim) wipes(edit *Edit) wipe {
	if edit.Removed {
		return wipe{}
	}
	object := c.Subject.Object
	kept := func(entry *snapshot.Entry) bool { return !c.TakesOver(entry.Writer) }
	// A list item belongs to whoever created it, and takes everyone's fields with it. So does a map that no schema names.
	if part, creator := c.wipedAround(edit.Field, func(part snapshot.Path) bool {
		return part.IsItem() || c.Subject.IsFlux() && part.Parent().Within(helmValues)
	}); creator != nil {
		return wipe{
			c.Role.Manager + " takes over the entry of " + creator.Manager + ", and so removes " + part.String() + ", which that created", true,
		}
	}
	// An edit to come takes the field from its present owners, but one that was made may share it.
	if !c.TakesOver(edit.Writer) || edit.Entry != nil && slices.ContainsFunc(ownership.Owners(object, edit.Field), func(e *snapshot.Entry) bool {
		return kept(e) && !ownership.WrittenBy(c.Role, e)
	}) {
		return wipe{}
	}
	return wipe{evidence: c.Role.Manager + " takes over the entry of " + edit.Writer.Manager + " before it applies, and so removes its fields"}
}

var helmValues = snapshot.PathOf("spec", "values")

// wipedAround returns an undeclared part that holds the field and passes the test, if only managers that are taken over created it.
func (c *Claim) wipedAround(field snapshot.Path, test func(part snapshot.Path) bool) (snapshot.Path, *snapshot.Entry) {
	for part := field.Parent(); !part.IsRoot(); part = part.Parent() {
		if !test(part) || c.Manifest != nil && c.Manifest.Fields.Touches(part) || c.Manifest == nil && c.Owns(part) {
			continue
		}
		creators := slices.DeleteFunc(ownership.Owners(c.Subject.Object, part), func(e *snapshot.Entry) bool {
			return !e.Fields.Has(part) || ownership.WrittenBy(c.Role, e)
		})
		if len(creators) > 0 && !slices.ContainsFunc(creators, func(e *snapshot.Entry) bool { return !c.TakesOver(e.Writer) }) {
			return part, creators[0]
		}
	}
	return snapshot.Path{}, nil
}

// leftAlone is the outcome of an undeclared field that the takeover does not remove.
func (c *Claim) leftAlone(edit *Edit) Outcome {
	if kind := c.Subject.GroupKind; !kind.IsFlux() && !schema.IsBuiltIn(kind) && !edit.Removed {
		if part, creator := c.wipedAround(edit.Field,
			func(part snapshot.Path) bool { return part != ownership.Labels && part != ownership.Annotations }); creator != nil {
			return unknown(model.Need{Rest: "the kind's CRD, since " + part.String() + " goes with all that it holds unless the schema names it"},
				c.Role.Manager+" takes over the entry of "+creator.Manager+", which created "+part.String())
		}
	}
	switch {
	case edit.Writer.Subresource != "":
		return sticks(Undeclared, c.Role.Manager+" never takes over an entry of the "+edit.Writer.Subresource+" subresource")
	case c.TakesOver(edit.Writer):
		return sticks(Undeclared, "a manager that "+c.Role.Manager+" does not take over owns the field too")
	}
	return sticks(Undeclared, "the applier leaves this manager's undeclared fields alone")
}

// untracked is the outcome for an undeclared field of an object with no managedFields.
func untracked() Outcome {
	return unknown(model.Need{Rest: "whether the applier has anything else to change on the object"},
		"ownership is not tracked; the next real apply will file what is there under before-first-apply, which is then taken over")
}

func optedOut(marker optout.Marker) Outcome {
	where := "the object has "
	if !marker.Live {
		where = "the source has "
	}
	return sticks(OptedOut, where+marker.Key+": "+marker.Value+", so it is not applied")
}
