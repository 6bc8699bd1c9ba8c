// Package redact words other libraries' errors, whose own text can quote a token, a password or a manifest.
// It never copies that text: it recognises a cause, and gives words of its own.
package redact

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
)

// Unrecognised stands for an error whose cause is in no table here.
const Unrecognised = "an error that is not shown, because its text may hold a secret"

// phrase is a part of a library's message, with the words to say in its place.
type phrase struct{ contains, words string }

func recognise(text string, tables ...[]phrase) (string, bool) {
	for _, table := range tables {
		for _, known := range table {
			if strings.Contains(text, known.contains) {
				return known.words, true
			}
		}
	}
	return Unrecognised, false
}

// own is an error whose text was written here.
type own struct{ error }

func (o own) Unwrap() error { return o.error }

// Safe marks an error of fluxaudit's own, so that Error keeps its text when a library hands it back.
func Safe(err error) error { return own{err} }

// InFile is a Safe error that names a file, which may be empty, and a cause that quotes nothing of it.
func InFile(file, cause string) error {
	return Safe(errors.New(strings.TrimPrefix(file+": "+cause, ": ")))
}

// Error says why a connection, a request or the reading of a file failed.
func Error(err error) string {
	if safe, ok := errors.AsType[own](err); ok {
		return safe.Error()
	}
	if words := certificateFault(err); words != "" {
		return words
	}
	prefix := ""
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "proxyconnect" {
		prefix = "the proxy: "
	}
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		return prefix + number.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return prefix + "no such host: its name could not be looked up"
	}
	switch network, ok := errors.AsType[net.Error](err); {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case ok && network.Timeout():
		return prefix + "no answer in time"
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return prefix + "the data ended early"
	}
	return Message(err.Error())
}

// Message is Error for an error of which only the text is at hand, such as a server's or kubectl's.
func Message(text string) string {
	words, _ := recognise(text, connectionPhrases, credentialPhrases, serverPhrases)
	return words
}

func certificateFault(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "the server's certificate is signed by an unknown authority"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "the server's certificate is for another host name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired, or is not valid yet"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not valid"
	}
	return ""
}
