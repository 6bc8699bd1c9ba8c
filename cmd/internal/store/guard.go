package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// client sends requests as they are: it follows no redirect.
func client(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// guarded returns a copy of a transport that gives up on a stall while there is patience left to try again.
func (o Options) guarded(base *http.Transport) http.RoundTripper {
	transport := base.Clone()
	transport.DisableCompression = true // An offset counts stored bytes.
	return stallGuard{transport, o.Patience / 3}
}

func defaultTransport() *http.Transport { return http.DefaultTransport.(*http.Transport) }

var errStalled = redact.Safe(errors.New("the server stopped responding"))

// stallGuard ends a request on which no byte has moved for that long, in either direction.
type stallGuard struct {
	next  http.RoundTripper
	limit time.Duration
}

func (g stallGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(g.limit, func() { cancel(errStalled) })
	defer timer.Stop()
	request = request.Clone(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = watchedBody{request.Body, func() { timer.Reset(g.limit) }, func(err error) error { return err }, func() {}}
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	response.Body = watchedBody{response.Body, func() { timer.Reset(g.limit) }, func(err error) error {
		timer.Stop() // The time that the caller takes between reads is no stall.
		if err == nil || errors.Is(err, io.EOF) {
			return err
		}
		err = brokenBody{cmp.Or(context.Cause(ctx), err)}
		if end, ok := ctx.Value(onBreak{}).(context.CancelCauseFunc); ok {
			end(err)
		}
		return err
	}, func() { cancel(nil) }}
	return response, nil
}

// brokenBody is an answer that ended early, in whichever way its protocol says so.
type brokenBody struct{ error }

func (b brokenBody) Unwrap() error { return b.error }

type onBreak struct{}

// untilBroken returns a context that ends when an answer to one of its requests breaks off, with that as its cause.
// Google's client would otherwise ask again without pause or end.
func untilBroken(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, end := context.WithCancelCause(ctx)
	return context.WithValue(ctx, onBreak{}, end), end
}

type watchedBody struct {
	io.ReadCloser
	beforeRead func()
	afterRead  func(error) error
	afterClose func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.beforeRead()
	n, err := b.ReadCloser.Read(p)
	return n, b.afterRead(err)
}

func (b watchedBody) Close() error {
	defer b.afterClose()
	return b.ReadCloser.Close()
}
