package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Checkout is a folder that holds a source. Empty names stand for every context or source.
type Checkout struct {
	Context, Namespace, Name string
	Dir                      string
}

// SourceController is where one context's artifacts are served. An empty Context stands for every one.
type SourceController struct {
	Context string
	Address *url.URL
}

// SourceOptions say where sources are found. A checkout is preferred to an artifact.
type SourceOptions struct {
	Checkouts   []Checkout
	Controllers []SourceController
	// Only, if set, is the one Kustomization to build, for a preview: from the files as they are, and not as they were committed.
	Only *snapshot.Object
	// ShowValues keeps every changed value that cannot be secret. Values are compared if the snapshot was read with ForSources.
	ShowValues bool
}

// AddSources builds each Kustomization whose source is at hand. A build or download that fails is recorded
// on that Kustomization; a checkout that cannot be read, or that names no source, is an error.
func AddSources(ctx context.Context, snap *snapshot.Snapshot, options SourceOptions) (err error) {
	s := &sources{SourceOptions: options, snap: snap, trees: map[treeKey]fetched{}, used: map[Checkout]bool{}}
	defer func() {
		dropContent(snap.Contexts, func(*snapshot.Object) bool { return true })
		for _, got := range s.trees {
			if got.tree != nil {
				err = errors.Join(err, got.tree.Remove())
			}
		}
	}()
	for _, context := range snap.Contexts {
		if err := s.buildAll(ctx, context); err != nil {
			return err
		}
	}
	complete := snap.Shard == nil && !slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool {
		return !c.Whole || len(c.Namespaces) > 0
	})
	for _, checkout := range options.Checkouts {
		if checkout.Name != "" && !s.used[checkout] && (complete && options.Only == nil || len(s.used) == 0) {
			return fmt.Errorf("%s: no Kustomization that was read has the source %s/%s", checkout.Dir, checkout.Namespace, checkout.Name)
		}
	}
	return nil
}

type sources struct {
	SourceOptions
	snap  *snapshot.Snapshot
	trees map[treeKey]fetched
	used  map[Checkout]bool
}

// treeKey is a checkout with its ignore rules, or an artifact's digest and revision.
type treeKey struct{ origin, variant string }

type fetched struct {
	tree *source.Tree
	err  error
}

func (s *sources) buildAll(ctx context.Context, home *snapshot.Context) error {
	var first, later []*snapshot.Object
	variables := map[snapshot.Ref]map[string]string{}
	for _, object := range home.Objects {
		if applier := object.Details().Applier; applier == nil || applier.Source == nil || s.Only != nil && object != s.Only {
			continue
		}
		// Those that substitute from a ConfigMap go last, since another's source may hold it.
		from := source.VariableSources(object)
		for _, ref := range from {
			variables[ref] = nil
		}
		if len(from) == 0 {
			first = append(first, object)
		} else {
			later = append(later, object)
		}
	}
	for _, kustomization := range slices.Concat(first, later) {
		applier := kustomization.Detail.Applier
		got, err := s.treeFor(ctx, home, *applier.Source)
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case got.err != nil:
			applier.Build = &snapshot.Build{Failure: "the artifact of " + applier.Source.String() + " could not be used: " + got.err.Error()}
		case got.tree != nil:
			applier.Build = source.Build(ctx,
				source.Job{Kustomization: kustomization, Tree: got.tree, Variables: variables, Live: s.finder(home, kustomization),
					AllValues: s.ShowValues})
		}
	}
	return nil
}

// finder looks for live objects where the Kustomization applies them.
func (s *sources) finder(home *snapshot.Context, kustomization *snapshot.Object) func(snapshot.Ref) *snapshot.Object {
	if !kustomization.Detail.Applier.Remote {
		return home.Find
	}
	return func(ref snapshot.Ref) *snapshot.Object {
		for _, spoke := range s.snap.Contexts {
			if object := spoke.Find(ref); object != nil && spoke != home {
				return object
			}
		}
		return nil
	}
}

func (s *sources) treeFor(ctx context.Context, home *snapshot.Context, ref snapshot.Ref) (fetched, error) {
	var artifact *snapshot.Artifact
	if object := home.Find(ref); object != nil {
		artifact = object.Details().Artifact
	}
	if checkout, found := s.checkoutFor(home.Name, ref); found {
		return s.copyOf(checkout, artifact)
	}
	i := slices.IndexFunc(s.Controllers, func(c SourceController) bool { return c.Context == home.Name })
	if i < 0 {
		i = slices.IndexFunc(s.Controllers, func(c SourceController) bool { return c.Context == "" })
	}
	if i < 0 {
		return fetched{}, nil
	}
	if artifact == nil {
		return fetched{err: errors.New("the source was not read, or has no artifact yet")}, nil
	}
	key := treeKey{artifact.Digest, artifact.Revision}
	if _, known := s.trees[key]; !known {
		tree, err := source.Download(ctx, s.Controllers[i].Address, artifact)
		s.trees[key] = fetched{tree, err}
	}
	return s.trees[key], nil
}

func (s *sources) copyOf(checkout Checkout, artifact *snapshot.Artifact) (fetched, error) {
	key, ignore := treeKey{origin: checkout.Dir}, (*string)(nil)
	if artifact != nil && artifact.Ignore != nil {
		key.variant, ignore = "ignore:"+*artifact.Ignore, artifact.Ignore
	}
	if _, known := s.trees[key]; !known {
		copyFiles := source.CopyCommit
		if s.Only != nil {
			copyFiles = source.CopyCheckout
		}
		tree, err := copyFiles(checkout.Dir, ignore)
		if err != nil {
			return fetched{}, fmt.Errorf("checkout %s: %w", checkout.Dir, err)
		}
		s.trees[key] = fetched{tree: tree}
	}
	return s.trees[key], nil
}

// checkoutFor returns the checkout that names the source most closely.
func (s *sources) checkoutFor(context string, ref snapshot.Ref) (Checkout, bool) {
	for _, want := range []Checkout{{Context: context, Namespace: ref.Namespace, Name: ref.Name}, {Namespace: ref.Namespace, Name: ref.Name}, {}} {
		for _, checkout := range s.Checkouts {
			want.Dir = checkout.Dir
			if want == checkout {
				s.used[checkout] = true
				return checkout, true
			}
		}
	}
	return Checkout{}, false
}
