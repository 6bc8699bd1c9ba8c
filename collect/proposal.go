package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/proposal"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/upstream"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// ProposalOptions say which change to preview. Checkouts hold it, and the one with no name is the source of the roots.
type ProposalOptions struct {
	SourceOptions
	// Bases are checkouts from before the change. A source that has none has not changed.
	Bases []Checkout
	// File, if set, is the file that Only was defined from. If a build holds that file, its definition is used instead.
	File string
	// Timeout bounds the builds together. Zero means five minutes.
	Timeout time.Duration
	// Online lets charts, remote bases and other sources be fetched from the addresses that the checkout names.
	// CacheDir, if set, keeps them for later.
	Online   bool
	CacheDir string
}

// deadline returns a context for the builds, and the function that ends it and words its error.
func (o ProposalOptions) deadline(ctx context.Context) (context.Context, func(*error)) {
	timeout := cmp.Or(o.Timeout, inputs.DefaultTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	return bounded, func(err *error) {
		if errors.Is(*err, context.DeadlineExceeded) && ctx.Err() == nil {
			*err = fmt.Errorf("the builds did not finish in %s; raise %s", timeout, inputs.Timeout)
		}
		cancel()
	}
}

// Propose builds a change to the sources of one context: all of its Kustomizations from the roots down or, with Only, that
// applier and those below it.
// The snapshot should have been read with ForSources and ForPreview. It is not changed.
func Propose(ctx context.Context, snap *snapshot.Snapshot, home *snapshot.Context, options ProposalOptions) (_ *snapshot.Proposal, err error) {
	ctx, end := options.deadline(ctx)
	defer end(&err)
	s := options.sourcesOf(snap)
	defer func() { err = errors.Join(err, s.Close()) }()
	walk, roots := s.walkOptions(home, options.Checkouts), proposal.RootsIn(home)
	proposed := &snapshot.Proposal{Context: home.Name, Against: snapshot.TheCluster}
	if only := options.Only; only != nil {
		if only, err = definitionOf(ctx, walk, roots, only, options.File); err != nil {
			return nil, err
		}
		roots, proposed.Only = []*snapshot.Object{only}, new(only.Ref())
	} else if len(roots) == 0 {
		return nil, fmt.Errorf("%s has no Flux Kustomization to start from", home.Name)
	}
	head, base, err := proposal.AsReached(func(fetches map[snapshot.Ref]bool) (head, base *proposal.Walk, err error) {
		build := func(checkouts []Checkout) (*proposal.Walk, error) {
			walk := s.walkOptions(home, checkouts)
			walk.Fetches = fetches
			return proposal.From(ctx, walk, roots, options.Only == nil)
		}
		if head, err = build(options.Checkouts); err == nil && len(options.Bases) > 0 {
			base, err = build(slices.Concat(options.Bases, options.Checkouts))
		}
		return head, base, err
	})
	if err != nil {
		return nil, err
	}
	return proposed, cmp.Or(complete(ctx, proposed, head, base), s.unusedCheckout(false))
}

// ProposeFrom builds a change from a folder of the checkout down, with no cluster. The snapshot that it returns is what the base would give.
func ProposeFrom(ctx context.Context, folder string, options ProposalOptions) (*snapshot.Snapshot, *snapshot.Proposal, error) {
	previews, err := ProposeRepository(ctx, RepositoryOptions{ProposalOptions: options, Roots: []string{folder}})
	if err != nil {
		return nil, nil, err
	}
	return previews[0].Snapshot, previews[0].Proposal, nil
}

func (o ProposalOptions) proposeFrom(ctx context.Context, s proposalSources, folder string) (preview snapshot.Preview, err error) {
	preview.Proposal = &snapshot.Proposal{Context: path.Clean(folder), Against: snapshot.Nothing}
	head, base, err := proposal.AsReached(func(fetches map[snapshot.Ref]bool) (head, base *proposal.Walk, err error) {
		s.snap = &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: preview.Context, Origin: snapshot.Live, Whole: true, Unrelated: true}}}
		build := func(checkouts []Checkout, isBase bool) (*proposal.Walk, error) {
			walk := s.walkOptions(s.snap.Contexts[0], checkouts)
			walk.KeepsAll, walk.IsBase, walk.Fetches = isBase, true, fetches
			root, err := proposal.RootAt(ctx, walk, folder)
			if err != nil {
				return nil, err
			}
			return proposal.From(ctx, walk, []*snapshot.Object{root}, !isBase)
		}
		if len(o.Bases) > 0 {
			if base, err = build(slices.Concat(o.Bases, o.Checkouts), true); err != nil {
				return nil, nil, err
			}
			s.snap.Contexts, preview.Against = base.AsCluster(preview.Context), snapshot.ABase
		}
		head, err = build(o.Checkouts, false)
		return head, base, err
	})
	if err != nil {
		return preview, err
	}
	preview.Snapshot = s.snap
	return preview, complete(ctx, preview.Proposal, head, base)
}

// proposalSources also fetches what a checkout names.
type proposalSources struct {
	*sources
	repositories *upstream.Client
	builds       *source.BuildCache
}

func (o ProposalOptions) sourcesOf(snap *snapshot.Snapshot) proposalSources {
	s := &sources{SourceOptions: o.SourceOptions, snap: snap, TreeCache: o.treeCache(source.CopyCheckout), used: map[Checkout]bool{}}
	return proposalSources{s, &upstream.Client{CacheDir: o.CacheDir, Offline: !o.Online}, source.NewBuildCache()}
}

func (s proposalSources) walkOptions(home *snapshot.Context, checkouts []Checkout) proposal.Options {
	options := proposal.Options{
		TreeCache: s.TreeCache, BuildCache: s.builds, Given: s.Variables, Live: home, Repositories: s.repositories,
		Finder: func(applier *snapshot.Object) func(snapshot.Ref) *snapshot.Object { return s.finder(home, applier) },
		Elsewhere: func(ctx context.Context, ref snapshot.Ref, _ string) source.Fetched {
			return s.download(ctx, home, ref)
		},
		Named: func(ref snapshot.Ref) string {
			s.checkoutFor(home.Name, ref)
			if checkout, _ := checkoutIn(checkouts, home.Name, ref); checkout.Name != "" {
				return checkout.Dir
			}
			return ""
		},
	}
	if i := slices.IndexFunc(checkouts, func(c Checkout) bool { return c.Name == "" }); i >= 0 {
		options.Dir = checkouts[i].Dir
	}
	return options
}

// complete fills in a proposal. base may be nil.
func complete(ctx context.Context, proposed *snapshot.Proposal, head, base *proposal.Walk) (err error) {
	proposed.Appliers = head.Appliers
	if proposed.Against == snapshot.ABase { // A cluster has inventories.
		proposed.BaseGaps = head.GapsOfBase(base)
	}
	if proposed.Against != snapshot.Nothing { // Then nothing tells which charts the change reaches.
		proposed.Releases, err = head.Releases(ctx, base)
	}
	return err
}

// definitionOf returns an applier as its parent defines it from a file of the checkout, with the parent's namespace, patches and variables.
func definitionOf(ctx context.Context, walk proposal.Options, roots []*snapshot.Object, alone *snapshot.Object, file string) (*snapshot.Object,
	error) {
	absolute := func(name string) string {
		name, _ = filepath.Abs(name) // Without a working folder, no file was read.
		return name
	}
	inside, _ := filepath.Rel(absolute(walk.Dir), absolute(file)) // It is empty for a file on another drive.
	if file == "" || walk.Dir == "" || !filepath.IsLocal(inside) {
		return alone, nil
	}
	all, err := proposal.From(ctx, walk, roots, false)
	if err != nil {
		return nil, err
	}
	var found []*snapshot.Object
	for _, p := range all.Appliers {
		if p.Parent == nil || p.GroupKind != alone.GroupKind || !strings.Contains(p.Name, alone.Name) {
			continue
		}
		if slices.ContainsFunc(p.Parent.Detail.Applier.Build.Manifests, func(m snapshot.Manifest) bool {
			return m.Ref == p.Ref() && m.File == filepath.ToSlash(inside)
		}) {
			found = append(found, p.Object)
		}
	}
	for _, fits := range []func(*snapshot.Object) bool{
		func(o *snapshot.Object) bool { return o.Ref() == alone.Ref() }, func(o *snapshot.Object) bool { return o.Name == alone.Name },
		func(*snapshot.Object) bool { return len(found) == 1 },
	} {
		if i := slices.IndexFunc(found, fits); i >= 0 {
			return found[i], nil
		}
	}
	return alone, nil
}
