package desired

import (
	"context"

	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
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

// Texts returns the set's objects. templates and fails are as from its Objects.
func (r ResourceSet) Texts() (texts []reduce.Text, templates *snapshot.Templates, fails bool) {
	objects, templates, fails := r.Set.Objects(r.Providers)
	if fails {
		return nil, templates, true
	}
	for _, object := range objects {
		texts = append(texts, reduce.Text{JSON: resourceset.Complete(object, r.DataOf)})
	}
	return texts, templates, false
}

// Render also records on the set what its templates disable.
func (r ResourceSet) Render(ctx context.Context, reducer reduce.Reducer) (*snapshot.Build, error) {
	if r.Set == nil {
		return nil, snapshot.Gap{Reason: "a snapshot does not hold its templates", Needs: inputs.LiveValues}
	}
	texts, templates, fails := r.Texts()
	if fails {
		return &snapshot.Build{Failure: templates.Failure}, ctx.Err()
	}
	build := reducer.Build(texts)
	r.Set.Object.Detail.Applier.Templates = templates
	if templates != nil && templates.Failure != "" {
		build.AddGaps(snapshot.Gap{Reason: "its templates were not fully rendered: " + templates.Failure})
	}
	return build, ctx.Err()
}
