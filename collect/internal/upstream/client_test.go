package upstream

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withLogins keeps the tests from the files of whoever runs them.
func withLogins(t *testing.T, repositories, registries string) {
	dir := t.TempDir()
	for name, text := range map[string]string{"repositories.yaml": repositories, "config.json": registries} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(dir, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(dir, "config.json"))
	t.Setenv("DOCKER_CONFIG", dir)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func expect(t *testing.T, c *Client, address Address, want string) {
	t.Helper()
	if packed, err := c.Fetch(t.Context(), address); !strings.Contains(fmt.Sprint(string(packed), err), want) {
		t.Errorf("%s gave %q and %v, want %s", address, packed, err, want)
	}
}

func TestAHelmRepositoryGetsItsLoginAndNoOtherHostDoes(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "login %q", r.Header.Get("Authorization"))
	})
	requests := 0
	repository := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/charts/index.yaml":
			fmt.Fprintf(w, `entries: {app: [{version: 1.0.0, urls: [a.tgz]}, {version: 1.10.0, urls: [b.tgz]}, {version: 1.11.0-rc.1, urls: [c.tgz]},
  {version: 2.0.0, urls: ['%s/d.tgz']}, {version: 3.0.0, urls: [moved]}, {version: 4.0.0, urls: [e.tgz], digest: abc}]}`, elsewhere)
		case r.URL.Path == "/charts/moved":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		default:
			fmt.Fprint(w, r.URL.Path)
		}
	}) + "/charts"
	app := func(version string) Address { return Address{Repository: repository, Name: "app", Version: version} }
	withLogins(t, "", "{}")
	expect(t, &Client{}, app("1.0.0"), "401")
	withLogins(t, "repositories: [{url: '"+repository+"', username: a, password: hunter2}]", "{}")
	c := &Client{CacheDir: t.TempDir()}
	for version, want := range map[string]string{
		"1.0.0": "/charts/a.tgz", "1.x": "/charts/b.tgz", "2.0.0": `login ""`, "3.0.0": `login ""`, "4.0.0": "digest",
		"9.0.0": ErrNoSuchChart.Error(),
	} {
		expect(t, c, app(version), want)
	}
	before := requests
	expect(t, &Client{CacheDir: c.CacheDir}, app("1.0.0"), "a.tgz")
	expect(t, &Client{CacheDir: c.CacheDir, Offline: true}, app("1.x"), "b.tgz")
	expect(t, &Client{CacheDir: c.CacheDir, Offline: true}, app("1.10.0"), "not in the cache")
	if requests != before {
		t.Errorf("the cache sent %d requests", requests-before)
	}
}

func TestARegistryIsReadWithItsTokenService(t *testing.T) {
	tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "hunter2" {
			fmt.Fprint(w, `{"token": "granted"}`)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	const packed = "the chart"
	layer := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(packed)))
	manifest := fmt.Sprintf(`{"layers": [{"mediaType": %q, "digest": %q, "size": %d}]}`, chartLayer, layer, len(packed))
	files := map[string]string{"tags/list": `{"tags": ["1.0.0_a", "2.0.0", "latest"]}`, "manifests/1.0.0_a": manifest, "blobs/" + layer: packed}
	host := strings.TrimPrefix(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch content := files[strings.TrimPrefix(r.URL.Path, "/v2/charts/app/")]; {
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+tokens+`",service="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
		case content == "":
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprint(w, content)
		}
	}), "http://")
	address := Address{Repository: "oci://" + host + "/charts", Name: "app", Version: "1.x", PlainHTTP: true}
	withLogins(t, "", "{}")
	expect(t, &Client{}, address, "403")
	withLogins(t, "", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("a:hunter2"))))
	expect(t, &Client{}, address, packed)
	address.Reference = "3.0.0"
	expect(t, &Client{}, address, ErrNoSuchChart.Error())
}

// Nothing is dialled: the rule is asked directly.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for host, refused := range map[string]bool{"169.254.0.9": true, "[::ffff:169.254.0.9]": true, "[fe80::1]": true, "127.0.0.1": false,
		"10.0.0.1": false} {
		if _, err := transport.Proxy(&http.Request{URL: &url.URL{Scheme: "http", Host: host}}); errors.Is(err, errLinkLocal) != refused {
			t.Errorf("%s gave %v", host, err)
		}
	}
}
