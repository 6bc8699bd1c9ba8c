// Package desired answers what an applier declares. A Fetcher gets the files of its source, and a Renderer makes manifests of them.
// Each kind of place and each kind of applier has a file.
package desired

import (
	"context"
	"errors"

	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Renderer builds one kind of applier. A build that Flux would fail too is no error. A snapshot.Gap says why there is no build.
type Renderer interface {
	Render(context.Context, reduce.Reducer) (*snapshot.Build, error)
}

// Fetcher returns the files of a source, in which that path is wanted. If it does not have them, its error is a NotAtHand.
type Fetcher interface {
	Fetch(ctx context.Context, ref snapshot.Ref, path string) (*source.Tree, error)
}

// NotAtHand names the source that a Fetcher lacks. That may be one from which the wanted source is made.
type NotAtHand struct {
	snapshot.Ref
	// Cause is set if fetching it was tried.
	Cause error
}

func (e NotAtHand) Error() string { return e.String() + " is not at hand" }

// Fetchers are tried in order.
type Fetchers []Fetcher

// Fetch returns the answer of the first that has the source.
func (all Fetchers) Fetch(ctx context.Context, ref snapshot.Ref, path string) (*source.Tree, error) {
	var first error
	for _, fetcher := range all {
		tree, err := fetcher.Fetch(ctx, ref, path)
		if _, lacks := errors.AsType[NotAtHand](err); !lacks {
			return tree, err
		} else if first == nil {
			first = err
		}
	}
	return nil, first
}

// FetcherFunc is a function as a Fetcher.
type FetcherFunc func(ctx context.Context, ref snapshot.Ref, path string) source.Fetched

// Fetch calls the function.
func (f FetcherFunc) Fetch(ctx context.Context, ref snapshot.Ref, path string) (*source.Tree, error) {
	got := f(ctx, ref, path)
	if got.Tree == nil && got.Err == nil {
		return nil, NotAtHand{Ref: got.Missing}
	}
	return got.Tree, got.Err
}
