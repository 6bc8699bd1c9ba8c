// Package artifact downloads what a Flux source has fetched, and checks it against the digest in the source's status.
package artifact

import (
	"cmp"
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
	"slices"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const (
	maxSize = 256 << 20
	timeout = 2 * time.Minute
)

// ErrUnreached reports that no artifact of that Service can be had. That is said once for the context, and not for each applier.
var ErrUnreached = errors.New("no route leads to its Service")

// Downloader is safe for concurrent use.
type Downloader struct {
	// Controllers are the addresses of source-controller that were given, by context. "" stands for every one.
	Controllers map[string]*url.URL
	// Asked makes a gap of what cannot be had.
	Asked bool

	mu sync.Mutex
}

// opener prefers an address that was given to the cluster's own routes. It is nil if there is neither.
func (d *Downloader) opener(home *snapshot.Context) snapshot.ArtifactOpener {
	if controller := cmp.Or(d.Controllers[home.Name], d.Controllers[""]); controller != nil {
		return func(ctx context.Context, artifact *snapshot.Artifact) (io.ReadCloser, error) {
			return get(ctx, controller.JoinPath(path.Clean("/"+artifact.Path)))
		}
	}
	return home.OpenArtifact
}

// Serves reports whether the context's artifacts can be tried for.
func (d *Downloader) Serves(home *snapshot.Context) bool { return d.opener(home) != nil }

// Download passes a whole and checked artifact to unpack.
func (d *Downloader) Download(ctx context.Context, home *snapshot.Context, artifact *snapshot.Artifact, unpack func(io.Reader) error) (err error) {
	want, err := digest.Parse(artifact.Digest)
	if err != nil {
		return errors.New("its digest is of a kind that cannot be checked")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := d.opener(home)(ctx, artifact)
	if missed, unreached := errors.AsType[*snapshot.Missed](err); unreached {
		d.record(home, *missed)
		return ErrUnreached
	} else if err != nil {
		return err
	}
	defer func() { _ = body.Close() }() // The digest says whether it was whole.
	packed, err := os.CreateTemp("", "fluxaudit-artifact-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, packed.Close(), os.Remove(packed.Name())) }()
	verifier := want.Verifier()
	switch size, err := io.Copy(io.MultiWriter(packed, verifier), io.LimitReader(body, maxSize+1)); {
	case err != nil:
		return errors.New(redact.Error(err))
	case size > maxSize:
		return fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	case !verifier.Verified():
		return errors.New("what was downloaded does not have the digest in the source's status")
	default:
		return unpack(io.NewSectionReader(packed, 0, size))
	}
}

// Miss records that a source's artifact could not be used. Unless it was asked for, each applier's own failure says enough.
func (d *Downloader) Miss(home *snapshot.Context, source snapshot.Ref, err error) {
	if d.Asked {
		d.record(home, snapshot.Missed{Evidence: snapshot.SourceArtifact, Of: source, Cause: snapshot.Failed, Reason: err.Error()})
	}
}

func (d *Downloader) record(home *snapshot.Context, missed snapshot.Missed) {
	d.mu.Lock()
	defer d.mu.Unlock()
	missed.Asked = d.Asked
	at, known := slices.BinarySearchFunc(home.Missed, missed.Of, func(m snapshot.Missed, of snapshot.Ref) int { return m.Of.Compare(of) })
	if !known {
		home.Missed = slices.Insert(home.Missed, at, missed)
	}
}

// client goes to the one address that it is given: through no proxy, and after no redirect.
var client = &http.Client{
	Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func get(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, errors.New("its address is not a valid URL")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(redact.Error(err))
	}
	if response.StatusCode != http.StatusOK {
		err := fmt.Errorf("source-controller answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
		return nil, errors.Join(err, response.Body.Close())
	}
	return response.Body, nil
}
