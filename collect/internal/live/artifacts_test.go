package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const fluxService = "http://source-controller.flux-system.svc.cluster.local."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyAnArtifactOnFluxsOwnServiceIsFollowed(t *testing.T) {
	for address, want := range map[string]string{
		fluxService + "/a/b.tar.gz":                            "{flux-system source-controller 80} /a/b.tar.gz",
		"http://source-watcher.flux.svc:8080/../a.tgz?b":       "{flux source-watcher 8080} /a.tgz",
		"http://source-controller-shard1.flux-system/a.tgz":    "{flux-system source-controller-shard1 80} /a.tgz",
		"http://source-controller.a.svc.example.invalid/a.tgz": "{a source-controller 80} /a.tgz",
		"http://source-controller.example.invalid/a.tgz":       "",
		"http://web.shop.svc/a.tgz":                            "", "http://127.0.0.1/a.tgz": "", fluxService + "/restart": "",
		fluxService + "/a%3Fb.tgz": "", "file:///a.tgz": "", "": "",
	} {
		if at, file, err := endpointOf(address); err == nil && fmt.Sprint(at, " ", file) != want || err != nil && want != "" {
			t.Errorf("%s gave %v %s, %v", address, at, file, err)
		}
	}
}

// front stands before the API server, which proxies to no loopback address. It counts the requests of each route, and lets some hang or be denied.
type front struct {
	server, artifacts http.Handler
	faults            string
	mu                sync.Mutex
	asked             map[string]int
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, file, isProxied := strings.Cut(r.URL.Path, "/services/source-controller:80/proxy")
	var way string
	next := f.server
	switch {
	case r.Host == "artifacts":
		way, next = "direct", f.artifacts
	case isProxied:
		way, next, r.URL.Path = "proxy", f.artifacts, file
	case strings.HasSuffix(r.URL.Path, "/portforward"):
		way = map[string]string{http.MethodGet: "websocket", http.MethodPost: "spdy"}[r.Method]
	default:
		f.server.ServeHTTP(w, r)
		return
	}
	f.mu.Lock()
	f.asked[way]++
	f.mu.Unlock()
	switch {
	case strings.Contains(f.faults, way+" hangs"):
		<-r.Context().Done()
	case strings.Contains(f.faults, way+" denied"):
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":403}`)
	default:
		next.ServeHTTP(w, r)
	}
}

func sessionOf(t *testing.T, config *rest.Config, inCluster bool) *Session {
	options := Options{QPS: 100, Timeout: time.Minute, InCluster: inCluster}
	return &Session{options: options, client: must(newClient(t.Context(), rest.CopyConfig(config), options))}
}

// fetched returns an artifact's text, or what went wrong.
func fetched(t *testing.T, s *Session, address string) string {
	body, err := s.OpenArtifact(t.Context(), &snapshot.Artifact{URL: address})
	if missed, isMissed := errors.AsType[*snapshot.Missed](err); isMissed {
		return string(missed.Cause)
	} else if err != nil {
		return err.Error()
	}
	text, err := io.ReadAll(body)
	if err := errors.Join(err, body.Close()); err != nil {
		return err.Error()
	}
	return string(text)
}

func TestArtifactsComeByTheFirstRouteThatWorks(t *testing.T) {
	artifacts := http.NewServeMux()
	artifacts.HandleFunc("/a.tgz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "whole") })
	artifacts.Handle("/moved.tgz", http.RedirectHandler("/a.tgz", http.StatusFound))
	cluster := must(testbed.StartCluster())
	t.Cleanup(func() { must(0, cluster.Stop()) })
	t.Cleanup(must(cluster.ServeArtifacts(t.Context(), artifacts)))
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(cluster.Config.Host)))
	server.Transport = &http.Transport{TLSClientConfig: must(rest.TLSConfigFor(cluster.Config))}
	usualDial := dialDirectly
	t.Cleanup(func() { dialDirectly = usualDial })

	const noForward = "websocket denied, spdy denied"
	for _, c := range []struct {
		inCluster           bool
		faults, want, asked string
	}{
		{true, "", "whole", "map[direct:3]"},
		{true, "direct hangs", "whole", "map[direct:1 websocket:1]"},
		{false, "websocket denied", "whole", "map[spdy:1 websocket:1]"},
		{false, noForward, "whole", "map[proxy:3 spdy:1 websocket:1]"},
		{false, noForward + ", proxy hangs", "denied", "map[proxy:1 spdy:1 websocket:1]"},
		{false, "websocket hangs, proxy denied", "failed", "map[proxy:1 websocket:1]"},
	} {
		before := &front{server: server, artifacts: artifacts, faults: c.faults, asked: map[string]int{}}
		listener := httptest.NewServer(before)
		dialDirectly = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return usualDial(ctx, network, listener.Listener.Addr().String())
		}
		s := sessionOf(t, &rest.Config{Host: listener.URL}, c.inCluster)
		first, gone, again := fetched(t, s, fluxService+"/a.tgz"), fetched(t, s, fluxService+"/gone.tgz"), fetched(t, s, fluxService+"/a.tgz")
		before.mu.Lock()
		if first != c.want || again != c.want || strings.Contains(gone, "answered 404") != (c.want == "whole") ||
			fmt.Sprint(before.asked) != c.asked {
			t.Errorf("with %q it got %q, %q and %q, and asked %v", c.faults, first, gone, again, before.asked)
		}
		before.mu.Unlock()
		_ = listener.Config.Close() // It does not wait for a request that hangs.
	}

	must(0, cluster.Client.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "source-controller"},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.invalid",
			Ports: []corev1.ServicePort{{Port: 80}}},
	}))
	admin, nobody := sessionOf(t, cluster.Config, false), sessionOf(t, must(cluster.AddUser(envtest.User{Name: "nobody"}, nil)).Config(), false)
	for got, want := range map[string]string{
		fetched(t, admin, fluxService+"/a.tgz"): "whole", fetched(t, admin, fluxService+"/moved.tgz"): "source-controller answered 302 Found",
		fetched(t, admin, "http://source-controller.default.svc/a.tgz"): "failed", fetched(t, nobody, fluxService+"/a.tgz"): "denied",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
