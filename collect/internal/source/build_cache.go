package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// BuildCache runs kustomize once for all the builds that would give it the same spec, variables and files.
// That is most of them, on the two sides of a change. One goroutine uses it.
type BuildCache struct {
	// renderings has one for each tree, under a key that holds all else.
	renderings map[string][]rendering
}

type rendering struct {
	tree   *Tree
	output func() output
}

// NewBuildCache also starts to parse Kubernetes' schema, which takes as long as many builds.
func NewBuildCache() *BuildCache {
	schema.Preload()
	return &BuildCache{renderings: map[string][]rendering{}}
}

// rendererOf takes the job's variables as they are now. The function that it returns may run on any goroutine.
func (c *BuildCache) rendererOf(ctx context.Context, job Job) func() output {
	applier := job.Applier.Detail.Applier
	spec, err := buildspec.Of(applier.BuildSpec)
	if err != nil {
		return func() output { return output{err: err} }
	}
	variables := job.variables(spec.PostBuild)
	render := func() output { return job.render(ctx, spec, variables) }
	if c == nil || job.FetchBase != nil {
		return render
	}
	key := fmt.Sprintf("%q %q %#v %t", applier.Path, *cmp.Or(applier.BuildSpec, new(snapshot.BuildSpec)), variables, job.NoCluster)
	others := c.renderings[key]
	if i := slices.IndexFunc(others, func(r rendering) bool { return r.tree == job.Tree }); i >= 0 {
		return others[i].output
	}
	own := rendering{job.Tree, sync.OnceValue(func() output {
		for _, other := range others {
			// An error's words come from more files than were read.
			if out := other.output(); out.err == nil && slices.Equal(other.tree.lacks, job.Tree.lacks) && out.reads.areSameIn(job.Tree) {
				return out
			}
		}
		return render()
	})}
	c.renderings[key] = append(slices.Clip(others), own)
	return own.output
}

// Start renders jobs that are likely to be built next, on every core. The channel is closed when none is left.
func (c *BuildCache) Start(ctx context.Context, jobs []Job) <-chan struct{} {
	renderers, done := make([]func() output, len(jobs)), make(chan struct{})
	for i, job := range jobs {
		renderers[i] = c.rendererOf(ctx, job)
	}
	go func() {
		defer close(done)
		parallel.Each(ctx, renderers, func(_ int, render func() output) { render() })
	}()
	return done
}
