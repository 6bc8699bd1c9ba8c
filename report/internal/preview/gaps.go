package preview

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

func (c *change) ask(input inputs.Input) string { return c.home.Fleet.Ask(input) }

func (c *change) note(resource, reason string) {
	if note := (model.Gap{Resource: resource, Reason: reason}); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// describe adds to a cluster's coverage what was not built.
func (c *change) describe(coverage *model.Coverage, cluster *verdict.Cluster) {
	if cluster != c.home {
		return
	}
	builds := model.Builds{Uncompared: c.Against == snapshot.Nothing}
	for _, a := range c.appliers {
		if !c.survives(a) {
			continue
		}
		builds.Appliers++
		if a.isBuilt() {
			builds.Built, builds.Manifests = builds.Built+1, builds.Manifests+len(a.Spec.Build.Manifests)
		}
		for _, gap := range c.gapsOf(a) {
			coverage.Gaps = append(coverage.Gaps, model.Gap{Resource: a.String(), Reason: gap.Named(c.ask)})
		}
	}
	for _, lacked := range c.BaseGaps {
		coverage.Gaps = append(coverage.Gaps, model.Gap{
			Resource: lacked.Applier.String(), Reason: "what leaves it is not known. In the base, " + lacked.Gap.Named(c.ask),
		})
	}
	for _, release := range c.Releases {
		for _, gap := range c.chartGaps(release) {
			coverage.Gaps = append(coverage.Gaps, model.Gap{Resource: release.String(), Reason: gap.Named(c.ask)})
		}
	}
	coverage.Builds, coverage.Notes, coverage.Complete = &builds, append(coverage.Notes, c.notes...), len(coverage.Gaps) == 0
}

func (c *change) gapsOf(a *applier) (gaps []snapshot.Gap) {
	build := a.Spec.Build
	switch {
	case a.IsUntouched:
		return nil
	case a.Unbuilt != nil:
		return []snapshot.Gap{{Reason: "not built: " + a.Unbuilt.Reason, Needs: a.Unbuilt.Needs}}
	case build == nil:
		return nil
	case build.Failure != "" && (a.mayFailForAGap() || a.Was != nil && a.Was.Failure == build.Failure):
		gaps = append(gaps, snapshot.Gap{Reason: "not built: " + build.Failure})
	case a.Was != nil && a.Was.Failure != "":
		gaps = append(gaps, snapshot.Gap{Reason: "what leaves it is not known, because its build fails in the base: " + a.Was.Failure})
	case a.target == c.elsewhere && c.Against == snapshot.TheCluster:
		gaps = append(gaps, snapshot.Gap{Reason: "it applies to another cluster, which was not read", Needs: inputs.Spoke})
	}
	return slices.Concat(gaps, c.variableGaps(a), build.Gaps)
}

func (c *change) variableGaps(a *applier) []snapshot.Gap {
	build := a.Spec.Build
	if len(build.Unset) > 0 && !a.FailsOnUnsetVariables() {
		c.note(a.String(), "a variable with no value is empty now, and fails the build from Flux 2.9")
	}
	// With a base, a variable is the same unknown on both sides, unless it hides an object or fails the build.
	unresolved := slices.DeleteFunc(slices.Clone(build.Unresolved), func(name string) bool {
		return isUnset(build, name) || build.Unnamed == 0 && (slices.Contains(build.Encrypted, name) || c.Against == snapshot.ABase && a.isBuilt())
	})
	unnamed := "leaves " + words.Count(build.Unnamed, "manifest") + " without a name"
	switch {
	case len(unresolved) > 0 && build.Unnamed > 0:
		return []snapshot.Gap{{Reason: "could not resolve " + words.Some(unresolved, 5) + ", which " + unnamed, Needs: inputs.Variable}}
	case len(unresolved) > 0:
		return []snapshot.Gap{{Reason: "could not resolve " + words.Some(unresolved, 5), Needs: inputs.Variable}}
	case build.Unnamed > 0 && a.mayHide():
		return []snapshot.Gap{{Reason: "a value that is not at hand " + unnamed}}
	case len(build.Encrypted) > 0:
		c.note("variables", "those from a Secret are not read, so a change to only their values is not seen")
	}
	return nil
}
