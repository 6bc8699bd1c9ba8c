package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// RepositoryOptions say which change to preview with no cluster.
type RepositoryOptions struct {
	ProposalOptions
	// Roots are the folders that the clusters are bootstrapped with. If there are none, they are found.
	Roots []string
	// Revision, if set, is the Git revision to compare with. With SinceFork it is a branch, by default the repository's default one,
	// and the base is the commit at which the checkout left it.
	Revision  string
	SinceFork bool
}

// ProposeRepository builds a change for each cluster of a repository. With no checkout given, it takes the one that the process runs in.
func ProposeRepository(ctx context.Context, options RepositoryOptions) (previews []snapshot.Preview, err error) {
	ctx, end := options.deadline(ctx)
	defer end(&err)
	isMain := func(c Checkout) bool { return c.Name == "" }
	if !slices.ContainsFunc(options.Checkouts, isMain) {
		options.Checkouts = append(slices.Clip(options.Checkouts), Checkout{Dir: cmp.Or(source.TopOf("."), ".")})
	}
	dir := options.Checkouts[slices.IndexFunc(options.Checkouts, isMain)].Dir
	if options.Revision != "" || options.SinceFork {
		tree, base, err := options.exportBase(ctx, dir)
		if err != nil {
			return nil, err
		}
		defer func() { _ = tree.Remove() }() // It is temporary.
		options.Bases = append(slices.Clip(options.Bases), Checkout{Dir: base})
	}
	roots := options.Roots
	if len(roots) == 0 {
		if roots, err = source.RootsIn(dir); err != nil || len(roots) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("no Kustomization in %s applies its own folder, and no FluxInstance syncs one; name the root", dir))
		}
	}
	s := options.sourcesOf(nil)
	defer func() { err = errors.Join(err, s.Close()) }()
	for _, root := range roots {
		preview, err := options.proposeAt(ctx, s, root, dir)
		if err != nil {
			return nil, err
		}
		previews = append(previews, preview)
	}
	return previews, s.unusedCheckout(false)
}

// ErrNoRoot marks a root that neither side of a change has.
var ErrNoRoot = errors.New("has no folder")

// proposeAt compares a new cluster with nothing.
func (o RepositoryOptions) proposeAt(ctx context.Context, s proposalSources, root, dir string) (snapshot.Preview, error) {
	has := func(c Checkout) bool {
		info, err := os.Stat(filepath.Join(c.Dir, root))
		return c.Name == "" && err == nil && info.IsDir()
	}
	inBase := slices.ContainsFunc(o.Bases, has)
	if !inBase && !has(Checkout{Dir: dir}) {
		return snapshot.Preview{}, fmt.Errorf("%s %w %s", dir, ErrNoRoot, root)
	} else if !inBase && slices.ContainsFunc(o.Bases, func(c Checkout) bool { return c.Name == "" }) {
		o.Bases = nil
	}
	return o.proposeFrom(ctx, s, filepath.ToSlash(root))
}

func (o RepositoryOptions) exportBase(ctx context.Context, dir string) (*source.Tree, string, error) {
	history, err := source.HistoryOf(dir)
	if err != nil {
		return nil, "", fmt.Errorf("%w, so the base of the change is not known; name the folder that holds it", err)
	}
	find := history.Resolve
	if o.SinceFork {
		find = history.ForkPoint
	}
	commit, err := find(o.Revision)
	if err != nil {
		return nil, "", err
	}
	return history.Export(ctx, commit, dir)
}
