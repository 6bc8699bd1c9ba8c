package state

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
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

// QueueIfNew is Queue for a check. With nothing to store it takes no turn, since a bucket may keep every lock file for ever.
func (o Outbox) QueueIfNew(ctx context.Context, check string, compose func(*Told) Messages) error {
	var told Told
	if err := loadJSON(ctx, o, toldFile, &told); err != nil {
		return err
	}
	text := func() []byte {
		text, _ := json.Marshal(told, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // Its types all encode.
		return text
	}
	before := text()
	if len(compose(&told)) == 0 && bytes.Equal(before, text()) {
		return nil
	}
	return o.Queue(ctx, check, compose)
}

// Drain passes a channel's messages to send, oldest first, until that fails. What send has taken is never passed again.
func (o Outbox) Drain(ctx context.Context, channel string, send func(body []byte) error) error {
	waiting := false
	err := o.eachFile(ctx, channel, func(_ string, bodies []jsontext.Value) error {
		waiting = waiting || len(bodies) > 0
		return nil
	})
	if err != nil || !waiting {
		return err
	}
	return inTurn(ctx, o, outboxFolder, func() error {
		return o.eachFile(ctx, channel, func(name string, bodies []jsontext.Value) error { return o.drainFile(ctx, name, bodies, send) })
	})
}

func (o Outbox) eachFile(ctx context.Context, channel string, visit func(name string, bodies []jsontext.Value) error) error {
	names, _, err := o.List(ctx, outboxFolder)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, "."+channel+".json") || strings.HasPrefix(name, ".") {
			continue
		}
		var bodies []jsontext.Value
		if err := loadJSON(ctx, o, path.Join(outboxFolder, name), &bodies); err != nil {
			return err
		}
		if err := visit(path.Join(outboxFolder, name), bodies); err != nil {
			return err
		}
	}
	return nil
}

func (o Outbox) drainFile(ctx context.Context, name string, bodies []jsontext.Value, send func([]byte) error) error {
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
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, files, name, text)
}
