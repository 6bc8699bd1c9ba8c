package live

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// readOnly is the innermost layer of every client, and refuses whatever could change a cluster.
type readOnly struct{ next http.RoundTripper }

// tunnel matches the subresources through which even a GET can act.
var tunnel = regexp.MustCompile(`/(pods|services|nodes)/[^/]+/(exec|attach|portforward|proxy)(/|$)`)

// proxiedArtifact matches the one use of a proxy that only reads.
var proxiedArtifact = regexp.MustCompile(`/api/v1/namespaces/[a-z0-9-]+/services/` + serverName + `:\d+/proxy` + artifactPath + `$`)

func isTunnel(path string) bool {
	first := tunnel.FindStringIndex(path)
	if first == nil {
		return false
	}
	artifact := proxiedArtifact.FindStringIndex(path)
	return artifact == nil || artifact[0] > first[0] || strings.Contains(path, "/../")
}

var errNotReadOnly = failure("fluxaudit only reads")

func (t readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || request.Header.Get("Upgrade") != "" || isTunnel(request.URL.Path) {
		return nil, fmt.Errorf("%w: refused %s %s", errNotReadOnly, request.Method, request.URL.Path)
	}
	return t.next.RoundTrip(request)
}

const (
	largestResponse = 1 << 30
	firstBackoff    = 200 * time.Millisecond
	attempts        = 4
	// throttledAttempts is higher because a server that says "later" is working.
	throttledAttempts = 7
)

// retryTransport paces requests and retries them. It reads each response whole before handing it on,
// so that a connection cut mid-page is retried and never half used.
type retryTransport struct {
	next    http.RoundTripper
	limiter *rate.Limiter
	// stall is how long a response may send nothing.
	stall time.Duration
	// firstDate is the server's clock at its first response, in Unix seconds.
	firstDate atomic.Int64
}

func (t *retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	for attempt := 1; ; attempt++ {
		if t.limiter.Wait(ctx) != nil {
			return nil, context.DeadlineExceeded
		}
		response, err := t.once(request)
		wait, again := retryAfter(response, err, attempt)
		if deadline, set := ctx.Deadline(); !again || ctx.Err() != nil || set && time.Until(deadline) < wait {
			if response != nil {
				response.Header.Del("Retry-After") // Or client-go would start over.
			}
			return response, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

var errStalled = failure("the server stopped responding")

func retryAfter(response *http.Response, err error, attempt int) (time.Duration, bool) {
	backoff := firstBackoff << (attempt - 1)
	if err != nil {
		_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
		_, badName := errors.AsType[*net.DNSError](err)
		switch {
		case badCertificate || errors.Is(err, errPlugin) || errors.Is(err, errNotReadOnly) || errors.Is(err, errTooLarge):
			return 0, false
		case badName || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errStalled):
			return backoff, attempt < 2
		}
		return backoff, attempt < attempts
	}
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode < http.StatusInternalServerError {
		return 0, false
	}
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, firstBackoff), attempt < throttledAttempts
	}
	if date, err := http.ParseTime(asked); err == nil {
		return max(time.Until(date), firstBackoff), attempt < throttledAttempts
	}
	if response.StatusCode == http.StatusTooManyRequests {
		return min(backoff, 2*time.Second), attempt < throttledAttempts
	}
	return backoff, attempt < attempts
}

var errTooLarge = failure(fmt.Sprintf("a response is larger than the limit of %d GiB; lower %s", largestResponse>>30, inputs.PageSize))

func (t *retryTransport) once(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	watchdog := time.AfterFunc(t.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	body := newHeldBody()
	if err == nil {
		_, err = body.buffer.ReadFrom(io.LimitReader(watched{response.Body, func() { watchdog.Reset(t.stall) }}, largestResponse))
		_ = response.Body.Close()
	}
	switch {
	case ctx.Err() != nil: // Even with no error: a server that sees us hang up may end its answer as if it were whole.
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case body.buffer.Len() == largestResponse:
		return nil, errTooLarge
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.firstDate.CompareAndSwap(0, date.Unix())
	}
	response.Body = body
	return response, nil
}

// buffers are used again, since fresh memory for each page would take a third of an audit's time (BenchmarkResponseBuffers).
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// heldBody is a response's body in memory.
type heldBody struct{ buffer *bytes.Buffer }

func newHeldBody() *heldBody {
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return &heldBody{buffer}
}

func (b *heldBody) Read(p []byte) (int, error) {
	if b.buffer == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.buffer.Read(p)
}

func (b *heldBody) Close() error {
	if b.buffer != nil {
		buffers.Put(b.buffer)
		b.buffer = nil
	}
	return nil
}

type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	w.alive()
	return w.Reader.Read(p)
}
