package source

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"runtime"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Objects tells a TreeCache of one context's sources.
type Objects interface {
	// Find returns a source, and Generator the steps that make an ExternalArtifact. Either may be nil.
	Find(snapshot.Ref) *snapshot.Object
	Generator(snapshot.Ref) []snapshot.Copy
	// Folder returns the checkout of a source in which that path is wanted, or "".
	Folder(source snapshot.Ref, wanted string) string
}

// TreeCache makes the tree of each source once. Close removes them.
type TreeCache struct {
	// Copy is CopyCheckout or CopyCommit.
	Copy    func(dir string, ignore *string) (*Tree, error)
	Remotes []Remote
	trees   map[string]Fetched
}

// Fetched is a source's tree, or why there is none: Err, or that Missing is not at hand.
type Fetched struct {
	Tree    *Tree
	Missing snapshot.Ref
	Err     error
}

// Once returns what is known under a key, and makes it the first time.
func (c *TreeCache) Once(key string, fetch func() Fetched) Fetched {
	if _, known := c.trees[key]; !known {
		got := fetch()
		if got.Tree != nil && got.Err == nil {
			got.Err = got.Tree.AddRemotes(c.Remotes)
		}
		if c.trees == nil {
			c.trees = map[string]Fetched{}
		}
		c.trees[key] = got
	}
	return c.trees[key]
}

// Close removes the trees.
func (c *TreeCache) Close() error {
	var removals errgroup.Group
	removals.SetLimit(runtime.GOMAXPROCS(0))
	for _, got := range c.trees {
		if got.Tree != nil {
			removals.Go(got.Tree.Remove)
		}
	}
	return removals.Wait()
}

// ErrCheckout marks a checkout that cannot be read, which is no fault of any one Kustomization.
var ErrCheckout = errors.New("checkout")

// TreeOf returns the files of a source, in which that path is wanted.
func (c *TreeCache) TreeOf(objects Objects, ref snapshot.Ref, wanted string) Fetched {
	return c.treeOf(objects, ref, wanted, 0)
}

func (c *TreeCache) treeOf(objects Objects, ref snapshot.Ref, wanted string, depth int) Fetched {
	const deepest = 4 // Sources may include each other in a circle.
	if depth > deepest {
		return Fetched{Missing: ref}
	}
	if steps := objects.Generator(ref); steps != nil {
		return c.generated(objects, ref, steps, depth)
	}
	dir := objects.Folder(ref, wanted)
	if dir == "" {
		return Fetched{Missing: ref}
	}
	var spec snapshot.SourceSpec
	if object := objects.Find(ref); object != nil && object.Details().Source != nil {
		spec = *object.Detail.Source
	} else if object != nil && object.Details().Artifact != nil {
		spec.Ignore = object.Detail.Artifact.Ignore
	}
	key, included := fmt.Sprintf("%q %q %q", dir, *cmp.Or(spec.Ignore, new("")), spec.Includes), make([]*Tree, len(spec.Includes))
	for i, include := range spec.Includes {
		other := snapshot.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace, Name: include.Repository}
		if from := objects.Folder(other, ""); from != dir {
			included[i] = c.treeOf(objects, other, "", depth+1).Tree
			key += from
		}
	}
	return c.Once(key, func() Fetched {
		tree, err := c.Copy(dir, spec.Ignore)
		if err != nil {
			return Fetched{Err: fmt.Errorf("%w %s: %w", ErrCheckout, dir, err)}
		}
		for i, include := range spec.Includes {
			err = cmp.Or(err, tree.Include(include, ref.Namespace, included[i]))
		}
		return Fetched{Tree: tree, Err: err}
	})
}

func (c *TreeCache) generated(objects Objects, ref snapshot.Ref, steps []snapshot.Copy, depth int) Fetched {
	sources, key := make([]*Tree, len(steps)), fmt.Sprintf("%q", steps)
	for i, step := range steps {
		base, _ := doublestar.SplitPattern(step.From)
		got := c.treeOf(objects, step.Source, base, depth+1)
		if got.Tree == nil || got.Err != nil {
			return got
		}
		sources[i], key = got.Tree, key+got.Tree.Dir
	}
	return c.Once(key, func() Fetched {
		tree, err := Generate(steps, sources)
		if err != nil {
			err = fmt.Errorf("the ArtifactGenerator of %s fails: %w", ref.Name, err)
		}
		return Fetched{Tree: tree, Err: err}
	})
}

// GeneratorIn returns the steps by which one of the objects makes an ExternalArtifact, or nil.
func GeneratorIn(objects iter.Seq[*snapshot.Object], ref snapshot.Ref) []snapshot.Copy {
	if ref.Kind != "ExternalArtifact" {
		return nil
	}
	for object := range objects {
		if object.Namespace != ref.Namespace || object.Details().Source == nil {
			continue
		}
		for _, generated := range object.Detail.Source.Generates {
			if generated.Name == ref.Name {
				return generated.Copies
			}
		}
	}
	return nil
}
