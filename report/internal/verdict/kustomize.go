package verdict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// The releases of kustomize-controller that changed what happens to a field.
var (
	unlistsSkipped     = version.MustParseGeneric("1.7.0")
	migratesVersions   = version.MustParseGeneric("1.8.4")
	ignoreStopsPruning = version.MustParseGeneric("1.8.5")
	hasIgnoreRules     = version.MustParseGeneric("1.9.0")
)

// kustomizeController applies a Kustomization's objects server-side, with force, on every interval.
type kustomizeController struct{}

func (kustomizeController) outcomeFor(c *Claim, edit Edit, given facts) Outcome {
	if marker, stopped := c.OptOut(optout.StopsApply); stopped {
		return optedOut(marker)
	}
	merge, merged := c.OptOut(optout.StopsTakeover)
	var outcome Outcome
	switch {
	case edit.Entry == nil && !edit.Removed && isKeyOf(edit.Field, optout.ReconcileKey, optout.SSAKey):
		outcome = sticks(OptedOut, "an opt-out stops the apply or the takeover that would remove it")
		outcome.assuming("the new value is reconcile: disabled, ssa: Ignore or, if the key is not declared, ssa: Merge")
		return outcome
	case given.declared && given.ignored:
		return sticks(Ignored, "an ignore rule of "+c.String()+" covers the field")
	case given.declared && c.alreadyAsDeclared(&edit):
		return sticks(Declared, "the source declares the value that the field has")
	case given.declared:
		outcome = c.undone(&edit, Declared, "")
		if edit.Entry != nil && c.Manifest != nil && edit.Field != ownership.Suspend && c.ValueOf(edit.Field) == nil {
			outcome.assuming("the source's value differs from the live one")
		}
	case merged:
		return sticks(Undeclared, "the object has "+merge.String()+", so no entry is taken over")
	case len(c.Subject.Entries) == 0:
		return untracked()
	default:
		wiped := c.wipes(&edit)
		if wiped.evidence == "" {
			return c.leftAlone(&edit)
		}
		outcome = c.wiped(&edit, wiped)
	}
	if c.Manifest == nil && outcome.Verdict != model.Sticks {
		outcome.assuming("the source holds no opt-out for the object; one added there never shows in the cluster")
	}
	return outcome
}

func isKeyOf(field snapshot.Path, keys ...string) bool {
	return (field.Parent() == ownership.Labels || field.Parent() == ownership.Annotations) && slices.Contains(keys, field.Name())
}

// alreadyAsDeclared reports whether an edit is known to have set the value that the source has now.
func (c *Claim) alreadyAsDeclared(edit *Edit) bool {
	if edit.Entry == nil || c.Manifest == nil {
		return false
	}
	switch name := edit.Field.Name(); {
	case c.ValueOf(edit.Field) != nil:
		return c.IsAsDeclared(edit.Field)
	case edit.Field == ownership.Suspend && c.Subject.IsFlux():
		return c.Manifest.Suspend == c.Subject.Is(snapshot.Suspended)
	case edit.Field.Parent() == ownership.Labels:
		return snapshot.SameValue(c.Manifest.Labels.Get(name), c.Subject.Labels.Get(name))
	case edit.Field.Parent() == ownership.Annotations:
		return c.Subject.Annotations.Get(name) != "" && c.Manifest.Annotations.Get(name) == c.Subject.Annotations.Get(name)
	}
	return false
}

func (kustomizeController) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return takenOverByAll(writer) || a.RunBy.Overrides(writer.Manager, strings.HasPrefix) ||
		writer.Operation == snapshot.Update && strings.HasPrefix(writer.Manager, a.Role.Manager)
}

// unlisted knows that 1.7.0 to 1.8.4 leave an object that an opt-out skips out of the inventory.
func (kustomizeController) unlisted(s *Subject, a *Applier) (Relation, string) {
	if a == nil || a.RunBy.OlderThan(unlistsSkipped) || a.RunBy.AtLeast(ignoreStopsPruning) {
		return Applied, ""
	}
	const why = "kustomize-controller 1.7.0 to 1.8.4 does not list an object that it skips"
	marked := optout.AnyStopsApply(snapshot.Metadata{Labels: s.Labels, Annotations: s.Annotations}) ||
		a.Spec.Common != nil && optout.AnyStopsApply(*a.Spec.Common)
	switch inSource := a.manifestOf(s.Ref()) != nil; {
	case a.HasSource() && a.Spec.Build.Unnamed == 0 && !inSource:
	case marked || inSource:
		return Skipped, "the object is still in the source: " + why
	case a.RunBy.Version != nil:
		return MaybeSkipped, why
	}
	return Applied, ""
}

// honours holds IfNotPresent to the source, and pruning to the live object or to what the next apply puts there.
func (kustomizeController) honours(_ *Claim, marker optout.Marker) bool {
	return marker.Meant != optout.IfNotPresent || marker.Declared
}

var kustomizeTraits = Traits{
	PathNoun: "path", Declarer: "the source", Needs: model.Need{Input: inputs.Source, Or: inputs.Baseline}, AssumedRelease: "Flux 2.9",
	Orphans: "deletionPolicy: Orphan", KeepMarker: optout.PruneDisabled.String(), Freeze: optout.ReconcileDisabled, FreezeStops: "Flux's applies",
	MigratesVersions: migratesVersions, MayUnlistSkipped: true, IgnoreSetting: "spec.ignore", IgnoresSince: hasIgnoreRules,
}

func (kustomizeController) traits() *Traits { return &kustomizeTraits }

// seemsToSkip reports whether applies have left the object as no apply would, which an opt-out in the source explains.
func (c *Claim) seemsToSkip() bool {
	s := c.Subject
	if _, merged := c.OptOut(optout.StopsTakeover); !merged {
		for i := range s.Entries {
			if entry := &s.Entries[i]; entry.Subresource == "" && takenOverByAll(entry.Writer) {
				if _, outlived := c.outlivedBy(entry); outlived {
					return true
				}
			}
		}
	}
	return c.Listed && len(s.Entries) > 0 && !s.Is(snapshot.Damaged) && s.EntryOf(c.Role) == nil && !s.Labels.Has(c.Role.NameLabel)
}
