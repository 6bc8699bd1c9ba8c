package verdict

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// The releases of kustomize-controller that changed what happens to a field.
var (
	ignoreStopsPruning = version.MustParseGeneric("1.8.5")
	hasIgnoreRules     = version.MustParseGeneric("1.9.0")
)

// kustomizeController applies a Kustomization's objects server-side, with force, on every interval.
type kustomizeController struct{}

func (kustomizeController) fate(c *Claim, change Change, given facts) Outcome {
	if marker, stopped := c.OptOut(StopsApply); stopped {
		return optedOut(marker)
	}
	merge, merged := c.OptOut(StopsTakeover)
	var outcome Outcome
	switch {
	case change.Entry == nil && !change.Removed && isKeyOf(change.Field, ReconcileKey, SSAKey):
		outcome = sticks(OptedOut, "an opt-out stops the apply or the takeover that would remove it")
		outcome.assuming("the new value is reconcile: disabled, ssa: Ignore or, if the key is not declared, ssa: Merge")
		return outcome
	case given.declared && given.ignored:
		return sticks(Ignored, "an ignore rule of "+c.title+" covers the field")
	case given.declared && c.alreadyAsDeclared(&change):
		return sticks(Declared, "the source declares the value that the field has")
	case given.declared:
		outcome = c.undone(&change, Declared, "")
		if change.Entry != nil && c.Manifest != nil && change.Field != Suspend {
			outcome.assuming("the source's value differs from the live one")
		}
	case merged:
		return sticks(Undeclared, "the object has "+merge.String()+", so no entry is taken over")
	case len(c.Subject.Entries) == 0:
		return untracked()
	default:
		wiped := c.wipes(&change)
		if wiped.evidence == "" {
			return c.leftAlone(&change)
		}
		outcome = c.wiped(&change, wiped)
	}
	if c.Manifest == nil && outcome.Verdict != Sticks {
		outcome.assuming("the source holds no opt-out for the object; one added there never shows in the cluster")
	}
	return outcome
}

func isKeyOf(field snapshot.Path, keys ...string) bool {
	return (field.Parent() == Labels || field.Parent() == Annotations) && slices.Contains(keys, field.Name())
}

// alreadyAsDeclared reports whether an edit is known to have set the value that the source has now.
func (c *Claim) alreadyAsDeclared(change *Change) bool {
	if change.Entry == nil || c.Manifest == nil {
		return false
	}
	switch name := change.Field.Name(); {
	case change.Field == Suspend && c.Subject.IsFlux():
		return c.Manifest.Suspend == c.Subject.Is(snapshot.Suspended)
	case change.Field.Parent() == Labels:
		return c.Manifest.Labels.Get(name) == c.Subject.Labels.Get(name)
	case change.Field.Parent() == Annotations:
		return c.Subject.Annotations.Get(name) != "" && c.Manifest.Annotations.Get(name) == c.Subject.Annotations.Get(name)
	}
	return false
}

func (kustomizeController) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return takenOverByAll(writer) || a.overrides(writer.Manager, strings.HasPrefix) ||
		writer.Operation == snapshot.Update && strings.HasPrefix(writer.Manager, a.Role.Manager)
}

func (kustomizeController) pace(a *Applier) pace {
	return a.paceByReadiness(duration(a.Spec.Interval), duration(cmp.Or(a.Spec.RetryInterval, a.Spec.Interval)))
}

// honours holds IfNotPresent to the source, and pruning to the live object or to what the next apply puts there.
func (kustomizeController) honours(_ *Claim, marker Marker) bool {
	return marker.Meant != IfNotPresent || marker.Declared
}

func (kustomizeController) needs(*snapshot.ApplierKind) string {
	return "--source with a checkout of the source, or " + needsBaseline
}

// passesOver reports whether applies have left the object as no apply would, which an opt-out in the source explains.
func (c *Claim) passesOver() bool {
	s := c.Subject
	if _, merged := c.OptOut(StopsTakeover); !merged {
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
