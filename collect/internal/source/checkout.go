package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

// Limits on one source, as a checkout or unpacked from an artifact.
const (
	maxTreeSize = 1 << 30
	maxFiles    = 200_000
)

// Tree is a private copy of a source, laid out as its artifact would be. Building never touches the original.
type Tree struct {
	Dir      string
	Revision string
	// Uncommitted names the files in which the checkout differs from its commit. The copy holds the commit's.
	Uncommitted []string

	// lacks are the folders that spec.include would add, and that are not at hand.
	lacks   []lack
	remotes []Remote
	charts  map[string]ChartMetadata
	size    int64
	files   int
}

func newTree(revision string) (*Tree, *os.Root, error) {
	dir, err := makeTempDir()
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(dir)
	return &Tree{Dir: dir, Revision: revision, charts: map[string]ChartMetadata{}}, root, err
}

// makeTempDir returns a path with no link in it, which is how kustomize names files.
func makeTempDir() (string, error) {
	dir, err := os.MkdirTemp("", "fluxaudit-source-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Remove deletes the copy.
func (t *Tree) Remove() error { return os.RemoveAll(t.Dir) }

var errTreeTooLarge = fmt.Errorf("it is larger than the limit of %d GiB or %d files", maxTreeSize>>30, maxFiles)

// reserve counts a file or folder against the limits.
func (t *Tree) reserve(size int64) error {
	t.size, t.files = t.size+size, t.files+1
	if size > maxTreeSize || t.size > maxTreeSize || t.files > maxFiles {
		return errTreeTooLarge
	}
	return nil
}

func (t *Tree) add(root *os.Root, name string, size int64, content io.Reader) error {
	if err := errors.Join(t.reserve(size), root.MkdirAll(path.Dir(name), 0o700)); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(content, size))
	return errors.Join(err, file.Close())
}

// CopyCheckout copies what source-controller would put in an artifact: regular files, less those that Git,
// .sourceignore or the source's own ignore rules exclude.
func CopyCheckout(dir string, ignore *string) (_ *Tree, err error) {
	var found listing
	if err := found.add(dir, ".", workTreeAround(dir)); err != nil {
		return nil, err
	}
	checkout, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, checkout.Close()) }()
	tree, copied, err := newTree(headCommit(dir))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, copied.Close()); err != nil {
			err = errors.Join(err, tree.Remove())
		}
	}()
	for _, folder := range found.folders {
		if err := copied.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	excluded := exclusions(checkout, found.files, ignore)
	for _, name := range found.files {
		if excluded.Match(strings.Split(name, "/"), false) {
			err = copied.MkdirAll(path.Dir(name), 0o700)
		} else {
			err = tree.copyFile(checkout, copied, name, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// exclusions are source-controller's. Its default rules hold only if there is no other.
func exclusions(checkout *os.Root, files []string, ignore *string) gitignore.Matcher {
	lists := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return path.Base(name) != sourceignore.IgnoreFile })
	slices.SortStableFunc(lists, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }) // The deepest wins.
	var patterns []gitignore.Pattern
	for _, name := range lists {
		text, _ := checkout.ReadFile(name) // The copy reports any error.
		steps := strings.Split(name, "/")
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(text), steps[:len(steps)-1])...)
	}
	if ignore != nil {
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(*ignore), nil)...)
	}
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}
	return sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
}

func (t *Tree) copyFile(from, to *os.Root, name, target string) error {
	file, err := from.Open(name)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		err = t.add(to, target, info.Size(), file)
	}
	return errors.Join(err, file.Close())
}
