package preview

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// deletion is an object that goes, or that something protects from going.
type deletion struct {
	place
	// by is the applier that deletes it, or whose deletion began the chain.
	by *verdict.Applier
	// cause is the deletion that takes it along, and is nil if it leaves the source.
	cause *deletion
	// why ends a sentence that begins with the object, for one with no cause.
	why string
	// joins is the applier that declares it after the change, if that is another.
	joins *applier
	// protection is why it stays after all.
	protection string
	// isUninstall is set for a HelmRelease that stays, and whose release is uninstalled.
	isUninstall bool
}

// root returns the start of the chain.
func (d *deletion) root() *deletion {
	for d.cause != nil {
		d = d.cause
	}
	return d
}

// isMove reports whether the object, or one that takes it along, joins another applier. It is then deleted only in one order of applies.
func (d *deletion) isMove() bool {
	return d.joins != nil || d.cause != nil && d.cause.isMove()
}

// followDeletions finds what leaves each applier, and all that goes with it.
func (c *change) followDeletions() {
	// An applier that is deleted declares nothing, and one with no parent is known to be so only afterwards. So it takes two rounds.
	for range 2 {
		dead := map[*applier]bool{}
		for _, a := range c.appliers {
			dead[a] = !c.survives(a)
		}
		for at, declarers := range c.declarers {
			c.declarers[at] = slices.DeleteFunc(declarers, func(a *applier) bool { return dead[a] })
		}
		c.deletions, c.order, c.spared, c.uninstalls = map[place]*deletion{}, nil, nil, nil
		for _, a := range c.appliers {
			if !dead[a] && c.survives(a) {
				c.prune(a)
				c.uninstall(a)
			}
		}
		for _, release := range c.Releases {
			c.pruneChart(release)
		}
	}
}

// reportForcedDeletions reports what goes with the objects that forced applies delete.
func (c *change) reportForcedDeletions() {
	known := len(c.order)
	for _, d := range c.forced {
		c.follow(d)
	}
	for _, along := range c.order[known:] {
		c.reportDeletion(along)
	}
}

// mayHide reports whether an object that the build lacks may be declared all the same.
func (a *applier) mayHide() bool {
	build := a.Spec.Build
	if a.Was != nil && slices.Equal(a.Was.Lacks, build.Lacks) && a.Was.Unnamed == build.Unnamed {
		return false
	}
	return len(build.Lacks) > 0 || build.Unnamed > 0
}

func (c *change) prune(a *applier) {
	for _, ref := range listedBy(a.Applier, a.target) {
		d := &deletion{place: place{a.target, ref}, by: a.Applier, why: "leaves " + a.String()}
		switch {
		case a.Spec.Templates != nil && slices.Contains(a.Spec.Templates.Disabled, ref):
			d.why = "is marked " + optout.OperatorDisabled.String() + " in a template of " + a.String() + ", which leaves it out of the set"
		case !a.isBuilt() || a.mayHide() || manifestIn(a.Spec.Build, ref) != nil ||
			a.Was != nil && a.Was.Failure == "" && manifestIn(a.Was, ref) == nil:
			continue
		}
		if !a.Spec.Prune {
			d.protection = a.String() + " has prune: false"
		}
		c.remove(d)
	}
}

// listedBy returns what an applier has applied: its inventory or, for a release with none, its manifests and what has its labels.
func listedBy(a *verdict.Applier, target *verdict.Cluster) (refs []snapshot.Ref) {
	for _, id := range a.Spec.Inventory {
		ref, ok := snapshot.ParseInventoryID(id)
		for _, twin := range []snapshot.Ref{
			{
				GroupKind: ref.GroupKind, Name: ref.Name},
			{GroupKind: ref.GroupKind, Namespace: ref.Namespace, Name: strings.ReplaceAll(ref.Name, ":", "__")},
		} {
			if target.Find(ref) == nil && manifestIn(a.Spec.Build, ref) == nil &&
				(target.Find(twin) != nil || manifestIn(a.Spec.Build, twin) != nil) {
				ref = twin
			}
		}
		if ok {
			refs = append(refs, ref)
		}
	}
	if a.Spec.Inventory != nil || a.Spec.Helm == nil {
		return refs
	}
	for _, manifest := range cmp.Or(a.Spec.Build, new(snapshot.Build)).Manifests {
		refs = append(refs, manifest.Ref)
	}
	for _, object := range target.Objects {
		if owner, _ := a.Role.NamedBy(object.Labels); owner == a.Ref() && !object.Is(snapshot.Owned) && !slices.Contains(refs, object.Ref()) &&
			slices.ContainsFunc(target.Subject(object).Claims,
				func(c *verdict.Claim) bool { return c.Ref() == a.Ref() && c.Relation != verdict.Generated }) {
			refs = append(refs, object.Ref())
		}
	}
	return refs
}

// remove deletes an object as its applier would, unless something protects it.
func (c *change) remove(d *deletion) {
	if !c.exists(d.place) {
		return
	}
	if i := slices.IndexFunc(c.declarers[d.place], func(a *applier) bool { return a.Ref() != d.by.Ref() }); i >= 0 {
		d.joins = c.declarers[d.place][i]
	}
	if d.protection == "" {
		claim := d.cluster.Subject(objectOrStandIn(d.cluster, d.Ref, "")).PreviewClaim(d.by)
		d.protection = claim.OwnProtection(d.cluster.Find(d.Ref) != nil)
	}
	if d.protection != "" {
		c.spared = append(c.spared, d)
	} else {
		c.delete(d)
	}
}

var definitionKind = snapshot.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// delete records a deletion, and follows it. A sure one replaces one that depends on an order.
func (c *change) delete(d *deletion) {
	if known := c.deletions[d.place]; known != nil && (!known.isMove() || d.isMove()) {
		return
	}
	c.deletions[d.place], c.order = d, append(c.order, d)
	c.follow(d)
}

func (c *change) follow(d *deletion) {
	switch {
	case snapshot.ApplierKindOf(d.GroupKind) != nil && c.todayOf(d.cluster).Applier(d.Ref) != nil:
		c.deleteApplied(d, c.todayOf(d.cluster).Applier(d.Ref).KeepsOnDeletion())
	case d.GroupKind == verdict.Namespace || d.GroupKind == definitionKind:
		for _, ref := range c.heldIn(d.cluster)[d.Ref] {
			if at := (place{d.cluster, ref}); c.exists(at) {
				c.delete(&deletion{place: at, by: d.by, cause: d})
			}
		}
	}
}

// deleteApplied follows the deletion of an applier, or the uninstall of its release.
func (c *change) deleteApplied(d *deletion, protection string) {
	by := d.cluster.Applier(d.Ref)
	target := c.targetOf(by)
	for _, ref := range listedBy(by, target) {
		if next := (place{target, ref}); next != d.place {
			c.remove(&deletion{place: next, by: by, cause: d, protection: protection})
		}
	}
}

// heldIn returns what each Namespace and CRD of a cluster takes along. Nothing protects from that.
func (c *change) heldIn(cluster *verdict.Cluster) map[snapshot.Ref][]snapshot.Ref {
	if c.held[cluster] != nil {
		return c.held[cluster]
	}
	held, definitions := map[snapshot.Ref][]snapshot.Ref{}, map[snapshot.GroupKind]string{}
	add := func(ref snapshot.Ref) {
		if definitions[ref.GroupKind] == "" {
			kind, _ := cluster.Kind(ref.GroupKind)
			definitions[ref.GroupKind] = kind.Resource()
		}
		for _, holder := range []snapshot.Ref{{GroupKind: verdict.Namespace, Name: ref.Namespace}, {GroupKind: definitionKind,
			Name: definitions[ref.GroupKind]}} {
			held[holder] = append(held[holder], ref)
		}
	}
	for _, object := range cluster.Objects {
		// What controllers make goes without saying, unless it holds data.
		if (!object.Is(snapshot.Owned) || holdsData(object.Kind)) && !object.IsHelmStorage() {
			add(object.Ref())
		}
	}
	for _, ref := range listedIn(cluster) {
		add(ref)
	}
	c.held[cluster] = held
	return held
}

// listedIn returns what a cluster's appliers list there, which may not have been read.
func listedIn(cluster *verdict.Cluster) (refs []snapshot.Ref) {
	for _, object := range cluster.Objects {
		if spec := object.Details().Applier; spec != nil && !spec.Remote {
			for _, id := range spec.Inventory {
				if ref, ok := snapshot.ParseInventoryID(id); ok && cluster.Find(snapshot.Ref{GroupKind: ref.GroupKind, Name: ref.Name}) == nil {
					refs = append(refs, ref)
				}
			}
		}
	}
	return refs
}

// holdsData reports whether a revert of the commit does not bring back what an object of the kind held.
func holdsData(kind string) bool {
	return slices.Contains([]string{"Namespace", definitionKind.Kind, "PersistentVolumeClaim", "PersistentVolume", "StatefulSet"}, kind)
}

// uninstall follows the HelmReleases of a build whose new spec names another release.
func (c *change) uninstall(a *applier) {
	if !a.isBuilt() || a.target != c.home {
		return
	}
	for _, manifest := range a.Spec.Build.Manifests {
		before, after := c.today.Applier(manifest.Ref), c.home.Applier(manifest.Ref)
		if before == nil || before.Spec.Helm == nil || c.ageOf(a, &manifest) == unchanged {
			continue
		}
		d := &deletion{place: place{c.home, manifest.Ref}, by: a.Applier, isUninstall: true}
		switch was, is := before.Spec, after.Spec; {
		case strings.Contains(is.Helm.Target+is.Path, snapshot.UnknownValue):
			continue
		case was.Helm.Target != "" && was.Helm.Target != is.Helm.Target:
			d.why = "gets another release name or namespace, so its release is uninstalled and installed anew"
		case path.Base(was.Path) != path.Base(is.Path) && was.Path != "" && is.Path != "" && !is.Helm.RenamesInPlace &&
			len(is.Inputs) > 0 && is.Inputs[0].Kind == "HelmRepository":
			d.why = anotherChart
		default:
			continue
		}
		c.order, c.uninstalls = append(c.order, d), append(c.uninstalls, d)
		c.deleteApplied(d, "")
	}
}

const anotherChart = "gets a chart of another name, so its release is uninstalled and installed anew"
