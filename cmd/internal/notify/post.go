package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// errNeverTaken is for a message that is refused for its content. If it were kept, it would hold up all later ones.
var errNeverTaken = errors.New("so the message is dropped")

// send posts a message at some time, and again as long as the receiver names a time for that which is before giveUp.
func (c channel) send(ctx context.Context, body []byte, at, giveUp time.Time) (err error) {
	const mostAttempts = 10
	for range mostAttempts {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(at)):
		}
		at, err = c.post(ctx, body)
		if at.IsZero() || at.After(giveUp) {
			break
		}
	}
	return err
}

// post quotes neither the address nor the answer: the address is a credential.
func (c channel) post(ctx context.Context, body []byte) (retryAt time.Time, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return retryAt, errors.New("its address is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return retryAt, errors.New(redact.Error(err))
	}
	_ = response.Body.Close() // The status and the headers say all.
	switch status := response.StatusCode; {
	case status/100 == 2 || status == c.repeated:
		return retryAt, nil
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return retryAt, fmt.Errorf("the server answered %d %s, %w", status, http.StatusText(status), errNeverTaken)
	default:
		return retryTime(response.Header.Get("Retry-After")), fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
}

// retryTime reads a number of seconds or a date. It is zero for anything else.
func retryTime(header string) time.Time {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Now().Add(time.Duration(min(seconds, 2*longestWait.Seconds()) * float64(time.Second)))
	}
	at, _ := http.ParseTime(header)
	return at
}
