package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// wipes says why the applier's takeover removes an undeclared field, or is empty if it does not.
func (c *Claim) wipes(change *Change) string {
	if change.Removed {
		return ""
	}
	object := c.Subject.Object
	kept := func(entry *snapshot.Entry) bool { return !c.TakesOver(entry.Writer) }
	// A list item belongs to whoever created it, and takes everyone's fields with it.
	for item := change.Field.Parent(); !item.IsRoot(); item = item.Parent() {
		if !item.IsItem() || c.Manifest != nil && c.Manifest.Fields.Touches(item) {
			continue
		}
		creators := slices.DeleteFunc(Owners(object, item), func(e *snapshot.Entry) bool { return !e.Fields.Has(item) })
		if len(creators) > 0 && !slices.ContainsFunc(creators, kept) {
			return c.Role.Manager + " takes over the entry of " + creators[0].Manager + ", and so removes the list item that it created"
		}
	}
	// An edit to come takes the field from its present owners, but one that was made may share it.
	if !c.TakesOver(change.Writer) || change.Entry != nil && slices.ContainsFunc(Owners(object, change.Field), func(e *snapshot.Entry) bool {
		return kept(e) && !WrittenBy(c.Role, e)
	}) {
		return ""
	}
	return c.Role.Manager + " takes over the entry of " + change.Writer.Manager + " before it applies, and so removes its fields"
}

// leftAlone is the outcome of an undeclared field that the takeover does not remove.
func (c *Claim) leftAlone(change *Change) Outcome {
	switch {
	case change.Writer.Subresource != "":
		return sticks(Undeclared, c.Role.Manager+" never takes over an entry of the "+change.Writer.Subresource+" subresource")
	case c.TakesOver(change.Writer):
		return sticks(Undeclared, "a manager that "+c.Role.Manager+" does not take over owns the field too")
	}
	return sticks(Undeclared, "the applier leaves this manager's undeclared fields alone")
}

// untracked is the outcome for an undeclared field of an object with no managedFields.
func untracked() Outcome {
	return unknown("whether the applier has anything else to change on the object",
		"ownership is not tracked; the next real apply will file what is there under before-first-apply, which is then taken over")
}

func optedOut(marker Marker) Outcome {
	where := "the object has "
	if !marker.Live {
		where = "the source has "
	}
	return sticks(OptedOut, where+marker.String()+", so it is not applied")
}
