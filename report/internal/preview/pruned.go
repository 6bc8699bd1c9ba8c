package preview

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

func (c *change) reportDeletions() {
	for _, d := range c.order {
		if c.deletions[d.place] == d || d.isUninstall && c.deletions[d.place] == nil {
			c.reportDeletion(d)
		}
	}
	for _, d := range c.spared {
		if c.deletions[d.place] == nil {
			c.reportDeletion(d)
		}
	}
}

func (c *change) reportDeletion(d *deletion) {
	p := c.passOver(d.cluster, objectOrStandIn(d.cluster, d.Ref, ""), d.by)
	e, draft := objectPruned, p.deleted(d)
	switch {
	case d.protection != "" && d.joins != nil:
		e, draft = objectMoved, check.Draft{
			Severity: model.Info, Summary: "moves safely to " + d.joins.String(), Advice: advice.Say("There is nothing to do."),
			Message: chainOf(d) + " It joins " + d.joins.String() + ", and is not deleted on the way: " + d.protection + ".",
		}
	case d.protection != "":
		e, draft = objectProtected, check.Draft{
			Summary: "left behind, because " + d.protection, Message: chainOf(d) + " It is not deleted: " + d.protection + ".",
			Advice: advice.Say("Adopt it in another source, or delete it by hand after the merge."),
		}
	case d.isMove():
		e, draft = objectMoved, p.moved(d, draft)
	}
	p.add(e, draft)
}

// chainOf says how the change reaches an object.
func chainOf(d *deletion) string {
	if d.cause == nil {
		return "It " + d.why + "."
	}
	var between []string
	for at := d.cause; at.cause != nil; at = at.cause {
		between = slices.Insert(between, 0, words.Clip(at.String()))
	}
	text := words.Clip(d.root().String()) + " " + d.root().why + "."
	if between != nil {
		text += " That deletes " + strings.Join(between, ", which deletes ") + "."
	}
	return text
}

func (p *effectPass) deleted(d *deletion) check.Draft {
	draft := check.Draft{Severity: model.Warning, Summary: "deleted, because " + words.Clip(d.root().String()) + " " + d.root().why,
		Message: chainOf(d)}
	if holdsData(d.Kind) {
		draft.Severity = model.Error
	}
	keep := d.by.Traits().KeepMarker
	switch {
	case d.isUninstall:
		draft.Advice = advice.Say("To keep the release, keep its releaseName, targetNamespace, storageNamespace and chart name as they are.")
	case d.cause == nil:
		draft.Message += " It is deleted."
		draft.Advice = advice.Say("To keep it, first add " + keep + " to it in the source, and let that apply.")
	case d.cause.GroupKind == verdict.Namespace || d.cause.GroupKind == definitionKind:
		holder := words.Clip(d.cause.String())
		draft.Message += " It goes with " + holder + ", and no marker on it stops that."
		draft.Advice = advice.Say("To keep it, first add " + d.cause.by.Traits().KeepMarker + " to " + holder + " in the source, and let that apply.")
	case d.by.Traits().Orphans != "":
		draft.Message += " It goes with " + d.by.String() + ", which applies it."
		draft.Advice = advice.Say("To keep it, first set " + d.by.Traits().Orphans + " on " + d.by.String() + ", or add " + keep +
			" to it, and let that apply.")
	default:
		draft.Message += " It goes with " + d.by.String() + ", which applies it."
		draft.Advice = advice.Say("To keep it, first give it " + keep + " through " + d.by.String() + ", and let that apply.")
	}
	if root := d.root(); slices.Contains(p.forced, root) {
		draft.Advice = advice.Say("To keep it, take back the change to " + words.Clip(root.String()) + ", or do not force it.")
	}
	if d.cause == nil && !d.isUninstall && !p.takesAlong(d) {
		draft.Summary = "deleted from " + d.by.String()
	}
	if release := d.cluster.Applier(d.Ref); release != nil && release.Spec.Helm != nil && len(listedBy(release, p.targetOf(release))) == 0 &&
		release.KeepsOnDeletion() == "" {
		draft.Message += " Helm deletes all that its chart made, volume claims too. Listing that needs " + p.ask(inputs.LiveValues) + "."
	}
	if d.GroupKind == verdict.Namespace && p.Against != snapshot.TheCluster {
		draft.Message += " All that is in it goes too, and only what the manifests hold is listed."
	}
	if !p.isLive() {
		draft.Assumptions = []string{"the object, which was not read, has no marker that stops pruning"}
	}
	return draft
}

// takesAlong reports whether a deletion can begin a chain.
func (p *effectPass) takesAlong(d *deletion) bool {
	return d.GroupKind == verdict.Namespace || d.GroupKind == definitionKind || snapshot.ApplierKindOf(d.GroupKind) != nil
}

// moved gives the safe order of steps.
func (p *effectPass) moved(d *deletion, draft check.Draft) check.Draft {
	mover := d
	for mover.joins == nil {
		mover = mover.cause
	}
	from, to, what := mover.by.String(), mover.joins.String(), "it"
	draft.Summary, draft.Message = "may be deleted on the way from "+from+" to "+to, chainOf(d)+" It joins "+to+"."
	if mover != d {
		what = words.Clip(mover.String())
		draft.Message = what + " moves from " + from + " to " + to + ", and takes this along if it is deleted."
	}
	draft.Message += " If " + from + " goes first, " + what + " is deleted and made anew."
	first := "add " + mover.by.Traits().KeepMarker + " to " + what + " where it is now"
	if orphans := mover.by.Traits().Orphans; orphans != "" && mover.cause != nil {
		first = "set " + orphans + " on " + from
	} else if orphans != "" {
		first += ", or set prune: false on " + from
	}
	draft.Advice = advice.Say("Use three merges, and let each apply: first " + first + "; then move it; then take the protection away.")
	return draft
}
