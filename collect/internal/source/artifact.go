package source

import (
	"archive/tar"
	"compress/gzip"
	"context"
	_ "crypto/sha256" // The algorithms that a digest may name.
	_ "crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const (
	maxArtifactSize = 256 << 20
	downloadTimeout = 2 * time.Minute
)

// downloader goes to the one address that it is given: through no proxy, and after no redirect.
var downloader = &http.Client{
	Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Download fetches an artifact from source-controller, checks its digest, and only then unpacks it.
// The artifact's own URL is not used, since whoever can write a source's status chooses that.
func Download(ctx context.Context, controller *url.URL, artifact *snapshot.Artifact) (_ *Tree, err error) {
	want, err := digest.Parse(artifact.Digest)
	if err != nil {
		return nil, errors.New("its digest is of a kind that cannot be checked")
	}
	packed, err := os.CreateTemp("", "fluxaudit-artifact-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, packed.Close(), os.Remove(packed.Name())) }()
	verifier := want.Verifier()
	if err := fetch(ctx, controller.JoinPath(path.Clean("/"+artifact.Path)), io.MultiWriter(packed, verifier)); err != nil {
		return nil, err
	}
	if !verifier.Verified() {
		return nil, errors.New("what was downloaded does not have the digest in the source's status")
	}
	if _, err := packed.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	tree, root, err := newTree(artifact.Revision)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(tree.unpack(root, packed), root.Close()); err != nil {
		return nil, errors.Join(err, tree.Remove())
	}
	return tree, nil
}

func fetch(ctx context.Context, address *url.URL, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return errors.New("its address is not a valid URL")
	}
	response, err := downloader.Do(request)
	if err != nil {
		return errors.New(redact.Error(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("source-controller answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	size, err := io.Copy(to, io.LimitReader(response.Body, maxArtifactSize+1))
	if size > maxArtifactSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", maxArtifactSize>>20)
	}
	return err
}

// unpack takes folders and regular files. Links are left out, so no path can lead out of the tree.
func (t *Tree) unpack(root *os.Root, packed io.Reader) error {
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return errors.New("it is not a gzipped archive")
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case !filepath.IsLocal(header.Name):
			err = fmt.Errorf("its entry %.100q leads out of its folder", header.Name)
		case header.Typeflag == tar.TypeDir:
			err = errors.Join(t.reserve(0), root.MkdirAll(path.Clean(header.Name), 0o700))
		case header.Typeflag == tar.TypeReg:
			err = t.add(root, path.Clean(header.Name), header.Size, archive)
		default:
			err = t.reserve(header.Size)
		}
		if err != nil {
			return err
		}
	}
}
