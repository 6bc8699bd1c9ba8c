package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"path"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

const (
	// lease is how long a lock file counts after it was last written, and so how long a killed run holds up the next.
	lease = 20 * time.Second
	// longestTurn spares reading the old lock files of a bucket that refuses deletes.
	longestTurn = time.Hour
	lockName    = "lock-%d-%s"
)

// inTurn does the work while no other run works in the folder. Not every store can create a file only if it is absent,
// so each run writes a lock file of its own and then looks for another's. If two see each other, both try again.
func inTurn(ctx context.Context, files store.Store, folder string, work func() error) error {
	for {
		if done, err := tryTurn(ctx, files, folder, work); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50*time.Millisecond + mathrand.N(500*time.Millisecond)):
		}
	}
}

func tryTurn(ctx context.Context, files store.Store, folder string, work func() error) (done bool, err error) {
	own := path.Join(folder, fmt.Sprintf(lockName, time.Now().Unix(), rand.Text()))
	if taken, err := isTaken(ctx, files, folder, own); taken || err != nil {
		return false, err
	}
	renew := func() error { return store.WriteFile(ctx, files, own, []byte(time.Now().UTC().Format(time.RFC3339))) }
	if err := renew(); err != nil {
		return false, err
	}
	defer func() { _ = store.Discard(context.WithoutCancel(ctx), files, own, "") }() // Otherwise its lease ends.
	if taken, err := isTaken(ctx, files, folder, own); taken || err != nil {
		return false, err
	}
	stop := every(lease/4, func() { _ = renew() }) // The work meets the same fault, and reports it.
	defer stop()
	return true, work()
}

// isTaken reports whether a lock file other than own counts. It removes those that do not.
func isTaken(ctx context.Context, files store.Store, folder, own string) (bool, error) {
	names, _, err := files.List(ctx, folder)
	if err != nil {
		return false, err
	}
	removable := true
	for _, name := range names {
		var since int64
		if _, err := fmt.Sscanf(name, lockName, &since, new(string)); err != nil || path.Join(folder, name) == own {
			continue
		}
		if time.Since(time.Unix(since, 0)) < longestTurn {
			if held, err := isHeld(ctx, files, path.Join(folder, name)); held || err != nil {
				return held, err
			}
		}
		removable = removable && files.Remove(ctx, path.Join(folder, name)) == nil
	}
	return false, nil
}

func isHeld(ctx context.Context, files store.Store, lock string) (bool, error) {
	text, err := store.ReadFile(ctx, files, lock)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	renewed, _ := time.Parse(time.RFC3339, string(text)) // One that was let go has no time.
	return time.Since(renewed).Abs() < lease, err
}

// every calls do at intervals. stop returns once no call is under way.
func every(interval time.Duration, do func()) (stop func()) {
	var calls sync.WaitGroup
	stopped := make(chan struct{})
	calls.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(interval):
				do()
			}
		}
	})
	return func() {
		close(stopped)
		calls.Wait()
	}
}
