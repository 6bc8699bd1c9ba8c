package coverage

import (
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// addDesiredState counts the appliers whose desired state is known, and says what was missed. Only what was asked for is a gap.
func addDesiredState(c *model.Coverage, cluster *verdict.Cluster) {
	var steps []string
	helped := map[string]int{}
	for _, object := range cluster.Objects {
		if object.Detail == nil || object.Detail.Applier == nil || object.Kind == "FluxInstance" || !cluster.Concerns(object) {
			continue
		}
		if isKnown(cluster, object.Ref()) {
			c.DesiredState.Known++
			continue
		}
		c.DesiredState.Unknown++
		if step := stepFor(cluster, object); step != "" {
			steps = append(steps, step)
			helped[step]++
		}
	}
	if len(steps) > 0 {
		c.DesiredState.Step = slices.MaxFunc(steps, func(a, b string) int { return helped[a] - helped[b] })
		c.DesiredState.Helped = helped[c.DesiredState.Step]
	}
	addMissed(c, cluster)
}

func isKnown(cluster *verdict.Cluster, ref snapshot.Ref) bool {
	applier := cluster.Applier(ref)
	return applier != nil && applier.HasSource()
}

func isUnreached(missed snapshot.Missed) bool { return missed.Of.Kind == "Service" }

// stepFor says what would show an applier's desired state, or nothing if only its own note can.
func stepFor(cluster *verdict.Cluster, applier *snapshot.Object) string {
	spec := applier.Detail.Applier
	unreached := slices.IndexFunc(cluster.Missed, isUnreached)
	own, isMissed := slices.BinarySearchFunc(cluster.Missed, applier.Ref(),
		func(m snapshot.Missed, ref snapshot.Ref) int { return m.Of.Compare(ref) })
	switch {
	case spec.Source == nil && spec.Helm == nil:
		return ""
	case spec.Build == nil && unreached >= 0:
		return stepToReach(cluster, cluster.Missed[unreached])
	case isMissed && cluster.Missed[own].Cause == snapshot.Denied:
		return inputs.SecretsRule + " where Helm stores its releases"
	case spec.Build != nil || isMissed || spec.Helm != nil && spec.Helm.Release == "":
		return ""
	case spec.Helm != nil:
		return "give " + cluster.Fleet.Ask(inputs.HelmReleases)
	}
	return "give " + cluster.Fleet.Ask(inputs.Source)
}

func stepToReach(cluster *verdict.Cluster, service snapshot.Missed) string {
	if service.Cause == snapshot.Denied {
		return fmt.Sprintf("in namespace %s, allow get on services, list on pods, and get and create on pods/portforward", service.Of.Namespace)
	}
	return "give " + cluster.Fleet.Ask(inputs.SourceController)
}

// addMissed names together the stored releases that failed alike, and leaves out those whose chart has served.
func addMissed(c *model.Coverage, cluster *verdict.Cluster) {
	var reasons []string
	releases := map[string][]string{}
	for _, missed := range cluster.Missed {
		missed.Reason = cluster.Fleet.Reword(missed.Reason)
		gap := model.Gap{Resource: "artifact of " + missed.Of.String(), Reason: missed.Reason}
		if isUnreached(missed) {
			gap = model.Gap{Resource: "artifacts of " + missed.Of.String(), Reason: missed.Reason + "; " + stepToReach(cluster, missed)}
		}
		switch {
		case missed.Asked:
			c.Gaps = append(c.Gaps, gap)
		case missed.Evidence == snapshot.SourceArtifact:
			c.Notes = append(c.Notes, gap)
		case !isKnown(cluster, missed.Of):
			if missed.Cause == snapshot.Denied {
				missed.Reason = "access denied (403 Forbidden); to allow it, " + inputs.SecretsRule // One note serves every namespace.
			}
			reasons = append(reasons, missed.Reason)
			releases[missed.Reason] = append(releases[missed.Reason], missed.Of.Namespace+"/"+missed.Of.Name)
		}
	}
	slices.Sort(reasons)
	for _, reason := range slices.Compact(reasons) {
		c.Notes = append(c.Notes, model.Gap{Resource: "stored release of " + words.Some(releases[reason], 3), Reason: reason})
	}
}

// hasTriedReleases reports whether addMissed has said why the cluster's stored releases were not read.
func hasTriedReleases(cluster *verdict.Cluster) bool {
	return slices.ContainsFunc(cluster.Missed, func(m snapshot.Missed) bool { return m.Evidence == snapshot.StoredRelease })
}
