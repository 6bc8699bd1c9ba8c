package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// repositoryOf opens a checkout's Git data without running git, whose configuration there could run anything.
func repositoryOf(dir string) *filesystem.Storage {
	// In a linked work tree or a submodule, .git is a file that points to the data.
	follow := func(base, file, prefix string) string {
		text, err := os.ReadFile(filepath.Join(base, file))
		if err != nil {
			return ""
		}
		target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
		if filepath.IsAbs(target) {
			return target
		}
		return filepath.Join(base, target)
	}
	own := cmp.Or(follow(dir, ".git", "gitdir:"), filepath.Join(dir, ".git"))
	var common billy.Filesystem
	if shared := follow(own, "commondir", ""); shared != "" {
		common = osfs.New(shared)
	}
	return filesystem.NewStorageWithOptions(dotgit.NewRepositoryFilesystem(osfs.New(own), common), cache.NewObjectLRU(16*cache.MiByte),
		filesystem.Options{AlternatesFS: osfs.New("/")})
}

// headCommit is empty for a folder that is no Git checkout. Verdicts then state that the revision is not known.
func headCommit(dir string) string {
	head, err := storer.ResolveReference(repositoryOf(dir), plumbing.HEAD)
	if err != nil || head.Hash().IsZero() {
		return ""
	}
	return head.Hash().String()
}

// CopyCommit is like CopyCheckout. From a Git checkout it copies the files as they were committed, which is what Flux can have applied.
func CopyCommit(dir string, ignore *string) (*Tree, error) {
	tree, err := CopyCheckout(dir, ignore)
	if err != nil || tree.Revision == "" {
		return tree, err
	}
	committed, err := readCommit(repositoryOf(dir), tree.Revision)
	var changed []string
	if err == nil {
		changed, err = committed.changesIn(dir, tree.Dir)
	}
	if err != nil {
		tree.Revision = "" // Nothing shows that the files are that commit's.
	}
	if err != nil || len(changed) == 0 {
		return tree, nil //nolint:nilerr // A partial clone, or a format that the library lacks, is still a source.
	}
	clean, err := committed.export(dir, ignore)
	if err == nil {
		clean.Revision, clean.Uncommitted = tree.Revision, changed
	}
	return clean, errors.Join(err, tree.Remove())
}

// commit is the regular files of a commit, and its submodules, by path.
type commit struct {
	repository *filesystem.Storage
	files      map[string]plumbing.Hash
	submodules []string
}

func readCommit(repository *filesystem.Storage, revision string) (*commit, error) {
	c := &commit{repository: repository, files: map[string]plumbing.Hash{}}
	head, err := object.GetCommit(c.repository, plumbing.NewHash(revision))
	if err != nil {
		return nil, err
	}
	root, err := head.Tree()
	if err != nil {
		return nil, err
	}
	walker := object.NewTreeWalker(root, true, nil)
	defer walker.Close()
	for {
		switch name, entry, err := walker.Next(); {
		case errors.Is(err, io.EOF):
			return c, nil
		case err != nil:
			return nil, err
		case !filepath.IsLocal(name):
		case entry.Mode == filemode.Submodule:
			c.submodules = append(c.submodules, name)
		case entry.Mode.IsFile() && entry.Mode != filemode.Symlink:
			c.files[name] = entry.Hash
		}
	}
}

// changesIn returns the files that were changed or removed in the checkout, and the new manifests that reached its copy.
func (c *commit) changesIn(checkout, copied string) (changed []string, err error) {
	for name, hash := range c.files {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		// Git may have changed the line endings as it wrote the file.
		if err != nil || plumbing.ComputeHash(plumbing.BlobObject, text) != hash &&
			plumbing.ComputeHash(plumbing.BlobObject, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) != hash {
			changed = append(changed, name)
		}
	}
	err = fs.WalkDir(os.DirFS(copied), ".", func(name string, _ fs.DirEntry, err error) error {
		_, committed := c.files[name]
		switch {
		case slices.Contains(c.submodules, name):
			return fs.SkipDir
		case !committed && slices.Contains([]string{".yaml", ".yml", ".sourceignore"}, path.Ext(name)):
			changed = append(changed, name)
		}
		return err
	})
	slices.Sort(changed)
	return changed, err
}

// export copies the commit as CopyCheckout would.
func (c *commit) export(checkout string, ignore *string) (*Tree, error) {
	whole, err := c.write(context.Background(), checkout)
	if err != nil {
		return nil, fmt.Errorf("it has uncommitted changes, and its commit cannot be read; commit or stash them: %w", err)
	}
	tree, err := CopyCheckout(whole.Dir, ignore)
	return tree, errors.Join(err, whole.Remove())
}

// write writes the commit out, with its submodules as they are in the checkout.
func (c *commit) write(ctx context.Context, checkout string) (_ *Tree, err error) {
	whole, root, err := newTree("")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, root.Close()); err != nil {
			err = errors.Join(err, whole.Remove())
		}
	}()
	for name, hash := range c.files {
		blob, err := object.GetBlob(c.repository, hash)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		content, err := blob.Reader()
		if err == nil {
			err = errors.Join(whole.add(root, name, blob.Size, content), content.Close())
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range c.submodules {
		_ = os.CopyFS(filepath.Join(whole.Dir, name), os.DirFS(filepath.Join(checkout, name))) // A build that needs a missing one says so.
	}
	return whole, nil
}

// RemotesOf returns the addresses of the Git remotes of a checkout.
func RemotesOf(dir string) (urls []string) {
	if settings, err := repositoryOf(dir).Config(); err == nil {
		for _, remote := range settings.Remotes {
			urls = append(urls, remote.URLs...)
		}
	}
	return urls
}
