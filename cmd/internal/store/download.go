package store

import (
	"cmp"
	"context"
	"errors"
	"io"

	"gocloud.dev/blob"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// download reads an object, and goes on from where it was if the connection breaks.
type download struct {
	*bucket
	ctx    context.Context
	file   string
	offset int64
	// began is the version of which the first bytes were read.
	began string

	body       *blob.Reader
	connection context.Context
	disconnect context.CancelCauseFunc
}

var errChanged = redact.Safe(errors.New("it changed while it was read"))

func (d *download) connect() error {
	d.connection, d.disconnect = untilBroken(d.ctx)
	body, err := d.objects.NewRangeReader(d.connection, d.key(d.file), d.offset, -1, nil)
	if err != nil {
		d.disconnect(nil)
		return err
	}
	d.body = body
	if d.offset > 0 && d.version(body) != d.began {
		return errors.Join(errChanged, d.Close())
	}
	d.began = d.version(body)
	return nil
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
		broke := context.Cause(d.connection)
		_ = d.Close() // The connection is broken already.
		if n > 0 && broke != nil {
			return nil //nolint:nilerr // These bytes are good, and the next read connects again.
		}
		return cmp.Or(broke, err)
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
	defer d.disconnect(nil)
	return d.failure(d.file, body.Close())
}
