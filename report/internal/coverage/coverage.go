// Package coverage tells what was not read, so that it is never taken for clean.
package coverage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// OfAll describes each of the clusters.
func OfAll(clusters []*verdict.Cluster) []model.Coverage {
	all := make([]model.Coverage, len(clusters))
	for i, cluster := range clusters {
		all[i] = Of(cluster)
	}
	return all
}

// Of describes one cluster, and what is known of its appliers' sources.
func Of(cluster *verdict.Cluster) model.Coverage {
	c := OfReading(cluster)
	if c.Read {
		addDesiredState(&c, cluster)
		c.Notes, c.Complete = append(c.Notes, applierNotes(cluster)...), len(c.Gaps) == 0
	}
	return c
}

// OfReading describes what was read of one cluster.
func OfReading(cluster *verdict.Cluster) model.Coverage {
	c := model.Coverage{
		Context: cluster.Label, Read: cluster.Failure == "", Server: cluster.Server, Reader: cluster.Reader,
		Objects: len(cluster.Objects) + cluster.Omitted.ByControllers + cluster.Omitted.ByPeople + cluster.Omitted.ByOthers,
		ReadAt:  cluster.ReadAt, Namespaces: cluster.Namespaces,
	}
	if cluster.Label != cluster.Name {
		c.Name = cluster.Name
	}
	if !c.Read {
		c.Gaps = []model.Gap{{Reason: cluster.Fleet.Reword(cluster.Failure)}}
		return c
	}
	for _, hub := range cluster.Hubs() {
		c.Hubs = append(c.Hubs, hub.Label)
	}
	var listed map[snapshot.GroupKind]bool
	for _, unread := range cluster.Unread {
		gap := model.Gap{Resource: unread.Resource, Reason: cluster.Fleet.Reword(unread.Reason)}
		if unread.Namespace != "" && unread.Cause != snapshot.Malformed {
			gap.Reason = "in namespace " + unread.Namespace + ": " + gap.Reason
		}
		if unread.Cause == snapshot.Denied && listed == nil {
			listed = cluster.ListedKinds()
		}
		switch {
		case unread.Cause == snapshot.Skipped:
			c.Notes = append(c.Notes, gap)
		case unread.Cause == snapshot.Denied && !unread.IsFlux() && !listed[unread.GroupKind]:
			c.Notes = append(c.Notes, model.Gap{Resource: gap.Resource, Reason: gap.Reason + "; no inventory names this kind"})
		case unread.Cause == snapshot.Denied:
			plural, _, _ := strings.Cut(unread.Resource, ".")
			gap.Denial = gap.Reason
			gap.Reason += fmt.Sprintf("; %s{apiGroups: [%q], resources: [%q], verbs: [get, list]}", inputs.AddRule, unread.Group, plural)
			fallthrough
		default:
			c.Gaps = append(c.Gaps, gap)
		}
	}
	c.Gaps = slices.Concat(c.Gaps, releaseGaps(cluster), logGaps(cluster.AuditLog))
	c.Complete = len(c.Gaps) == 0
	c.Notes = slices.Concat(scopeNotes(cluster), c.Notes, evidenceNotes(cluster))
	if log := cluster.AuditLog; log != nil {
		c.AuditLog = &model.Period{From: log.From, To: log.To}
	}
	return c
}

// logGaps names the times of which an audit log was given, and was not read.
func logGaps(log *snapshot.AuditLog) (gaps []model.Gap) {
	if log == nil {
		return nil
	}
	for _, gap := range log.Gaps {
		period := ""
		if !gap.From.IsZero() {
			period = " from " + words.Time(gap.From)
		}
		if !gap.To.IsZero() {
			period += " until " + words.Time(gap.To)
		}
		reason := gap.Reason + "; writes" + period + " may be missing"
		if gap.Dropped > 0 {
			reason = "it is past the limit of one run by " + words.Count(gap.Dropped, "write") + period + ", which the next run takes up"
		}
		gaps = append(gaps, model.Gap{Resource: "audit log", Reason: reason, InLog: true})
	}
	return gaps
}

func scopeNotes(cluster *verdict.Cluster) []model.Gap {
	if len(cluster.Namespaces) == 0 {
		return nil
	}
	return []model.Gap{{Resource: "namespaces", Reason: "only " + words.List(cluster.Namespaces) + " were asked for"}}
}

// evidenceNotes tell what was offered as evidence and could not be used in full.
func evidenceNotes(cluster *verdict.Cluster) (notes []model.Gap) {
	if log := cluster.AuditLog; log != nil {
		reason := "it holds no events"
		if log.Events > 0 {
			reason = fmt.Sprintf("it covers %s to %s; a write outside that has no user", log.From.Format(time.RFC3339), log.To.Format(time.RFC3339))
		}
		if log.Unreadable > 0 {
			reason += "; " + words.Count(log.Unreadable, "record") + " could not be read"
		}
		if len(log.OtherClusters) > 0 {
			reason += "; the events of " + words.Some(log.OtherClusters, 3) + " were left out"
		}
		notes = append(notes, model.Gap{Resource: "audit log", Reason: reason})
	}
	if cluster.PredatesBaseline {
		notes = append(notes, model.Gap{Resource: "baseline", Reason: "it is newer than this reading, so it was not used"})
	}
	return notes
}

// applierNotes tell which templates, builds and charts could not be used in full.
func applierNotes(cluster *verdict.Cluster) (notes []model.Gap) {
	for _, object := range cluster.Objects {
		spec := object.Details().Applier
		if spec == nil {
			continue
		}
		if spec.Templates != nil && spec.Templates.Failure != "" {
			notes = append(notes, model.Gap{Resource: "templates of " + object.Ref().String(),
				Reason: "not fully rendered: " + spec.Templates.Failure})
		}
		resource, reasons := "source of ", []string(nil)
		switch build := spec.Build; {
		case build == nil:
		case spec.Helm == nil:
			reasons = buildNotes(cluster.Applier(object.Ref()))
		case build.Rendered && build.Failure != "":
			resource, reasons = "chart of ", []string{"it was not used: " + build.Failure}
		case build.Rendered:
			resource, reasons = "chart of ", build.Lacks
		}
		for _, reason := range reasons {
			notes = append(notes, model.Gap{Resource: resource + object.Ref().String(), Reason: reason})
		}
	}
	return notes
}

func buildNotes(applier *verdict.Applier) (reasons []string) {
	if applier == nil {
		return nil
	}
	build := applier.Spec.Build
	if len(build.Uncommitted) > 0 {
		reasons = append(reasons, "the checkout has uncommitted changes, which were not used: "+words.Some(build.Uncommitted, 3))
	}
	reasons = append(reasons, build.Lacks...)
	if build.Failure != "" {
		return append(reasons, "the build failed: "+build.Failure)
	}
	if mismatch := applier.SourceMismatch(); mismatch != "" {
		reasons = append(reasons, mismatch)
	}
	if len(build.Unresolved) > 0 {
		reason := "could not resolve " + words.Some(build.Unresolved, 10)
		if build.Unnamed > 0 {
			reason += ", which leaves " + words.Count(build.Unnamed, "manifest") + " without a name"
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

// releaseGaps names the stored releases that were asked for, or were at hand, and could not be read.
func releaseGaps(cluster *verdict.Cluster) (gaps []model.Gap) {
	for _, object := range cluster.Objects {
		if object.Detail == nil || object.Detail.Applier == nil {
			continue
		}
		if spec := object.Detail.Applier; spec.Helm != nil && spec.Build != nil && !spec.Build.Rendered &&
			cluster.Applier(object.Ref()).ReleaseFailure() != "" {
			gaps = append(gaps, model.Gap{Resource: "stored release of " + object.Ref().String(), Reason: spec.Build.Failure})
		}
	}
	return gaps
}

// NoteReleases says how to settle the verdicts that need Helm's stored releases.
func NoteReleases(c *model.Coverage, cluster *verdict.Cluster) {
	if hasTriedReleases(cluster) {
		return
	}
	c.Notes = append(c.Notes, model.Gap{
		Resource: "Helm releases",
		Reason:   "some verdicts are unknown without " + cluster.Fleet.Ask(inputs.HelmReleases) + "; to allow reading it, " + inputs.SecretsRule,
	})
}
