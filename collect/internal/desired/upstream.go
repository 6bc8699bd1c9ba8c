package desired

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/upstream"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Upstream is like Checkouts, and fetches each Git or OCI source that has no checkout from its own address.
type Upstream struct {
	Trees   *source.TreeCache
	Sources source.Objects
	// Manifest returns that of a source, or nil.
	Manifest func(snapshot.Ref) values.Object
	Client   *upstream.Client
}

// Fetch says in its NotAtHand what could not be fetched.
func (u Upstream) Fetch(ctx context.Context, ref snapshot.Ref, path string) (*source.Tree, error) {
	var cause error
	tree, err := Checkouts(u.Trees, withFolders{u.Sources, func(ref snapshot.Ref) string {
		dir, err := u.folderOf(ctx, ref)
		cause = cmp.Or(cause, err)
		return dir
	}}).Fetch(ctx, ref, path)
	if missing, isMissing := errors.AsType[NotAtHand](err); isMissing {
		return nil, NotAtHand{missing.Ref, cause}
	}
	return tree, err
}

// withFolders has one more place to look for a source's files.
type withFolders struct {
	source.Objects
	more func(snapshot.Ref) string
}

func (w withFolders) Folder(ref snapshot.Ref, wanted string) string {
	if dir := w.Objects.Folder(ref, wanted); dir != "" {
		return dir
	}
	return w.more(ref)
}

func (u Upstream) folderOf(ctx context.Context, ref snapshot.Ref) (string, error) {
	address, isKnown := u.addressOf(ref)
	if !isKnown || strings.Contains(address.String(), snapshot.UnknownValue) {
		return "", nil
	}
	got := u.Trees.Once(fmt.Sprintf("%#v", address), func() source.Fetched {
		tree, err := u.treeAt(ctx, address)
		return source.Fetched{Tree: tree, Err: err}
	})
	if got.Err != nil {
		return "", fmt.Errorf("%s could not be fetched: %w", address, got.Err)
	}
	return got.Tree.Dir, nil
}

// addressOf knows none for a source that takes more than a plain fetch.
func (u Upstream) addressOf(ref snapshot.Ref) (_ upstream.Address, isKnown bool) {
	switch ref.Kind {
	case sourcev1.GitRepositoryKind:
		git, err := Decode[sourcev1.GitRepository](ref, u.Manifest(ref))
		if err != nil || git.Spec.RecurseSubmodules || len(git.Spec.SparseCheckout) > 0 {
			return upstream.Address{}, false
		}
		return addressInGit(git.Spec), true
	case sourcev1.OCIRepositoryKind:
		oci, err := Decode[sourcev1.OCIRepository](ref, u.Manifest(ref))
		if err != nil || oci.GetLayerOperation() != sourcev1.OCILayerExtract {
			return upstream.Address{}, false
		}
		return addressInRegistry(oci.Spec, ""), true
	}
	return upstream.Address{}, false
}

func addressInGit(spec sourcev1.GitRepositorySpec) upstream.Address {
	address, pin := upstream.Address{Kind: upstream.Git, Repository: spec.URL}, cmp.Or(spec.Reference, new(sourcev1.GitRepositoryRef))
	switch {
	case pin.Commit != "" || pin.Name != "":
		address.Reference = cmp.Or(pin.Commit, pin.Name)
	case pin.SemVer != "":
		address.Version = pin.SemVer
	case pin.Tag != "":
		address.Reference = "refs/tags/" + pin.Tag
	default:
		address.Reference = "refs/heads/" + cmp.Or(pin.Branch, "master")
	}
	return address
}

// addressInRegistry takes the given version in place of a range, if there is one.
func addressInRegistry(spec sourcev1.OCIRepositorySpec, version string) upstream.Address {
	address, pin := upstream.Address{Repository: spec.URL, PlainHTTP: spec.Insecure}, cmp.Or(spec.Reference, new(sourcev1.OCIRepositoryRef))
	if pin.Digest == "" && pin.SemVer != "" {
		address.Version, address.TagFilter = cmp.Or(version, pin.SemVer), pin.SemverFilter
	} else {
		address.Reference = cmp.Or(pin.Digest, pin.Tag, "latest")
	}
	if spec.LayerSelector != nil {
		address.Layer = spec.LayerSelector.MediaType
	}
	return address
}

// remoteFile is the name under which a tree holds a remote base that is one file.
const remoteFile = "remote.yaml"

func (u Upstream) treeAt(ctx context.Context, address upstream.Address) (*source.Tree, error) {
	content, err := u.Client.Fetch(ctx, address)
	switch {
	case err != nil:
		return nil, err
	case address.Kind == upstream.Git:
		return source.UnpackCommit(ctx, content)
	case address.Kind == upstream.File:
		return source.TreeOfFile(remoteFile, content)
	}
	return source.Unpack(bytes.NewReader(content), "")
}

// Base returns a tree that the caller removes, and the path in it that a kustomization's remote base names.
func (u Upstream) Base(ctx context.Context, base string) (_ *source.Tree, inside string, err error) {
	address, inside := upstream.OfBase(base)
	if address.Kind == upstream.File {
		inside = remoteFile
	}
	tree, err := u.treeAt(ctx, address)
	return tree, inside, err
}
