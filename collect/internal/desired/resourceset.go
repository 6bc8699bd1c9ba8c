package desired

import (
	"context"

	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// ResourceSet renders as the Flux Operator does.
type ResourceSet struct {
	// Set is nil if its templates are not at hand.
	Set       *resourceset.Set
	Providers []*resourceset.Provider
	// DataOf returns the data of a ConfigMap or a Secret that an object copies, or nil.
	DataOf func(snapshot.Ref) map[string]string
}

// Render also records on the set what its templates disable.
func (r ResourceSet) Render(ctx context.Context, job source.Job) (*snapshot.Build, error) {
	if r.Set == nil {
		return nil, snapshot.Gap{Reason: "a snapshot does not hold its templates", Needs: inputs.LiveValues}
	}
	objects, templates, fails := r.Set.Objects(r.Providers)
	if fails {
		return &snapshot.Build{Failure: templates.Failure}, ctx.Err()
	}
	for i := range objects {
		objects[i] = resourceset.Complete(objects[i], r.DataOf)
	}
	build := source.BuildRendered(job, objects)
	r.Set.Object.Detail.Applier.Templates = templates
	if templates != nil && templates.Failure != "" {
		build.AddGaps(snapshot.Gap{Reason: "its templates were not fully rendered: " + templates.Failure})
	}
	return build, ctx.Err()
}
