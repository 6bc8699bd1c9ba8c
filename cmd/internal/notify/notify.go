// Package notify tells people what a run found that is new. A message waits in the archive until it has been delivered.
package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/internal/redact"
	"github.com/fluxaudit/fluxaudit/report"
)

// Notifier sends to the addresses that are set.
type Notifier struct {
	Webhook, Flux *url.URL
	// Severity is the least that is news.
	Severity report.Severity
	// Root is the Kustomization that Flux's events are about when no applier is.
	Root report.Object
}

// Run is what there is to tell of one run. Report is nil if it failed.
type Run struct {
	ID       string
	At       time.Time
	Coverage []report.Coverage
	Report   *report.Report
}

// channel is one way to reach people.
type channel struct {
	name    string
	address *url.URL
	// bodies returns the requests that tell the news.
	bodies func(*news) []jsontext.Value
	// repeated is the status with which the receiver refuses what it already has, if there is one.
	repeated int
}

func (n Notifier) channels() []channel {
	return slices.DeleteFunc([]channel{
		{"webhook", n.Webhook, webhookBodies, 0}, {"flux", n.Flux, n.fluxBodies, http.StatusTooManyRequests},
	}, func(c channel) bool { return c.address == nil })
}

const (
	outbox = "outbox"
	// toldFile lists what the last run had as news, and its gaps, so that a retry or a lasting gap tells no one twice.
	toldFile = outbox + "/told.json"
)

// Queue stores the messages about a run. A quiet night has none.
func (n Notifier) Queue(ctx context.Context, files store.Store, run Run) error {
	if len(n.channels()) == 0 {
		return nil
	}
	var before told
	if err := load(ctx, files, toldFile, &before); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	all, after := newsOf(run, n.Severity, before)
	if all.isEmpty() {
		return save(ctx, files, toldFile, after)
	}
	for _, c := range n.channels() {
		if err := save(ctx, files, path.Join(outbox, run.ID+"."+c.name+".json"), c.bodies(all)); err != nil {
			return err
		}
	}
	return save(ctx, files, toldFile, after)
}

// Deliver sends what is queued, oldest first. What fails stays for the next run.
func (n Notifier) Deliver(ctx context.Context, files store.Store) (err error) {
	for _, c := range n.channels() {
		if failure := c.deliver(ctx, files); errors.Is(failure, errNeverTaken) {
			err = errors.Join(err, fmt.Errorf("cannot notify (%s): %w; the run's report has what it said", c.name, failure))
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot notify (%s), and the next run will try again: %w", c.name, failure))
		}
	}
	return err
}

func (c channel) deliver(ctx context.Context, files store.Store) error {
	names, _, err := files.List(ctx, outbox)
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, "."+c.name+".json") && !strings.HasPrefix(name, ".") {
			err = c.deliverFile(ctx, files, path.Join(outbox, name))
		}
	}
	return err
}

func (c channel) deliverFile(ctx context.Context, files store.Store, name string) error {
	var bodies []jsontext.Value
	if err := load(ctx, files, name, &bodies); err != nil {
		return err
	}
	for i, body := range bodies {
		if err := c.post(ctx, body); errors.Is(err, errNeverTaken) {
			return errors.Join(err, save(ctx, files, name, bodies[i+1:]))
		} else if err != nil {
			return errors.Join(err, save(ctx, files, name, bodies[i:]))
		}
	}
	return files.Remove(ctx, name)
}

// errNeverTaken is for a message that is refused for its content. If it were kept, it would hold up all later ones.
var errNeverTaken = errors.New("so the message is dropped")

// post quotes neither the address nor the answer: the address is a credential.
func (c channel) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.New(redact.Error(err))
	}
	_ = response.Body.Close() // The status says all.
	switch status := response.StatusCode; {
	case status/100 == 2 || status == c.repeated:
		return nil
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("the server answered %d %s, %w", status, http.StatusText(status), errNeverTaken)
	default:
		return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
}

// load leaves the value empty if the file is damaged, so that one bad file does not stop all later messages.
func load[T any](ctx context.Context, files store.Store, name string, into *T) error {
	file, err := files.Open(ctx, name)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(file)
	_ = json.Unmarshal(text, into)
	return errors.Join(err, file.Close())
}

func save[T any](ctx context.Context, files store.Store, name string, value T) error {
	return files.Put(ctx, name, func(w io.Writer) error { return json.MarshalWrite(w, value) })
}
