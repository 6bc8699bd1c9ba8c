package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// Coverage is how much of one context was read.
type Coverage struct {
	Context string `json:"context"`
	// Name is the context's own name, if Context is an alias.
	Name string `json:"name,omitempty"`
	// Read is false if nothing could be read.
	Read     bool  `json:"read"`
	Complete bool  `json:"complete"`
	Objects  int   `json:"objects"`
	Gaps     []Gap `json:"gaps"`
	// Notes are what else was left out or could not be used. They are no gaps.
	Notes    []Gap     `json:"notes,omitempty"`
	Server   string    `json:"server,omitempty"`
	Reader   string    `json:"reader,omitempty"`
	ReadAt   time.Time `json:"readAt,omitzero"`
	AuditLog *Period   `json:"auditLog,omitzero"`
	Counts   Counts    `json:"-"`
}

// Gap is something that was not read. Resource is empty for a whole cluster.
type Gap struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
}

// Period is the time that an audit log covers.
type Period struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// IsComplete reports whether no context has a gap.
func IsComplete(coverage []Coverage) bool {
	return !slices.ContainsFunc(coverage, func(c Coverage) bool { return !c.Complete })
}

// CoverageOf tells what a snapshot lacks, without running the rules.
func CoverageOf(taken *snapshot.Snapshot) []Coverage {
	return coverageOfAll(newFleet(taken, &Options{}).Clusters)
}

func coverageOfAll(clusters []*verdict.Cluster) []Coverage {
	all := make([]Coverage, len(clusters))
	for i, cluster := range clusters {
		all[i] = coverageOf(cluster)
	}
	return all
}

func coverageOf(cluster *verdict.Cluster) Coverage {
	c := Coverage{
		Context: cluster.Label, Read: cluster.Failure == "", Objects: len(cluster.Objects), Server: cluster.Server, Reader: cluster.Reader,
		ReadAt: cluster.ReadAt,
	}
	if cluster.Label != cluster.Name {
		c.Name = cluster.Name
	}
	if !c.Read {
		c.Gaps = []Gap{{Reason: cluster.Failure}}
		return c
	}
	var listed map[snapshot.GroupKind]bool
	for _, unread := range cluster.Unread {
		gap := Gap{unread.Resource, unread.Reason}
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
			c.Notes = append(c.Notes, Gap{gap.Resource, gap.Reason + "; no inventory names this kind"})
		case unread.Cause == snapshot.Denied:
			plural, _, _ := strings.Cut(unread.Resource, ".")
			gap.Reason += fmt.Sprintf("; add the RBAC rule {apiGroups: [%q], resources: [%q], verbs: [get, list]}", unread.Group, plural)
			fallthrough
		default:
			c.Gaps = append(c.Gaps, gap)
		}
	}
	c.Complete = len(c.Gaps) == 0
	c.Notes = slices.Concat(scopeNotes(cluster), c.Notes, evidenceNotes(cluster))
	if log := cluster.AuditLog; log != nil {
		c.AuditLog = &Period{log.From, log.To}
	}
	return c
}

func scopeNotes(cluster *verdict.Cluster) []Gap {
	if len(cluster.Namespaces) == 0 {
		return nil
	}
	return []Gap{{"namespaces", "only " + words.List(cluster.Namespaces) + " were asked for"}}
}

// evidenceNotes tell what was offered as evidence and could not be used in full.
func evidenceNotes(cluster *verdict.Cluster) (notes []Gap) {
	if log := cluster.AuditLog; log != nil {
		reason := "it holds no events"
		if log.Events > 0 {
			reason = fmt.Sprintf("it covers %s to %s; a write outside that has no user", log.From.Format(time.RFC3339), log.To.Format(time.RFC3339))
		}
		if log.Unreadable > 0 {
			reason += "; " + words.Count(log.Unreadable, "record") + " could not be read"
		}
		notes = append(notes, Gap{"audit log", reason})
	}
	for _, object := range cluster.Objects {
		spec := object.Details().Applier
		if spec == nil {
			continue
		}
		if spec.Templates != nil && spec.Templates.Failure != "" {
			notes = append(notes, Gap{"templates of " + object.Ref().String(), "not fully rendered: " + spec.Templates.Failure})
		}
		if spec.Build != nil {
			for _, reason := range buildNotes(cluster.Applier(object.Ref())) {
				notes = append(notes, Gap{"source of " + object.Ref().String(), reason})
			}
		}
	}
	return notes
}

func buildNotes(applier *verdict.Applier) (reasons []string) {
	if applier == nil {
		return nil
	}
	build := applier.Spec.Build
	if build.Failure != "" {
		return []string{"the build failed: " + build.Failure}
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
