package source

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// TopOf returns the top folder of the Git checkout that holds a folder, or "".
func TopOf(dir string) string {
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) { // Without a working folder there is no checkout.
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// History reads the commits of a checkout. It runs no git, and writes nothing there.
type History struct {
	top        string
	repository *filesystem.Storage
}

// HistoryOf opens the checkout that holds a folder.
func HistoryOf(dir string) (*History, error) {
	top := TopOf(dir)
	if top == "" {
		return nil, fmt.Errorf("%s is not in a Git checkout", dir)
	}
	return &History{top, repositoryOf(top)}, nil
}

var ancestorStep = regexp.MustCompile(`([~^])(\d*)`)

// Resolve returns the commit of a branch, a tag or a hash, which ~N and ^N may follow.
func (h *History) Resolve(revision string) (*object.Commit, error) {
	end := strings.IndexAny(revision+"~", "~^")
	commit, err := h.commitNamed(revision[:end])
	if ancestorStep.ReplaceAllString(revision[end:], "") != "" {
		err = plumbing.ErrReferenceNotFound
	}
	for _, step := range ancestorStep.FindAllStringSubmatch(revision[end:], -1) {
		count, _ := strconv.Atoi(cmp.Or(step[2], "1")) // One that is too large finds no parent.
		parent := 0
		if step[1] == "^" {
			parent, count = count-1, min(count, 1)
		}
		for ; count > 0 && err == nil; count-- {
			commit, err = commit.Parent(parent)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is no folder, and no revision in this checkout; get it with `git fetch`, in a shallow clone with `--unshallow`",
			revision)
	}
	return commit, nil
}

func (h *History) commitNamed(name string) (*object.Commit, error) {
	var hashes []plumbing.Hash
	for _, rule := range plumbing.RefRevParseRules {
		if ref, err := storer.ResolveReference(h.repository, plumbing.ReferenceName(fmt.Sprintf(rule, name))); err == nil {
			hashes = append(hashes, ref.Hash())
			break
		}
	}
	if plumbing.IsHash(name) {
		hashes = []plumbing.Hash{plumbing.NewHash(name)} // A search by prefix misses the objects that a clone borrows.
	}
	if prefix, err := hex.DecodeString(name[:len(name)&^1]); hashes == nil && err == nil && len(name) >= 4 {
		hashes, _ = h.repository.HashesWithPrefix(prefix) // None is not found.
		hashes = slices.DeleteFunc(hashes, func(hash plumbing.Hash) bool { return !strings.HasPrefix(hash.String(), name) })
	}
	if len(slices.Compact(hashes)) != 1 {
		return nil, plumbing.ErrReferenceNotFound
	}
	if tag, err := object.GetTag(h.repository, hashes[0]); err == nil {
		return tag.Commit()
	}
	return object.GetCommit(h.repository, hashes[0])
}

// ForkPoint returns the commit at which HEAD left a branch or, given none, the default one.
func (h *History) ForkPoint(branch string) (*object.Commit, error) {
	candidates := []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"}
	if branch != "" {
		candidates = []string{"origin/" + branch, branch}
	}
	head, err := h.Resolve("HEAD")
	if err != nil {
		return nil, errors.New("the checkout has no commit to compare with")
	}
	name := cmp.Or(branch, "main")
	fetch := "`git fetch origin " + name + ":refs/remotes/origin/" + name + "`"
	for _, candidate := range candidates {
		if tip, err := h.Resolve(candidate); err != nil {
			continue
		} else if common := h.newestCommon(head, tip); common != nil {
			return common, nil
		}
		return nil, fmt.Errorf("the commit where this branch left %s is not in the checkout; get it with `git fetch --unshallow`", candidate)
	}
	return nil, fmt.Errorf("the branch to compare with is not in the checkout; get it with %s, and its history with `git fetch --unshallow`", fetch)
}

// newestCommon walks back from two commits, the newest first. The library's own search fails at the edge of a shallow clone.
func (h *History) newestCommon(a, b *object.Commit) *object.Commit {
	const fromA, fromB = 1, 2
	reached, pending := map[plumbing.Hash]int{a.Hash: fromA}, []*object.Commit{a, b}
	reached[b.Hash] |= fromB
	for len(pending) > 0 {
		slices.SortStableFunc(pending, func(x, y *object.Commit) int { return y.Committer.When.Compare(x.Committer.When) })
		commit := pending[0]
		pending = pending[1:]
		if reached[commit.Hash] == fromA|fromB {
			return commit
		}
		for _, hash := range commit.ParentHashes {
			if parent, err := object.GetCommit(h.repository, hash); err == nil && reached[hash]|reached[commit.Hash] != reached[hash] {
				reached[hash], pending = reached[hash]|reached[commit.Hash], append(pending, parent)
			}
		}
	}
	return nil
}

// Export writes a commit to a temporary tree, and returns the place in it of a folder of the checkout.
func (h *History) Export(ctx context.Context, commit *object.Commit, folder string) (tree *Tree, dir string, err error) {
	files, err := readCommit(h.repository, commit.Hash.String())
	if err == nil {
		tree, err = files.write(ctx, h.top)
	}
	if err != nil {
		return nil, "", fmt.Errorf("the files of commit %.12s cannot be read; if the clone is partial, make a whole one: %w", commit.Hash, err)
	}
	absolute, _ := filepath.Abs(folder) // The checkout was found from it.
	inside, _ := filepath.Rel(h.top, absolute)
	dir = filepath.Join(tree.Dir, inside)
	return tree, dir, os.MkdirAll(dir, 0o700)
}
