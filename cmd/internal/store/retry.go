package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// retry repeats a request while its failure may pass, for as long as the bucket's patience lasts.
func (b *bucket) retry(ctx context.Context, request func() error) error {
	giveUp := time.Now().Add(b.patience)
	for wait := b.patience / 300; ; wait = min(2*wait, b.patience/8) {
		err := b.inOwnRegion(request)

		if err == nil || !mayPass(err) || time.Now().Add(wait).After(giveUp) {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func mayPass(err error) bool {
	if errors.Is(err, errNoCredentials) {
		return false
	}
	if answer := minio.ToErrorResponse(err); answer.StatusCode != 0 {
		return answer.StatusCode >= http.StatusInternalServerError && answer.StatusCode != http.StatusNotImplemented ||
			answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode == http.StatusRequestTimeout || answer.Code == "RequestTimeout"
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	return !badCertificate && (network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStalled))
}

// download reads an object, and goes on from where it was if the connection breaks.
type download struct {
	*bucket
	ctx    context.Context
	file   string
	body   io.ReadCloser
	offset int64
	etag   string
}

func (d *download) connect() error {
	var options minio.GetObjectOptions
	if d.offset > 0 {
		// Neither fails for a positive offset and an ETag that the server gave.
		_, _ = options.SetRange(d.offset, 0), options.SetMatchETag(d.etag)
	}
	body, info, _, err := minio.Core{Client: d.client()}.GetObject(d.ctx, d.name, d.key(d.file), options)
	if err == nil {
		d.body, d.etag = body, info.ETag
	}
	return err
}

func (d *download) Read(p []byte) (n int, err error) {
	ended := false
	err = d.retry(d.ctx, func() (err error) {
		if d.body == nil {
			if err := d.connect(); err != nil {
				return err
			}
		}
		n, err = d.body.Read(p)
		d.offset += int64(n)
		ended = errors.Is(err, io.EOF)
		if ended || err == nil {
			return nil
		}
		_ = d.Close() // The connection is broken already.
		if n > 0 {
			return nil
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, d.failure(d.file, err)
}

func (d *download) Close() error {
	body := d.body
	d.body = nil
	if body == nil {
		return nil
	}
	return body.Close()
}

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
		return cmp.Or(context.Cause(ctx), err)
	}, func() { cancel(nil) }}
	return response, nil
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
