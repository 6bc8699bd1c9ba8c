package source

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
)

// reads are the paths of a tree that a build asked about, whether or not they exist.
type reads struct {
	tree *Tree
	// isSearched has each path, and says whether all that is below it counts too.
	isSearched map[string]bool
}

// add takes an absolute path. One that is not in the tree stands for all of it.
func (r reads) add(name string, isSearched bool) {
	inside := relative(r.tree.Dir, name)
	r.isSearched[local(inside)] = r.isSearched[local(inside)] || isSearched || inside == ""
}

// ofGenerator adds what Flux's generator reads from the disk itself.
func (r reads) ofGenerator(dir string, spec buildspec.Spec) {
	r.add(dir, kustomizationIn(dir) == dir)
	for _, name := range slices.Concat(konfig.RecognizedKustomizationFileNames(), spec.Components) {
		r.add(filepath.Join(dir, name), false)
	}
}

// areSameIn reports whether a build would get the same answers from another tree.
func (r reads) areSameIn(other *Tree) bool {
	for name, isSearched := range r.isSearched {
		if !isSame(filepath.Join(r.tree.Dir, name), filepath.Join(other.Dir, name), isSearched) {
			return false
		}
	}
	return true
}

// isSame compares two files, two folders, or two paths that do not exist.
func isSame(a, b string, isSearched bool) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	switch {
	case errA != nil || errB != nil:
		return os.IsNotExist(errA) && os.IsNotExist(errB)
	case infoA.IsDir() != infoB.IsDir():
		return false
	case !infoA.IsDir():
		textA, errA := os.ReadFile(a)
		textB, errB := os.ReadFile(b)
		return errA == nil && errB == nil && bytes.Equal(textA, textB)
	case !isSearched:
		return true
	}
	inA, errA := os.ReadDir(a)
	inB, errB := os.ReadDir(b)
	return errA == nil && errB == nil && slices.EqualFunc(inA, inB, func(x, y os.DirEntry) bool {
		return x.Name() == y.Name() && isSame(filepath.Join(a, x.Name()), filepath.Join(b, y.Name()), true)
	})
}

// recorder is a file system that notes what is read from it.
type recorder struct {
	filesys.FileSystem
	reads
}

func (r recorder) Exists(name string) bool {
	r.add(name, false)
	return r.FileSystem.Exists(name)
}

func (r recorder) IsDir(name string) bool {
	r.add(name, false)
	return r.FileSystem.IsDir(name)
}

func (r recorder) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	r.add(name, false)
	return r.FileSystem.CleanedAbs(name)
}

func (r recorder) ReadFile(name string) ([]byte, error) {
	r.add(name, false)
	return r.FileSystem.ReadFile(name)
}

func (r recorder) Open(name string) (filesys.File, error) {
	r.add(name, false)
	return r.FileSystem.Open(name)
}

func (r recorder) ReadDir(name string) ([]string, error) {
	r.add(name, true)
	return r.FileSystem.ReadDir(name)
}

func (r recorder) Walk(name string, visit filepath.WalkFunc) error {
	r.add(name, true)
	return r.FileSystem.Walk(name, visit)
}

func (r recorder) Glob(pattern string) ([]string, error) {
	r.add(r.tree.Dir, true)
	return r.FileSystem.Glob(pattern)
}
