package collect

import (
	"context"
	"errors"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/adopt"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/rendered"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// adoptInputs gives package adopt the sources and charts of one context.
func (s *sources) adoptInputs(ctx context.Context, home *snapshot.Context, charts *rendered.Releases) adopt.Inputs {
	trees := map[snapshot.Ref]*source.Tree{}
	return adopt.Inputs{
		Home: home, Given: s.Variables,
		Tree: func(ref snapshot.Ref) *source.Tree {
			if _, known := trees[ref]; !known {
				trees[ref] = s.treeFor(ctx, home, ref).Tree
			}
			return trees[ref]
		},
		Chart: func(release *snapshot.Object) (*chart.Chart, chart.Cluster) {
			loaded, cluster := charts.ChartOf(ctx, release, home, home)
			cluster.MayHaveChanged = false
			return loaded, cluster
		},
	}
}

// addPlaces finds where the sources set the fields that a finding may be about.
func (s *sources) addPlaces(ctx context.Context, charts *rendered.Releases) {
	for _, home := range s.snap.Contexts {
		adopt.AddPlaces(ctx, s.adoptInputs(ctx, home, charts))
	}
}

// Adopter makes the patch that gives a source the live values of changed fields.
type Adopter struct {
	snap     *snapshot.Snapshot
	contents map[*snapshot.Object][]byte
}

// NewAdopter takes a snapshot that was read with ForSources and ShowValues, before AddSources lets go of its values.
func NewAdopter(snap *snapshot.Snapshot) *Adopter {
	a := &Adopter{snap, map[*snapshot.Object][]byte{}}
	for _, context := range snap.Contexts {
		for _, object := range context.Objects {
			if object.Detail != nil && object.Detail.Content != nil {
				a.contents[object] = object.Detail.Content
			}
		}
	}
	return a
}

// Patch returns a patch for git apply in the first checkout, and says of each field what became of it. The appliers are of home.
func (a *Adopter) Patch(ctx context.Context, home *snapshot.Context, fields []snapshot.Adoption, options SourceOptions) (_ string, err error) {
	s := &sources{SourceOptions: options, snap: a.snap, TreeCache: options.treeCache(source.CopyCheckout), used: map[Checkout]bool{}}
	dir := options.Checkouts[0].Dir
	got := s.Once("the checkout to patch", func() source.Fetched {
		tree, err := source.CopyCheckout(dir, nil)
		return source.Fetched{Tree: tree, Err: err}
	})
	defer func() { err = errors.Join(err, s.Close()) }()
	if got.Err != nil {
		return "", got.Err
	}
	for object, content := range a.contents {
		detail := object.Details()
		detail.Content = content
		object.Detail = &detail
	}
	defer dropContent(a.snap.Contexts, func(*snapshot.Object) bool { return true })
	checkout := adopt.Checkout{Tree: got.Tree, Earlier: func(name string, at time.Time, revision string) []string {
		return source.EarlierTexts(dir, name, at, revision)
	}}
	return adopt.Patch(ctx, s.adoptInputs(ctx, home, s.charts()), checkout, fields)
}
