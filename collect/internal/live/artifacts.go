package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// firstPatience is how long a route may take to answer before it is given up. One that has answered before gets five times as long.
const firstPatience = 4 * time.Second

const (
	// serverName is that of source-controller, source-watcher, or a shard of either.
	serverName   = `(?:[a-z0-9-]+-)?source-(?:controller|watcher)(?:-[a-z0-9-]+)?`
	artifactPath = `/[^?#%]+\.(?:tar\.gz|tgz)`
)

var (
	artifactHost   = regexp.MustCompile(`^(` + serverName + `)\.([a-z0-9-]+)(?:\.svc(?:\..*)?)?$`)
	isArtifactPath = regexp.MustCompile(`^` + artifactPath + `$`).MatchString
)

// endpoint is a port of a Service that serves artifacts.
type endpoint struct{ namespace, name, port string }

// endpointOf takes only the Service's name from an artifact's URL, since whoever can write a source's status chooses that.
// The host itself is never looked up.
func endpointOf(address string) (_ endpoint, file string, _ error) {
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "http" {
		host, file := artifactHost.FindStringSubmatch(parsed.Hostname()), path.Clean(parsed.Path)
		if host != nil && isArtifactPath(file) {
			return endpoint{host[2], host[1], cmp.Or(parsed.Port(), "80")}, file, nil
		}
	}
	return endpoint{}, "", errors.New("its URL is not that of an artifact on source-controller's or source-watcher's Service")
}

// route is one way to an endpoint.
type route struct {
	name   string
	client *http.Client
	base   *url.URL
	// viaServer is set if the API server answers for itself when it cannot reach the Service.
	viaServer bool
	proven    bool
	// failure is why it was given up.
	failure error
}

// artifactServer remembers which routes lead to an endpoint, so that one that hangs costs its time once.
type artifactServer struct {
	endpoint
	// mu is held until the first answer, and not while a body is read.
	mu     sync.Mutex
	routes []*route
}

// OpenArtifact is a snapshot.ArtifactOpener.
func (s *Session) OpenArtifact(ctx context.Context, artifact *snapshot.Artifact) (io.ReadCloser, error) {
	at, file, err := endpointOf(artifact.URL)
	if err != nil {
		return nil, err
	}
	known, _ := s.artifactServers.LoadOrStore(at, &artifactServer{endpoint: at})
	server, _ := known.(*artifactServer)
	server.mu.Lock()
	defer server.mu.Unlock()
	if server.routes == nil {
		server.routes = s.routesTo(ctx, at)
	}
	for _, way := range server.routes {
		body, err := server.try(ctx, way, file)
		if way.failure == nil {
			return body, err
		}
	}
	return nil, server.unreached()
}

// try gives the route up, unless the artifact's own server answers.
func (s *artifactServer) try(ctx context.Context, way *route, file string) (io.ReadCloser, error) {
	if way.failure != nil {
		return nil, way.failure
	}
	response, err := s.get(ctx, way, file)
	if err != nil && way.proven && !errors.Is(err, errNoAnswer) {
		response, err = s.get(ctx, way, file) // A connection that was kept open may have been cut.
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		way.failure = err
		return nil, err
	}
	way.proven = true
	if response.StatusCode != http.StatusOK {
		err := fmt.Errorf("%s answered %d %s", s.name, response.StatusCode, http.StatusText(response.StatusCode))
		return nil, errors.Join(err, response.Body.Close())
	}
	return response.Body, nil
}

var errNoAnswer = failure("no answer in time")

func (s *artifactServer) get(ctx context.Context, way *route, file string) (*http.Response, error) {
	patience := firstPatience
	if way.proven {
		patience *= 5
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(patience, func() { cancel(errNoAnswer) })
	stop := func() { watchdog.Stop(); cancel(nil) }
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, way.base.JoinPath(file).String(), nil) // The URL is made of valid parts.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := way.client.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // Once it is read, the connection can be used again.
	}
	if err == nil && way.viaServer && isServersOwn(response) {
		err = errors.Join(&refusal{code: response.StatusCode}, response.Body.Close())
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		stop()
		return nil, err
	}
	response.Body = &artifactBody{ReadCloser: response.Body, server: s, way: way, watchdog: watchdog, stop: stop, ctx: ctx}
	return response, nil
}

// isServersOwn tells the API server's answer from one that it passes on. source-controller's 404 is plain text.
func isServersOwn(response *http.Response) bool {
	return response.StatusCode != http.StatusOK &&
		(response.StatusCode != http.StatusNotFound || strings.Contains(response.Header.Get("Content-Type"), "json"))
}

// artifactBody ends, and gives its route up, if no byte comes for a while.
type artifactBody struct {
	io.ReadCloser
	server   *artifactServer
	way      *route
	watchdog *time.Timer
	stop     func()
	// ctx is the request's.
	ctx context.Context
}

func (b *artifactBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(5 * firstPatience)
	n, err := b.ReadCloser.Read(p)
	if err != nil && errors.Is(context.Cause(b.ctx), errNoAnswer) {
		b.server.mu.Lock()
		defer b.server.mu.Unlock()
		b.way.failure, err = errStalled, errStalled
	}
	return n, err
}

func (b *artifactBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

// unreached is Denied if a right would open the port-forward, which is the route that network policies leave alone.
func (s *artifactServer) unreached() *snapshot.Missed {
	missed := &snapshot.Missed{
		Evidence: snapshot.SourceArtifact, Cause: snapshot.Failed,
		Of: snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: "Service"}, Namespace: s.namespace, Name: s.name},
	}
	var reasons []string
	for _, way := range s.routes {
		reasons = append(reasons, way.name+": "+reasonFor(way.failure))
	}
	if slices.ContainsFunc(s.routes, func(way *route) bool {
		return way.name == portForward && refusedWith(way.failure, http.StatusForbidden)
	}) {
		missed.Cause = snapshot.Denied
	}
	missed.Reason = strings.Join(reasons, "; ")
	return missed
}
