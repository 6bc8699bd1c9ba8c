package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// index is what is used of a Helm repository's index.yaml.
type index struct {
	Entries map[string][]struct {
		Version, Digest string
		URLs            []string
	}
}

func (c *Client) fromIndex(ctx context.Context, address Address) ([]byte, error) {
	base, err := url.Parse(strings.TrimSuffix(address.Repository, "/") + "/")
	if err != nil {
		return nil, errBadURL
	}
	all, err := once(&c.indexes, address.Repository, func() (*index, error) { return readIndex(ctx, base) })
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, entry := range all.Entries[address.Name] {
		versions = append(versions, entry.Version)
	}
	i := newest(versions, address.Version)
	if i < 0 || len(all.Entries[address.Name][i].URLs) == 0 {
		return nil, ErrNoSuchChart
	}
	entry := all.Entries[address.Name][i]
	location, err := base.Parse(entry.URLs[0])
	if err != nil {
		return nil, errors.New("its URL in the index is not valid")
	}
	packed, err := get(ctx, location)
	if err == nil && entry.Digest != "" && strings.TrimPrefix(entry.Digest, "sha256:") != fmt.Sprintf("%x", sha256.Sum256(packed)) {
		return nil, errors.New("it does not have the digest in the index")
	}
	return packed, err
}

func readIndex(ctx context.Context, base *url.URL) (*index, error) {
	text, err := get(ctx, base.JoinPath("index.yaml"))
	if err != nil {
		return nil, err
	}
	var all index
	if yaml.Unmarshal(text, &all) != nil || all.Entries == nil {
		return nil, errors.New("its index.yaml is not that of a Helm repository")
	}
	return &all, nil
}

func get(ctx context.Context, location *url.URL) ([]byte, error) {
	return getBy(ctx, readLogins(), location.String())
}

// fromURL sends no login: a pull request could read with it whatever else that host serves.
func fromURL(ctx context.Context, address Address) ([]byte, error) {
	return getBy(ctx, transport, address.Repository)
}

func getBy(ctx context.Context, way http.RoundTripper, location string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errBadURL
	}
	response, err := httpClient(way).Do(request)
	if err != nil {
		return nil, describe(err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close() // The status is the cause.
		return nil, refusedWith(response.StatusCode)
	}
	return readAll(response.Body)
}

// logins are those of `helm repo add`.
type logins struct {
	Repositories []struct{ URL, Username, Password string }
}

func readLogins() (all logins) {
	text, _ := os.ReadFile(helmFile("HELM_REPOSITORY_CONFIG", "repositories.yaml")) // Without it, requests are anonymous.
	_ = yaml.Unmarshal(text, &all)
	return all
}

// RoundTrip adds a login only to a request for its own scheme, host and port. The one with the longest path in common wins.
func (all logins) RoundTrip(request *http.Request) (*http.Response, error) {
	request, best := request.Clone(request.Context()), -1
	for _, login := range all.Repositories {
		own, err := url.Parse(login.URL)
		if err != nil || login.Username == "" || own.Scheme != request.URL.Scheme || own.Host != request.URL.Host {
			continue
		}
		common := 0
		if strings.HasPrefix(request.URL.Path, own.Path) {
			common = len(own.Path)
		}
		if common > best {
			best = common
			request.SetBasicAuth(login.Username, login.Password)
		}
	}
	return transport.RoundTrip(request)
}
