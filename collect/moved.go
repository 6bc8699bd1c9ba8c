package collect

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/attribution"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/kubeconfig"
)

// These go once the commands call their new homes.
const DefaultParallel, DefaultTimeout, DefaultQPS, DefaultPageSize = inputs.DefaultParallel, inputs.DefaultTimeout, inputs.DefaultQPS, inputs.DefaultPageSize

var (
	LoadKubeconfig = kubeconfig.Load
	InheritUsers   = attribution.Inherit
)

// Share returns the contexts that one shard reads, and the Shard to record in its snapshot.
func Share(contexts []string, index, count int) ([]string, *snapshot.Shard) {
	shard := &snapshot.Shard{Index: index, Count: count, Fleet: slices.Sorted(slices.Values(contexts))}
	var share []string
	for i := index; i < len(shard.Fleet); i += count {
		share = append(share, shard.Fleet[i])
	}
	return share, shard
}
