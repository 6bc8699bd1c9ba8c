// Package source gets the files of a source, and builds a Kustomization from them as kustomize-controller would.
package source

import (
	"context"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Job is one Kustomization to build, which is the Reducer's Applier. A build for a preview goes on without remote bases.
type Job struct {
	reduce.Reducer
	Options
	Tree *Tree
}

// Options say how to build a Kustomization.
type Options struct {
	// Borrowed stand in for the Variables that no build has made.
	Borrowed map[snapshot.Ref]map[string]string
	// Given are values for the variables that come from none of those.
	Given map[string]string
	// FetchBase, if set, gets the remote bases of a preview. It returns a tree for the build to keep, and the base's path in it.
	FetchBase func(ctx context.Context, address string) (*Tree, string, error)
	// Wants, if set, picks by their text the manifests that the build holds.
	Wants func(text []byte) bool
	// Cache may be nil.
	Cache *BuildCache
}

// Build returns what the source declares, or why that cannot be told.
func Build(ctx context.Context, job Job) *snapshot.Build {
	// kustomize cannot be stopped, so it is left behind if the context ends.
	render, done := job.Cache.rendererOf(ctx, job), make(chan output, 1)
	go func() { done <- render() }()
	var out output
	select {
	case <-ctx.Done():
		out.err = ctx.Err()
	case out = <-done:
	}
	build, err := out.build, out.err
	build.Revision, build.Uncommitted = job.Tree.Revision, job.Tree.Uncommitted
	build.Gaps, build.Lacks = slices.Clip(build.Gaps), slices.Clip(build.Lacks) // The output is shared.
	if err == nil {
		isUnwanted := func(text reduce.Text) bool { return job.Wants != nil && !job.Wants(text.JSON) }
		err = job.Fill(ctx, &build, slices.DeleteFunc(slices.Clone(out.manifests), isUnwanted))
	}
	if err != nil {
		return &snapshot.Build{Revision: build.Revision, Failure: redact.Error(err), Lacks: build.Lacks, Gaps: build.Gaps, Inputs: build.Inputs,
			Unresolved: build.Unresolved, Unset: build.Unset}
	}
	return &build
}
