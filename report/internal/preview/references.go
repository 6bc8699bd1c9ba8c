package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// reportReferences reports the appliers that name what will not be there, or that come to wait for each other.
func (c *change) reportReferences() {
	named := c.namedBefore()
	for _, a := range c.appliers {
		if !c.survives(a) || !a.isBuilt() || a.target != c.home {
			continue
		}
		for _, manifest := range a.Spec.Build.Manifests {
			if referrer := c.home.Applier(manifest.Ref); referrer != nil && manifest.Change != nil &&
				c.deletions[place{c.home, manifest.Ref}] == nil {
				p := c.passOver(c.home, referrer.Object, a.Applier)
				p.manifest = &manifest
				p.reportMissing(named)
				p.reportCircle(referrer)
			}
		}
	}
}

// namedBefore returns what was referred to before the change, or built from. If no manifest provides that, something else does.
func (c *change) namedBefore() map[snapshot.Ref]bool {
	var refs []snapshot.Ref
	for _, object := range c.today.Objects {
		if spec := object.Details().Applier; spec != nil {
			refs = append(refs, slices.Concat(spec.Inputs, spec.DependsOn, spec.Awaits, []snapshot.Ref{*cmp.Or(spec.Source, new(snapshot.Ref))})...)
		}
	}
	for _, a := range c.appliers {
		if a.isBuilt() && a.Spec.Source != nil {
			refs = append(refs, *a.Spec.Source)
		}
		for _, manifest := range cmp.Or(a.Was, new(snapshot.Build)).Manifests {
			refs = append(refs, manifest.Change.References...)
		}
	}
	named := map[snapshot.Ref]bool{}
	for _, ref := range refs {
		named[ref] = true
	}
	return named
}

// secretMakers make a Secret that usually has their own name.
var secretMakers = []snapshot.GroupKind{{Group: "external-secrets.io", Kind: "ExternalSecret"}, {Group: "bitnami.com", Kind: "SealedSecret"}}

func (c *change) isDeclared(ref snapshot.Ref) bool {
	kinds := []snapshot.GroupKind{ref.GroupKind}
	if ref.IsSecret() {
		kinds = append(kinds, secretMakers...)
	}
	return slices.ContainsFunc(kinds, func(kind snapshot.GroupKind) bool {
		return len(c.declarers[place{c.home, snapshot.Ref{GroupKind: kind, Namespace: ref.Namespace, Name: ref.Name}}]) > 0
	}) || slices.ContainsFunc(c.Releases, func(r *snapshot.ProposedRelease) bool { return manifestIn(r.Is, ref) != nil })
}

func (p *effectPass) reportMissing(named map[snapshot.Ref]bool) {
	for _, ref := range p.manifest.Change.References {
		at, target := place{p.home, ref}, words.Clip(ref.String())
		switch gone := p.deletions[at]; {
		case p.isDeclared(ref) || p.Against == snapshot.Nothing:
		case gone != nil && !gone.isMove():
			p.add(brokenReference, check.Draft{
				Severity: model.Error, Summary: "needs " + target + ", which is deleted",
				Message: p.inFile() + "It needs " + target + ", which this change deletes. Flux then applies nothing of it.",
				Advice:  advice.Say("Keep " + target + ", or take the reference away."),
			})
		case !p.exists(at) && !named[ref] && ref.Kind != "ExternalArtifact":
			p.add(brokenReference, check.Draft{
				Severity: model.Warning, Summary: "needs " + target + ", which nothing provides",
				Message: p.inFile() + "It needs " + target + ", which was not found. Flux applies nothing of it until that exists.",
				Advice:  advice.Say("Check the kind, the namespace and the name."),
			})
		}
	}
}

// reportCircle follows each dependency that is new.
func (p *effectPass) reportCircle(referrer *verdict.Applier) {
	today := p.today.Applier(referrer.Ref())
	for _, on := range referrer.Spec.DependsOn {
		if today != nil && slices.Contains(today.Spec.DependsOn, on) {
			continue
		}
		if way := p.wayOfDependencies(on, referrer.Ref(), map[snapshot.Ref]bool{}); way != nil {
			p.add(brokenReference, check.Draft{
				Severity: model.Error, Summary: "waits in a circle with " + words.Clip(on.String()),
				Advice:  advice.Say("Take one of these out of dependsOn."),
				Message: p.inFile() + "It waits for " + strings.Join(way, ", which waits for ") + ". So none of them is applied again.",
			})
		}
	}
}

// wayOfDependencies returns the appliers by which one waits for another, with both ends, or nil.
func (c *change) wayOfDependencies(from, to snapshot.Ref, seen map[snapshot.Ref]bool) []string {
	way, applier := []string{words.Clip(from.String())}, c.home.Applier(from)
	if from == to {
		return way
	} else if applier == nil || seen[from] {
		return nil
	}
	seen[from] = true
	for _, on := range applier.Spec.DependsOn {
		if rest := c.wayOfDependencies(on, to, seen); rest != nil {
			return append(way, rest...)
		}
	}
	return nil
}
