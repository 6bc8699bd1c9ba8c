package collect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/secrecy"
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
	// Variables give values to the variables that come from no ConfigMap in a source.
	Variables map[string]string
	Remotes   []Remote
}

// Remote is a local file or folder that stands for the remote bases whose addresses begin with URL.
type Remote struct{ URL, Path string }

func (o SourceOptions) library(copyFiles func(string, *string) (*source.Tree, error)) *source.Library {
	library := &source.Library{Copy: copyFiles}
	for _, remote := range o.Remotes {
		library.Remotes = append(library.Remotes, source.Remote(remote))
	}
	return library
}

// AddSources builds each Kustomization whose source is at hand. A build or download that fails is recorded
// on that Kustomization; a checkout that cannot be read, or that names no source, is an error.
func AddSources(ctx context.Context, snap *snapshot.Snapshot, options SourceOptions) (err error) {
	s := &sources{SourceOptions: options, snap: snap, Library: options.library(source.CopyCommit), used: map[Checkout]bool{}}
	if options.Only != nil {
		s.Copy = source.CopyCheckout
	}
	defer func() {
		dropContent(snap.Contexts, func(*snapshot.Object) bool { return true })
		secrecy.Withhold(snap.Contexts)
		err = errors.Join(err, s.Close())
	}()
	for _, context := range snap.Contexts {
		if err := s.buildAll(ctx, context); err != nil {
			return err
		}
	}
	complete := snap.Shard == nil && !slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool {
		return !c.Whole || len(c.Namespaces) > 0
	})
	return s.unusedCheckout(complete && options.Only == nil)
}

// unusedCheckout refuses a checkout that names no source. Unless all appliers were seen, one that was used is enough.
func (s *sources) unusedCheckout(sawAll bool) error {
	for _, checkout := range s.Checkouts {
		if checkout.Name != "" && !s.used[checkout] && (sawAll || len(s.used) == 0) {
			return fmt.Errorf("%s: no Kustomization that was read has the source %s/%s", checkout.Dir, checkout.Namespace, checkout.Name)
		}
	}
	return nil
}

type sources struct {
	SourceOptions
	snap *snapshot.Snapshot
	*source.Library
	used map[Checkout]bool
}

func (s *sources) buildAll(ctx context.Context, home *snapshot.Context) error {
	var first, later []*snapshot.Object
	variables := map[snapshot.Ref]map[string]string{}
	for _, object := range home.Objects {
		if applier := object.Details().Applier; applier == nil || applier.Source == nil || s.Only != nil && object != s.Only {
			continue
		}
		// Those that substitute from a ConfigMap go last, since another's source may hold it.
		from, _ := buildspec.Inputs(object.Detail.Applier.Recipe, object.Namespace)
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
		switch got := s.treeFor(ctx, home, *applier.Source); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(got.Err, source.ErrCheckout):
			return got.Err
		case got.Err != nil:
			applier.Build = &snapshot.Build{Failure: "the artifact of " + applier.Source.String() + " could not be used: " + got.Err.Error()}
		case got.Tree != nil:
			applier.Build = source.Build(ctx, source.Job{
				Kustomization: kustomization, Tree: got.Tree, Variables: variables, Given: s.Variables, Live: s.finder(home, kustomization),
				AllValues: s.ShowValues,
			})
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

// liveSources shows a Library the sources of a context as they were read.
type liveSources struct {
	*snapshot.Context
	*sources
}

func (l liveSources) Generator(ref snapshot.Ref) []snapshot.Copy {
	if checkout, _ := l.checkoutFor(l.Name, ref); checkout.Name != "" {
		return nil
	}
	return source.GeneratorIn(slices.Values(l.Objects), ref)
}

func (l liveSources) Folder(ref snapshot.Ref, _ string) string {
	checkout, _ := l.checkoutFor(l.Name, ref)
	return checkout.Dir
}

func (s *sources) treeFor(ctx context.Context, home *snapshot.Context, ref snapshot.Ref) source.Fetched {
	if got := s.TreeOf(liveSources{home, s}, ref, ""); got.Tree != nil || got.Err != nil {
		return got
	}
	return s.download(ctx, home, ref)
}

func (s *sources) download(ctx context.Context, home *snapshot.Context, ref snapshot.Ref) source.Fetched {
	i := slices.IndexFunc(s.Controllers, func(c SourceController) bool { return c.Context == home.Name })
	if i < 0 {
		i = slices.IndexFunc(s.Controllers, func(c SourceController) bool { return c.Context == "" })
	}
	if i < 0 {
		return source.Fetched{Missing: ref}
	}
	object := home.Find(ref)
	if object == nil || object.Details().Artifact == nil {
		return source.Fetched{Err: errors.New("the source was not read, or has no artifact yet")}
	}
	artifact := object.Detail.Artifact
	return s.Once(artifact.Digest+" "+artifact.Revision, func() source.Fetched {
		tree, err := source.Download(ctx, s.Controllers[i].Address, artifact)
		return source.Fetched{Tree: tree, Err: err}
	})
}

func (s *sources) checkoutFor(context string, ref snapshot.Ref) (Checkout, bool) {
	checkout, found := checkoutIn(s.Checkouts, context, ref)
	if found {
		s.used[checkout] = true
	}
	return checkout, found
}

// checkoutIn returns the checkout that names the source most closely.
func checkoutIn(checkouts []Checkout, context string, ref snapshot.Ref) (Checkout, bool) {
	for _, want := range []Checkout{{Context: context, Namespace: ref.Namespace, Name: ref.Name}, {Namespace: ref.Namespace, Name: ref.Name}, {}} {
		for _, checkout := range checkouts {
			if want.Dir = checkout.Dir; want == checkout {
				return checkout, true
			}
		}
	}
	return Checkout{}, false
}
