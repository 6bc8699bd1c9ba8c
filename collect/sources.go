package collect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fluxaudit/fluxaudit/collect/internal/rendered"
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
	// RequireArtifacts makes a gap of an artifact that cannot be had.
	RequireArtifacts bool
	// Earlier is the last run's snapshot, or an empty one. A chart is then rendered again only if its inputs have changed.
	Earlier *snapshot.Snapshot
	// Progress, if set, is told of each applier that is done, from one goroutine at a time.
	Progress func(done, total int)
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

func (o SourceOptions) treeCache(copyFiles func(string, *string) (*source.Tree, error)) *source.TreeCache {
	treeCache := &source.TreeCache{Copy: copyFiles}
	for _, remote := range o.Remotes {
		treeCache.Remotes = append(treeCache.Remotes, source.Remote(remote))
	}
	return treeCache
}

// AddSources builds each Kustomization and renders each chart whose files are at hand. A build or download that fails is recorded
// on that applier; a checkout that cannot be read, or that names no source, is an error.
func AddSources(ctx context.Context, snap *snapshot.Snapshot, options SourceOptions) (err error) {
	s := &sources{SourceOptions: options, snap: snap, TreeCache: options.treeCache(source.CopyCommit), used: map[Checkout]bool{}}
	if options.Only != nil {
		s.Copy = source.CopyCheckout
	}
	defer func() {
		dropContent(snap.Contexts, func(*snapshot.Object) bool { return true })
		secrecy.Withhold(snap.Contexts)
		err = errors.Join(err, s.Close())
	}()
	done := s.progress()
	s.downloadAll(ctx, s.withoutCheckout())
	for _, context := range snap.Contexts {
		if err := s.buildAll(ctx, context, done); err != nil {
			return err
		}
	}
	if options.Only == nil {
		charts := s.charts()
		if err := renderCharts(ctx, snap, charts, done); err != nil {
			return err
		}
		s.resetPlaces()
		s.addPlaces(ctx, charts)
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
	*source.TreeCache
	used      map[Checkout]bool
	downloads downloads
	// overran is set once a build has not finished in time.
	overran atomic.Bool
}

func (s *sources) charts() *rendered.Releases {
	charts := &rendered.Releases{
		Artifacts: s.downloader(), AllValues: s.ShowValues,
		Checkout: func(home *snapshot.Context, ref snapshot.Ref, wanted string) (string, source.Fetched) {
			return liveSources{home, s}.Folder(ref, wanted), s.TreeOf(liveSources{home, s}, ref, wanted)
		},
	}
	if s.Earlier != nil {
		charts.Earlier = rendered.NewEarlier(s.snap.Contexts, s.Earlier.Contexts)
	}
	return charts
}

// progress returns what to call after each applier.
func (s *sources) progress() func() {
	if s.Progress == nil {
		return func() {}
	}
	var mu sync.Mutex
	var done, total int
	for _, home := range s.snap.Contexts {
		for _, object := range home.Objects {
			spec := object.Details().Applier
			if spec != nil && (spec.Source != nil || spec.Helm != nil && spec.Build == nil) && home.Concerns(object) {
				total++
			}
		}
	}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		s.Progress(done, max(done, total))
	}
}

// kustomizationsIn returns those to build.
func (s *sources) kustomizationsIn(home *snapshot.Context) (all []*snapshot.Object) {
	for _, object := range home.Objects {
		if object.Detail != nil && object.Detail.Applier != nil && object.Detail.Applier.Source != nil &&
			(object == s.Only || s.Only == nil && (home.Concerns(object) || s.hasCheckout(home, object))) {
			all = append(all, object)
		}
	}
	return all
}

// hasCheckout tells one that costs no download. Its build may hold the variables of another.
func (s *sources) hasCheckout(home *snapshot.Context, kustomization *snapshot.Object) bool {
	_, found := checkoutIn(s.Checkouts, home.Name, *kustomization.Detail.Applier.Source)
	return found
}

// withoutCheckout returns the sources that only an artifact can give.
func (s *sources) withoutCheckout() map[*snapshot.Context][]snapshot.Ref {
	wanted := map[*snapshot.Context][]snapshot.Ref{}
	for _, home := range s.snap.Contexts {
		for _, kustomization := range s.kustomizationsIn(home) {
			ref := *kustomization.Detail.Applier.Source
			if got := s.TreeOf(liveSources{home, s}, ref, ""); got.Tree == nil && got.Err == nil {
				wanted[home] = append(wanted[home], ref)
			}
		}
	}
	return wanted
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

// liveSources shows a TreeCache the sources of a context as they were read.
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
			want.Dir = checkout.Dir
			if want == checkout {
				return checkout, true
			}
		}
	}
	return Checkout{}, false
}
