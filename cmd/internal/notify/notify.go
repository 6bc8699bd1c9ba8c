// Package notify tells people what a run found that is new. A message waits in the archive until it has been delivered.
package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

// Notifier sends to the addresses that are set.
type Notifier struct {
	Webhook, Flux *url.URL
	// Format is the webhook's.
	Format Format
	// Severity is the least that is news.
	Severity report.Severity
	// Root is the Kustomization that Flux's events are about when no applier is.
	Root report.Object
}

// Run is what there is to tell of one run. Report is nil if it failed.
type Run struct {
	ID       string
	Sequence int
	At       time.Time
	Coverage []report.Coverage
	Report   *report.Report
	// IsCheck is set for a light check, which leaves no report. Sequence is then that of the next run.
	IsCheck bool
}

// channel is one way to reach people.
type channel struct {
	name    string
	address *url.URL
	// bodies returns the requests that tell the news.
	bodies func(*news) []jsontext.Value
	// repeated is the status with which the receiver refuses what it already has, if there is one.
	repeated int
	// pause is the time that the receiver wants between two requests.
	pause time.Duration
}

func (n Notifier) channels() []channel {
	webhook := channel{name: "webhook", address: n.Webhook, bodies: n.webhookBodies}
	if n.Format == Slack || n.Format == GoogleChat {
		webhook.pause = time.Second
	}
	flux := channel{name: "flux", address: n.Flux, bodies: n.fluxBodies, repeated: http.StatusTooManyRequests}
	return slices.DeleteFunc([]channel{webhook, flux}, func(c channel) bool { return c.address == nil })
}

// Queue stores the messages about a run. A quiet night has none.
func (n Notifier) Queue(ctx context.Context, outbox state.Outbox, run Run) error {
	if len(n.channels()) == 0 {
		return nil
	}
	queue, name := outbox.Queue, run.ID
	if run.IsCheck {
		// It sorts among the names of runs.
		queue, name = outbox.QueueIfNew, archive.Stamp(run.At)+"-check-"+rand.Text()[:4]
	}
	return queue(ctx, name, func(told *state.Told) state.Messages {
		all, messages := newsOf(run, n.Severity, told), state.Messages{}
		for _, c := range n.channels() {
			if !all.isEmpty() {
				messages[c.name] = c.bodies(all)
			}
		}
		return messages
	})
}

// longestWait is how long a run goes on with a channel whose receiver asks it to wait.
const longestWait = 5 * time.Minute

// Deliver sends what is queued, oldest first. What fails stays for the next run.
func (n Notifier) Deliver(ctx context.Context, outbox state.Outbox) (err error) {
	for _, c := range n.channels() {
		giveUp, next := time.Now().Add(longestWait), time.Now()
		failure := outbox.Drain(ctx, c.name, func(body []byte) error {
			failure := c.send(ctx, body, next, giveUp)
			next = time.Now().Add(c.pause)
			if !errors.Is(failure, errNeverTaken) {
				return failure
			}
			err = errors.Join(err, fmt.Errorf("cannot notify (%s): %w; the run's report has what it said", c.name, failure))
			return nil
		})
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot notify (%s), and the next run will try again: %w", c.name, failure))
		}
	}
	return err
}
