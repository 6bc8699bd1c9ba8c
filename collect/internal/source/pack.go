package source

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var errBadPack = errors.New("the server did not send a whole commit")

// UnpackCommit makes a tree of the one commit in a Git pack. Its submodules are left out.
func UnpackCommit(ctx context.Context, pack []byte) (*Tree, error) {
	dir, err := os.MkdirTemp("", "fluxaudit-source-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // It is temporary.
	repository := repositoryOf(dir)
	if packfile.UpdateObjectStorage(repository, bytes.NewReader(pack)) != nil {
		return nil, errBadPack
	}
	commits, err := repository.IterEncodedObjects(plumbing.CommitObject)
	if err != nil {
		return nil, errBadPack
	}
	defer commits.Close()
	only, err := commits.Next()
	if err != nil {
		return nil, errBadPack
	}
	files, err := readCommit(repository, only.Hash().String())
	if err != nil {
		return nil, errBadPack
	}
	submodules := files.submodules
	files.submodules = nil
	tree, err := files.write(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, name := range submodules {
		tree.lacks = append(tree.lacks, lack{name, snapshot.Gap{Reason: "the submodule " + name + " is not fetched"}})
	}
	return tree, nil
}
