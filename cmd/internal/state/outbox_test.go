package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// refusingDeletes is a bucket whose policy allows no DeleteObject.
type refusingDeletes struct{ store.Store }

func (refusingDeletes) Remove(context.Context, string) error { return fs.ErrPermission }

func inEachStore(t *testing.T, test func(*testing.T, Outbox)) {
	for name, wrap := range map[string]func(store.Store) store.Store{
		"a folder": func(s store.Store) store.Store { return s }, "no deletes": func(s store.Store) store.Store { return refusingDeletes{s} },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, Outbox{wrap(must(store.At(t.TempDir(), store.Options{})))}) })
		})
	}
}

func queue(t *testing.T, o Outbox, run string, bodies ...string) {
	messages := Messages{}
	for _, body := range bodies {
		messages["chat"] = append(messages["chat"], jsontext.Value(body))
	}
	must(0, o.Queue(t.Context(), run, func(*Told) Messages { return messages }))
}

func TestEachMessageIsSentOnceAndInOrder(t *testing.T) {
	inEachStore(t, func(t *testing.T, o Outbox) {
		queue(t, o, "run-1", "1", "2", "3")
		queue(t, o, "run-2", "4")
		var sent []string
		down := errors.New("down")
		for _, failsAt := range []string{"1", "3", "4", "", ""} {
			err := o.Drain(t.Context(), "chat", func(body []byte) error {
				if string(body) == failsAt {
					return down
				}
				sent = append(sent, string(body))
				return nil
			})
			if errors.Is(err, down) != (failsAt != "") {
				t.Errorf("failing at %q gave %v", failsAt, err)
			}
		}
		if !slices.Equal(sent, []string{"1", "2", "3", "4"}) {
			t.Error(sent)
		}
	})
}

func TestRunsTakeTurnsHoweverLongADeliveryTakes(t *testing.T) {
	inEachStore(t, func(t *testing.T, o Outbox) {
		queue(t, o, "run-1", "1", "2")
		sent := make(chan string, 10)
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				must(0, o.Drain(t.Context(), "chat", func(body []byte) error {
					time.Sleep(2 * lease)
					sent <- string(body)
					return nil
				}))
			})
		}
		runs.Wait()
		if len(sent) != 2 {
			t.Errorf("%d messages were sent", len(sent))
		}
	})
}

func TestAKilledRunHoldsUpTheNextOnlyForItsLease(t *testing.T) {
	inEachStore(t, func(t *testing.T, o Outbox) {
		began := time.Now()
		must(0, store.WriteFile(t.Context(), o, outboxFolder+"/"+fmt.Sprintf(lockName, began.Unix(), "KILLED"), []byte(began.Format(time.RFC3339))))
		queue(t, o, "run-1", "1")
		if waited := time.Since(began); waited < lease || waited > lease+time.Second {
			t.Errorf("it waited for %s", waited)
		}
	})
}

func TestAFindingIsToldAgainOnlyIfItCanHaveEndedInBetween(t *testing.T) {
	var told Told
	told.AddFindings(5, []uint32{9, 7})
	told.AddFindings(6, nil)
	for sequence, want := range map[int]bool{4: true, 5: true, 6: true, 7: false} {
		if told.HasFinding(sequence, 7) != want || told.HasFinding(sequence, 8) {
			t.Errorf("for run %d, want %v: %+v", sequence, want, told)
		}
	}
}
