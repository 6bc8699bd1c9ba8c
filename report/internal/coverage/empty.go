package coverage

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Examined counts what an audit looked at, to notice one that looked at nothing.
type Examined struct {
	Objects int
	// Namespaces holds those that were asked for and have an object of Flux's in some cluster.
	Namespaces map[string]bool
}

// holdsFlux reports whether Flux has or applies anything in the cluster or, if one is named, in its namespace.
func holdsFlux(cluster *verdict.Cluster, namespace string) bool {
	return slices.ContainsFunc(cluster.Objects, func(o *snapshot.Object) bool {
		return (namespace == "" || o.Namespace == namespace) && cluster.Subject(o).IsExamined()
	})
}

// NoteIfEmpty records what a dump lacks, and a cluster that has nothing of Flux's.
// A dump of that sort is most likely a mistake, or kubectl was denied.
func NoteIfEmpty(c *model.Coverage, cluster *verdict.Cluster) {
	if c.Read && cluster.Origin != snapshot.Live {
		addLacking(c, cluster)
	}
	if !c.Read || len(cluster.Namespaces) > 0 || holdsFlux(cluster, "") {
		return
	}
	if cluster.Origin == snapshot.Live {
		c.Notes = append(c.Notes, model.Gap{Resource: "Flux", Reason: "it has no Flux object, and nothing that Flux applied"})
	} else {
		addGap(c, "nothing to audit: the dump holds no Flux object, and nothing that Flux applied; kubectl prints an empty list if it is denied")
	}
}

// AddGaps marks the coverage incomplete if a namespace that was asked for, or the whole selection, holds nothing to audit.
func (e Examined) AddGaps(all []model.Coverage, filter *model.Filter) {
	var reasons []string
	for _, namespace := range filter.Namespaces {
		if !e.Namespaces[namespace] {
			reasons = append(reasons, "nothing to audit in namespace "+namespace+": no cluster has anything of Flux's there; check its name")
		}
	}
	if len(reasons) == 0 && e.Objects == 0 && !slices.ContainsFunc(all, model.Coverage.Failed) {
		reasons = []string{"nothing to audit: no Flux object was found, and nothing that Flux applied"}
		if scope := filter.String(); scope != "" {
			reasons[0] += ", with " + scope
		}
	}
	for i := range all {
		for _, reason := range reasons {
			if all[i].Read {
				addGap(&all[i], reason)
			}
		}
	}
}

func addGap(c *model.Coverage, reason string) {
	c.Gaps, c.Complete = append(c.Gaps, model.Gap{Resource: "Flux", Reason: reason}), false
}

// OfSnapshot describes a snapshot without running the rules.
func OfSnapshot(snap *snapshot.Snapshot) []model.Coverage {
	clusters := verdict.NewFleet(snap, &api.Options{}).Clusters
	all, examined, asked := OfAll(clusters), Examined{Namespaces: map[string]bool{}}, model.Filter{}
	for i, cluster := range clusters {
		NoteIfEmpty(&all[i], cluster)
		examined.Objects += len(cluster.Objects)
		asked.Namespaces = append(asked.Namespaces, cluster.Namespaces...)
		examined.SeeNamespaces(cluster, cluster.Namespaces)
		cluster.Release()
	}
	slices.Sort(asked.Namespaces)
	asked.Namespaces = slices.Compact(asked.Namespaces)
	if snap.Shard == nil { // Another shard may have the namespace.
		examined.AddGaps(all, &asked)
	}
	return all
}

// SeeNamespaces notes which of the namespaces hold something of Flux's in the cluster.
func (e Examined) SeeNamespaces(cluster *verdict.Cluster, namespaces []string) {
	for _, namespace := range namespaces {
		e.Namespaces[namespace] = e.Namespaces[namespace] || holdsFlux(cluster, namespace)
	}
}
