package source

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// lack is a folder that a tree should have, and why it does not.
type lack struct {
	path string
	why  snapshot.Gap
}

// lacksUnder says what the tree lacks at, in or around a folder; with anywhere, all that it lacks.
func (t *Tree) lacksUnder(folder string, anywhere bool) (reasons []snapshot.Gap) {
	folder = strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
	for _, l := range t.lacks {
		if at := path.Clean("/"+l.path) + "/"; anywhere || strings.HasPrefix(at, folder) || strings.HasPrefix(folder, at) {
			reasons = append(reasons, l.why)
		}
	}
	return reasons
}

// copyFrom copies a file or folder of another folder to a path in the tree. It leaves out links, and what skips, if set, takes.
func (t *Tree) copyFrom(dir, name, to string, skips func(name string) bool) (err error) {
	from, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	into, err := os.OpenRoot(t.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, into.Close()) }()
	name = local(name)
	return fs.WalkDir(from.FS(), name, func(found string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == remotesFolder || skips != nil && skips(found)):
			return fs.SkipDir
		case !entry.Type().IsRegular() || skips != nil && skips(found):
			return nil
		}
		inside, _ := filepath.Rel(name, found) // It was found there.
		return t.copyFile(from, into, found, local(path.Join(filepath.ToSlash(to), filepath.ToSlash(inside))))
	})
}

// local keeps a path from a manifest inside its tree.
func local(name string) string { return cmp.Or(path.Clean("/" + name)[1:], ".") }

// Include adds the files of an included repository. With no tree, it notes that they are missing.
func (t *Tree) Include(include snapshot.Include, namespace string, from *Tree) error {
	if from == nil {
		t.lacks = append(t.lacks, lack{include.To, snapshot.Gap{Needs: inputs.NamedSource, Reason: "spec.include adds " + include.To +
			" from GitRepository " + namespace + "/" +
			include.Repository + ", which is not at hand"}})
		return nil
	}
	if t.copyFrom(from.Dir, include.From, include.To, nil) != nil {
		return redact.InFile("", "spec.include takes "+include.From+" from "+include.Repository+", which cannot be copied")
	}
	return nil
}

// Generate makes an artifact as source-watcher does, from the tree of each step's source.
func Generate(steps []snapshot.Copy, sources []*Tree) (_ *Tree, err error) {
	tree, root, err := newTree("")
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		err = tree.copyStep(steps[i], sources[i])
		for _, l := range sources[i].lacks {
			tree.lacks = append(tree.lacks, lack{".", l.why})
		}
	}
	if err = errors.Join(err, root.Close()); err != nil {
		return nil, errors.Join(err, tree.Remove())
	}
	return tree, nil
}

func (t *Tree) copyStep(step snapshot.Copy, from *Tree) error {
	matches, base := from.matches(local(step.From))
	if len(matches) == 0 {
		return redact.InFile("", "it copies "+step.From+", which is not in its source")
	}
	skips := func(name string) bool {
		return slices.ContainsFunc(step.Exclude, func(excluded string) bool {
			return doublestar.MatchUnvalidated(excluded, name) || doublestar.MatchUnvalidated(excluded, strings.TrimPrefix(name, base+"/")) ||
				doublestar.MatchUnvalidated(excluded, path.Base(name))
		})
	}
	for _, match := range matches {
		if err := t.copyMatch(step, from, match, skips); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) copyMatch(step snapshot.Copy, from *Tree, match string, skips func(string) bool) error {
	isFolder := from.Has(match + "/.")
	switch target := t.targetOf(step, match, isFolder); {
	case !isFolder && skips(match), step.Strategy == "Extract" && isGlob(step.From) && !isTarball(match):
		return nil
	case step.Strategy == "Extract":
		return t.extract(from, match, step.To)
	case step.Strategy == "Merge" && !isFolder && t.Has(target):
		return t.merge(from, match, target)
	default:
		return t.copyFrom(from.Dir, match, target, skips)
	}
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[]") }

// matches returns what a path or a glob names in the tree, and its part that holds no wildcard. A bad pattern matches nothing.
func (t *Tree) matches(pattern string) (matches []string, base string) {
	base, _ = doublestar.SplitPattern(pattern)
	switch {
	case strings.HasSuffix(pattern, "**"):
		matches, _ = doublestar.Glob(os.DirFS(t.Dir), pattern, doublestar.WithFilesOnly())
	case isGlob(pattern):
		matches, _ = doublestar.Glob(os.DirFS(t.Dir), pattern)
	case t.Has(pattern):
		return []string{pattern}, pattern
	}
	return matches, base
}

func (t *Tree) targetOf(step snapshot.Copy, match string, isFolder bool) string {
	switch pattern, to := local(step.From), local(step.To); {
	case strings.HasSuffix(pattern, "/**"):
		return path.Join(to, strings.TrimPrefix(match, strings.TrimSuffix(pattern, "**")))
	case isGlob(pattern):
		return path.Join(to, match)
	case isFolder || strings.HasSuffix(step.To, "/") || t.Has(to+"/."):
		return path.Join(to, path.Base(match))
	default:
		return to
	}
}

// Has reports whether the tree has a file or folder. A name that ends with "/." must be a folder's.
func (t *Tree) Has(name string) bool {
	info, err := os.Stat(filepath.Join(t.Dir, local(name)))
	return err == nil && (info.IsDir() || !strings.HasSuffix(name, "/."))
}

// ChartMetadata is what names a chart.
type ChartMetadata struct{ Name, Version string }

// ChartIn returns the metadata of the chart in a folder of the tree. It is empty if there is none.
func (t *Tree) ChartIn(folder string) ChartMetadata {
	chart, isKnown := t.charts[folder]
	if !isKnown {
		text, _ := os.ReadFile(filepath.Join(t.Dir, local(folder), "Chart.yaml")) // No file is no chart.
		_ = yaml.Unmarshal(text, &chart)
		t.charts[folder] = chart
	}
	return chart
}

// GapsUnder says what the tree lacks at, in or around a folder.
func (t *Tree) GapsUnder(folder string) []snapshot.Gap {
	return t.lacksUnder(path.Clean("/"+folder), false)
}

// DigestOf is equal for folders with equal files.
func (t *Tree) DigestOf(folder string) string {
	sum, files := sha256.New(), os.DirFS(t.Dir)
	_ = fs.WalkDir(files, local(folder), func(name string, _ fs.DirEntry, _ error) error { // What cannot be read is empty.
		text, _ := fs.ReadFile(files, name)
		fmt.Fprintf(sum, "%q %d %s", name, len(text), text)
		return nil
	})
	return string(sum.Sum(nil))
}
