// Package upstream fetches charts, artifacts, commits and files from where a checkout says they are, and caches them.
// The addresses come from a pull request, so they are not trusted.
package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Kind is what an address gives.
type Kind int

// The kinds. A chart and an OCI artifact are both a Tarball.
const (
	Tarball Kind = iota
	Git
	File
)

// Address names something to fetch.
type Address struct {
	Kind Kind
	// Repository is an http, https or oci URL. Name is empty if an oci URL names the chart itself.
	Repository, Name string
	// Version is one or a range. Reference is a tag, a digest or a Git ref, and goes first.
	Version, Reference string
	// TagFilter narrows a registry's tags, and Layer is the media type to take.
	TagFilter, Layer string
	// PlainHTTP is for a registry without TLS.
	PlainHTTP bool
}

func (a Address) String() string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(redact.URL(a.Repository), "/")+"/"+a.Name, "/") + " " + cmp.Or(a.Reference,
		a.Version))
}

// isPinned reports whether the address always gives the same content.
func (a Address) isPinned() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.TrimPrefix(cmp.Or(a.Reference, a.Version), "refs/tags/"), "v"))
	return err == nil || strings.Contains(a.Reference, ":") || plumbing.IsHash(a.Reference)
}

// ErrNoSuchChart is the answer of a repository that could be read.
var ErrNoSuchChart = errors.New("the repository has no such chart or version")

// Client fetches each address once. One goroutine uses it.
type Client struct {
	// CacheDir may be empty.
	CacheDir string
	Offline  bool

	fetched map[Address]outcome[[]byte]
	indexes map[string]outcome[*index]
}

type outcome[T any] struct {
	value T
	err   error
}

func once[K comparable, T any](known *map[K]outcome[T], key K, get func() (T, error)) (T, error) {
	if *known == nil {
		*known = map[K]outcome[T]{}
	}
	got, found := (*known)[key]
	if !found {
		got.value, got.err = get()
		(*known)[key] = got
	}
	return got.value, got.err
}

// Fetch returns a tarball, a Git pack or a file. Its error quotes no credential, and nothing that a server said.
func (c *Client) Fetch(ctx context.Context, address Address) ([]byte, error) {
	return once(&c.fetched, address, func() ([]byte, error) {
		file := filepath.Join(c.CacheDir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", address))))
		if c.CacheDir != "" && (c.Offline || address.isPinned()) {
			if packed, err := os.ReadFile(file); err == nil {
				return packed, nil
			}
		}
		if c.Offline {
			return nil, errors.New("it is not in the cache, and nothing is fetched offline")
		}
		fetch := c.fromIndex
		switch {
		case address.Kind == Git:
			fetch = fromGit
		case address.Kind == File:
			fetch = fromURL
		case strings.HasPrefix(address.Repository, "oci://"):
			fetch = fromRegistry
		}
		packed, err := fetch(ctx, address)
		if err == nil && c.CacheDir != "" {
			_ = keep(file, packed) // A cache that cannot be written only costs time.
		}
		return packed, err
	})
}

func keep(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), "part-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), name)
}

// newest returns the position of the highest version in a range, or -1. A version that is spelt as it was asked for goes first.
func newest(versions []string, wanted string) int {
	best, constraint := slices.Index(versions, wanted), cmp.Or(wanted, "*")
	allowed, err := semver.NewConstraint(constraint)
	if best >= 0 || err != nil {
		return best
	}
	var highest *semver.Version
	for i, text := range versions {
		if version, err := semver.NewVersion(text); err == nil && allowed.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			best, highest = i, version
		}
	}
	return best
}

var errLinkLocal = errors.New("its address is link-local, which is refused")

// refuseLinkLocal keeps a pull request from a cloud's metadata service, which hands out credentials.
func refuseLinkLocal(host string) error {
	address, err := netip.ParseAddr(host)
	if err == nil && (address.Unmap().IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || address == netip.MustParseAddr("fd00:ec2::254")) {
		return errLinkLocal
	}
	return nil
}

// transport checks an address after its name is resolved. A proxy resolves names itself, so there only a literal one is checked.
var transport = &http.Transport{
	Proxy: func(request *http.Request) (*url.URL, error) {
		if err := refuseLinkLocal(request.URL.Hostname()); err != nil {
			return nil, err
		}
		return http.ProxyFromEnvironment(request)
	},
	DialContext: (&net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(address) // The dialer made it.
		return refuseLinkLocal(host)
	}}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 30 * time.Second, ForceAttemptHTTP2: true,
}

const (
	maxSize      = 128 << 20
	fetchTimeout = 2 * time.Minute
)

func httpClient(way http.RoundTripper) *http.Client {
	return &http.Client{Transport: way, Timeout: fetchTimeout}
}

var (
	errBadURL   = errors.New("its URL is not valid")
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
)

func readAll(body io.ReadCloser) ([]byte, error) {
	defer func() { _ = body.Close() }()
	content, err := io.ReadAll(io.LimitReader(body, maxSize+1))
	if len(content) > maxSize {
		return nil, errTooLarge
	}
	return content, describe(err)
}

// describe words the error of a request, which may be nil.
func describe(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errLinkLocal):
		return errLinkLocal
	}
	return errors.New(redact.Error(err))
}

func refusedWith(status int) error {
	return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
}

// helmFile returns the path of one of Helm's own files.
func helmFile(variable, name string) string {
	home, _ := os.UserHomeDir() // Without one there is no such file.
	base := map[string]string{"darwin": filepath.Join(home, "Library", "Preferences"), "windows": os.Getenv("APPDATA")}[runtime.GOOS]
	base = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), base, filepath.Join(home, ".config"))
	return cmp.Or(os.Getenv(variable), filepath.Join(cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(base, "helm")), name))
}
