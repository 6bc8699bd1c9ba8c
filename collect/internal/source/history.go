package source

import (
	"path"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// LastChange returns when the checkout's branch last changed a file or folder. It is zero if the recent history does not show that.
func LastChange(checkout, name string) time.Time {
	const mostCommits = 2000
	commit, err := object.GetCommit(repositoryOf(checkout), plumbing.NewHash(headCommit(checkout)))
	if err != nil {
		return time.Time{}
	}
	name = strings.TrimPrefix(path.Clean("/"+name), "/")
	now := hashIn(commit, name)
	for range mostCommits {
		parent, err := commit.Parent(0)
		if err != nil {
			break
		}
		if hashIn(parent, name) != now {
			return commit.Committer.When
		}
		commit = parent
	}
	return time.Time{}
}

func hashIn(commit *object.Commit, name string) plumbing.Hash {
	tree, err := commit.Tree()
	if err != nil || name == "" {
		return commit.TreeHash
	}
	entry, err := tree.FindEntry(name)
	if err != nil {
		return plumbing.ZeroHash
	}
	return entry.Hash
}
