package preview

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

func (c *change) note(resource, reason string) {
	if note := (model.Gap{Resource: resource, Reason: c.home.Fleet.Reword(reason)}); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// describe adds to a cluster's coverage what was not built.
func (c *change) describe(coverage *model.Coverage, cluster *verdict.Cluster) {
	coverage.Notes = slices.DeleteFunc(coverage.Notes, func(note model.Gap) bool {
		return strings.HasPrefix(note.Resource, "source of ") || strings.HasPrefix(note.Resource, "templates of ")
	})
	if cluster != c.home {
		return
	}
	builds := model.Builds{Uncompared: c.Against == snapshot.Nothing}
	for _, a := range c.appliers {
		if !c.survives(a) {
			continue
		}
		if builds.Appliers++; a.isBuilt() {
			builds.Built, builds.Manifests = builds.Built+1, builds.Manifests+len(a.Spec.Build.Manifests)
		}
		for _, reason := range c.gapsOf(a) {
			coverage.Gaps = append(coverage.Gaps, model.Gap{Resource: a.String(), Reason: cluster.Fleet.Reword(reason)})
		}
	}
	coverage.Builds, coverage.Notes, coverage.Complete = &builds, append(coverage.Notes, c.notes...), len(coverage.Gaps) == 0
}

func (c *change) gapsOf(a *applier) (reasons []string) {
	build := a.Spec.Build
	switch {
	case a.Unbuilt != "":
		return []string{"not built: " + a.Unbuilt}
	case build == nil:
		return nil
	case build.Failure != "" && (a.mayFailForAGap() || a.Was != nil && a.Was.Failure == build.Failure):
		reasons = append(reasons, "not built: "+build.Failure)
	case a.Was != nil && a.Was.Failure != "":
		reasons = append(reasons, "what leaves it is not known, because its build fails in the base: "+a.Was.Failure)
	case a.target == c.elsewhere && c.Against == snapshot.TheCluster:
		reasons = append(reasons, "it applies to another cluster, which was not read; add "+inputs.Spoke)
	}
	unresolved := slices.DeleteFunc(slices.Clone(build.Unresolved), func(name string) bool {
		return isUnset(build, name) || build.Unnamed == 0 && slices.Contains(build.Encrypted, name)
	})
	if len(unresolved) > 0 {
		reason := "could not resolve " + words.Some(unresolved, 5)
		if build.Unnamed > 0 {
			reason += ", which leaves " + words.Count(build.Unnamed, "manifest") + " without a name"
		}
		reasons = append(reasons, reason+"; give "+inputs.Variable)
	} else if build.Unnamed > 0 && a.mayHide() {
		reasons = append(reasons, "a value that is not at hand leaves "+words.Count(build.Unnamed, "manifest")+" without a name")
	} else if len(build.Encrypted) > 0 {
		c.note("variables", "those from a Secret are not read, so a change to only their values is not seen")
	}
	if len(build.Unset) > 0 && !a.FailsOnUnsetVariables() {
		c.note(a.String(), "a variable with no value is empty now, and fails the build from Flux 2.9")
	}
	return append(reasons, build.Lacks...)
}
