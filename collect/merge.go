package collect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// shardSpread is how far apart the shards of one run may be taken. An older one is left from an earlier run.
const shardSpread = 12 * time.Hour

// merge joins snapshots into one, in which whatever should have arrived and did not is a failed context.
func merge(snapshots []*snapshot.Snapshot, notBefore time.Time) *snapshot.Snapshot {
	merged := &snapshot.Snapshot{}
	slices.SortStableFunc(snapshots, func(a, b *snapshot.Snapshot) int { return b.TakenAt.Compare(a.TakenAt) })
	var newestShard *snapshot.Snapshot
	for _, part := range snapshots {
		if merged.TakenAt.IsZero() {
			merged.TakenAt = part.TakenAt
		}
		if part.Shard != nil && newestShard == nil {
			newestShard = part
		}
		if part.Shard != nil && newestShard.TakenAt.Sub(part.TakenAt) > shardSpread {
			continue
		}
		for _, context := range part.Contexts {
			if context.Failure == "" && part.TakenAt.Before(notBefore) {
				context = &snapshot.Context{
					Name: context.Name, Origin: context.Origin, Server: context.Server, ClusterUID: context.ClusterUID,
					Failure: "its newest snapshot, taken " + part.TakenAt.UTC().Format(time.RFC3339) + ", is older than " + inputs.MaxAge,
				}
			}
			addOlder(merged, context)
		}
	}
	if newestShard != nil {
		addMissingShards(merged, newestShard.Shard)
	}
	tellApart(merged.Contexts)
	slices.SortStableFunc(merged.Contexts, func(a, b *snapshot.Context) int { return strings.Compare(a.Name, b.Name) })
	return merged
}

// addOlder adds a context unless a newer one stands for it. Different clusters under one name are both kept.
func addOlder(merged *snapshot.Snapshot, older *snapshot.Context) {
	superseded := slices.ContainsFunc(merged.Contexts, func(newer *snapshot.Context) bool {
		return newer.Name == older.Name && (newer.ClusterUID == "" || older.ClusterUID == "" || newer.ClusterUID == older.ClusterUID)
	})
	if !superseded {
		merged.Contexts = append(merged.Contexts, older)
	}
}

// tellApart gives different clusters that share a name, such as the default in-cluster one, a suffix each.
func tellApart(contexts []*snapshot.Context) {
	count := map[string]int{}
	for _, context := range contexts {
		count[context.Name]++
	}
	for _, context := range contexts {
		if count[context.Name] > 1 {
			context.Name = fmt.Sprintf("%s-%.8s", context.Name, context.ClusterUID)
		}
	}
}

func addMissingShards(merged *snapshot.Snapshot, shard *snapshot.Shard) {
	for i, name := range shard.Fleet {
		if !slices.ContainsFunc(merged.Contexts, func(c *snapshot.Context) bool { return c.Name == name }) {
			failure := fmt.Sprintf("shard %d/%d, which reads it, never arrived", i%shard.Count, shard.Count)
			merged.Contexts = append(merged.Contexts, &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: failure})
		}
	}
}
