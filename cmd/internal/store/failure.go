package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// answer is a server's refusal, without its message, which can quote the request.
// gocloud.dev's own codes will not do: its NotFound is also a missing bucket, Google's 403 and Azure's unknown host.
type answer struct {
	status int
	code   string
	// noObject says that the object is not there, and passing that the same request may succeed, whatever its status suggests.
	noObject, passing bool
}

// errorCode is the form of the clouds' own codes.
var errorCode = regexp.MustCompile(`^[A-Za-z]{2,50}$`)

func (a answer) String() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", a.status, errorCode.FindString(a.code)))
}

// failure names the file and the cause, in words that hold no credential.
func (b *bucket) failure(name string, err error) error {
	switch answer := b.answer(err); {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		err = context.Canceled
	case answer.noObject:
		err = fs.ErrNotExist
	case answer.status != 0:
		err = errors.New(answer.String())
	default:
		err = errors.New(redact.Error(err))
	}
	return fmt.Errorf("%s: %w", b.Locate(name), err)
}

// errNoCredentials is not worth trying again: each chain has done that.
var errNoCredentials = errors.New("gave no credentials")

// noCredentials says which source failed, with the plain words of its error.
func noCredentials(source string, err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return redact.Safe(fmt.Errorf("%s %w: %s", source, errNoCredentials, redact.Prose(err.Error())))
}
