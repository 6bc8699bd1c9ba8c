package desired

import (
	"context"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Checkouts fetches from local folders, and makes from those the sources that include or copy others.
func Checkouts(trees *source.TreeCache, sources source.Objects) Fetcher {
	return FetcherFunc(func(_ context.Context, ref snapshot.Ref, path string) source.Fetched {
		return trees.TreeOf(sources, ref, path)
	})
}
