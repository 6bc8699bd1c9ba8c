package coverage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// addLacking records the objects that appliers list and that a dump was made without.
func addLacking(c *model.Coverage, cluster *verdict.Cluster) {
	lacking, secrets := map[snapshot.Ref]bool{}, map[snapshot.Ref]bool{}
	kinds := map[string]bool{}
	for _, ref := range cluster.ListedAndNotRead() {
		switch {
		case !cluster.Read(ref) || ref.Kind == "Event": // The first has its own gap, and the second expires.
		case ref.GroupKind == snapshot.GroupKind{Kind: "Secret"}:
			secrets[ref] = true
		default:
			lacking[ref], kinds[ref.Kind] = true, true
		}
	}
	if len(secrets) > 0 { // A live read leaves them out too.
		reason := "the dump lacks " + words.Count(len(secrets), "Secret") + " that Flux lists"
		c.Notes = append(c.Notes, model.Gap{Resource: "secrets", Reason: reason})
	}
	if len(lacking) == 0 {
		return
	}
	reason := fmt.Sprintf("the dump lacks %s that Flux lists; add these kinds to it, from all namespaces", words.Count(len(lacking), "object"))
	if !cluster.Whole {
		reason += "; to tell which were deleted takes " + cluster.Fleet.Ask(inputs.WholeCluster)
	}
	c.Gaps = append(c.Gaps, model.Gap{Resource: words.Some(slices.Sorted(maps.Keys(kinds)), 8), Reason: reason, LeftOut: true})
	c.Complete = false
}
