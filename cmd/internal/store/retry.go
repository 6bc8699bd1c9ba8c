package store

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

// retry repeats a request while its failure may pass, for as long as the bucket's patience lasts.
func (b *bucket) retry(ctx context.Context, request func() error) error {
	giveUp := time.Now().Add(b.patience)
	for wait := b.patience / 300; ; wait = min(2*wait, b.patience/8) {
		err := request()
		if err == nil || !b.mayPass(err) || time.Now().Add(wait).After(giveUp) {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *bucket) mayPass(err error) bool {
	if errors.Is(err, errNoCredentials) {
		return false
	}
	if answer := b.answer(err); answer.status != 0 {
		return answer.status >= http.StatusInternalServerError && answer.status != http.StatusNotImplemented ||
			answer.status == http.StatusTooManyRequests || answer.status == http.StatusRequestTimeout || answer.passing
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	_, broken := errors.AsType[brokenBody](err)
	return !badCertificate && (network || broken || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStalled))
}
