package desired

import (
	"context"
	"errors"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// Kustomization renders as kustomize-controller does.
type Kustomization struct {
	Fetcher
	Options source.Options
}

// Render builds a Kustomization from the files of its source.
func (k Kustomization) Render(ctx context.Context, reducer reduce.Reducer) (*snapshot.Build, error) {
	spec := reducer.Applier.Detail.Applier
	tree, err := k.Fetch(ctx, *spec.Source, spec.Path)
	switch gap, isGap := gapOf(err); {
	case isGap:
		return nil, gap
	case errors.Is(err, source.ErrCheckout):
		return nil, err
	case err != nil:
		return &snapshot.Build{Failure: err.Error()}, ctx.Err()
	case strings.Contains(spec.Path, snapshot.UnknownValue):
		return nil, snapshot.Gap{Reason: "its path holds a variable that could not be resolved", Needs: inputs.Variable}
	}
	return source.Build(ctx, source.Job{Reducer: reducer, Options: k.Options, Tree: tree}), ctx.Err()
}

// gapOf tells the errors of a Fetcher that Flux would not have.
func gapOf(err error) (snapshot.Gap, bool) {
	switch missing, isMissing := errors.AsType[NotAtHand](err); {
	case isMissing && missing.Name == "":
		return snapshot.Gap{Reason: "it names no source"}, true
	case isMissing && missing.Cause != nil:
		return snapshot.Gap{Reason: "its source is " + missing.String() + ", and " + missing.Cause.Error(), Needs: inputs.NamedSource}, true
	case isMissing:
		return snapshot.Gap{Reason: "its source, " + missing.String() + ", is not this checkout", Needs: inputs.NamedSource}, true
	}
	return errors.AsType[snapshot.Gap](err)
}
