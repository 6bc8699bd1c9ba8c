package state

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

const (
	outboxFolder = "outbox"
	toldFile     = outboxFolder + "/told.json"
)

// Outbox holds each message until it has been delivered, and a list of what people have been told. Runs take turns with it.
type Outbox struct{ store.Store }

// Told holds a digest of each gap that lasts, and of the findings that were news in the last few runs.
type Told struct {
	Gaps []uint32 `json:"gaps"`
	// News is by the sequence number of the run. Each list is sorted.
	News map[int][]uint32 `json:"news"`
}

// HasFinding reports whether a run need not tell of a new finding, because a run that it retries or overlaps did.
// A finding that ends and comes back takes a run in between, and so is told again.
func (t *Told) HasFinding(sequence int, digest uint32) bool {
	for teller, digests := range t.News {
		if _, found := slices.BinarySearch(digests, digest); found && teller+1 >= sequence {
			return true
		}
	}
	return false
}

// AddFindings records a run's news, and forgets that of runs which no other can still overlap.
func (t *Told) AddFindings(sequence int, digests []uint32) {
	const runsKept = 10
	news := map[int][]uint32{}
	for teller, told := range t.News {
		if teller > sequence-runsKept && teller < sequence+runsKept {
			news[teller] = told
		}
	}
	if len(digests) > 0 {
		news[sequence] = slices.Compact(slices.Sorted(slices.Values(append(digests, news[sequence]...))))
	}
	t.News = news
}

// Messages are the bodies of the requests to send, by channel.
type Messages map[string][]jsontext.Value

// Queue stores the messages that compose makes of a run. compose adds what they say to what has been told.
func (o Outbox) Queue(ctx context.Context, run string, compose func(*Told) Messages) error {
	return inTurn(ctx, o, outboxFolder, func() error {
		var told Told
		if err := loadJSON(ctx, o, toldFile, &told); err != nil {
			return err
		}
		for channel, bodies := range compose(&told) {
			if err := saveJSON(ctx, o, path.Join(outboxFolder, run+"."+channel+".json"), bodies); err != nil {
				return err
			}
		}
		return saveJSON(ctx, o, toldFile, told)
	})
}

// Drain passes a channel's messages to send, oldest first, until that fails. What send has taken is never passed again.
func (o Outbox) Drain(ctx context.Context, channel string, send func(body []byte) error) error {
	return inTurn(ctx, o, outboxFolder, func() error {
		names, _, err := o.List(ctx, outboxFolder)
		for _, name := range names {
			if err == nil && strings.HasSuffix(name, "."+channel+".json") && !strings.HasPrefix(name, ".") {
				err = o.drainFile(ctx, path.Join(outboxFolder, name), send)
			}
		}
		return err
	})
}

func (o Outbox) drainFile(ctx context.Context, name string, send func([]byte) error) error {
	var bodies []jsontext.Value
	if err := loadJSON(ctx, o, name, &bodies); err != nil {
		return err
	}
	if len(bodies) == 0 {
		_ = o.Remove(ctx, name) // It is harmless where it is.
		return nil
	}
	for i, body := range bodies[:len(bodies)-1] {
		if err := send(body); err != nil {
			return err
		}
		if err := saveJSON(ctx, o, name, bodies[i+1:]); err != nil {
			return err
		}
	}
	if err := send(bodies[len(bodies)-1]); err != nil {
		return err
	}
	return store.Discard(context.WithoutCancel(ctx), o, name, "[]")
}

// Sweep removes what killed runs left.
func (o Outbox) Sweep(ctx context.Context) error { return store.Sweep(ctx, o, outboxFolder) }

// loadJSON leaves the value empty if the file is absent or damaged, so that one bad file does not stop all later messages.
func loadJSON[T any](ctx context.Context, files store.Store, name string, into *T) error {
	text, err := store.ReadFile(ctx, files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var value T
	if json.Unmarshal(text, &value) == nil {
		*into = value
	}
	return err
}

func saveJSON[T any](ctx context.Context, files store.Store, name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, files, name, text)
}
