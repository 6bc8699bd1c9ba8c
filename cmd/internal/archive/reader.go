package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// errDamaged marks a file that was fetched and is not what it should be.
var errDamaged = errors.New("damaged")

// mayPass reports whether a file could not be fetched just now, and is neither damaged nor gone.
func mayPass(err error) bool {
	return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errDamaged)
}

// Damage is something wrong with a run.
type Damage struct {
	Run string
	Err error
}

// Reader reads runs' files, and keeps a list of what is wrong with them. Several goroutines may read at once.
type Reader struct {
	Archive
	// Damaged has the newest run first.
	Damaged []Damage
	mu      sync.Mutex
}

// Read gives use a run's file or, if that is damaged or gone, its copy in latest. So use may be called twice, and only the last call counts.
// sound is false if neither could be used. An error may pass, and says nothing of the file.
func (r *Reader) Read(ctx context.Context, run Run, name string, use func(io.Reader) error) (sound bool, err error) {
	if mayPass(run.Err) {
		return false, run.Err
	}
	r.note(run.ID, run.Err)
	if errors.Is(run.Err, errNewerFormat) {
		return false, nil
	}
	digest := run.SHA256[name]
	err = r.readChecked(ctx, path.Join(run.ID, name), digest, use)
	if err != nil && !mayPass(err) {
		r.note(run.ID, err)
		if digest != "" || run.OnlyInLatest {
			err = r.readChecked(ctx, path.Join(latestFolder, name), digest, use)
		}
	}
	if mayPass(err) {
		return false, err
	}
	return err == nil, ctx.Err()
}

func (r *Reader) note(run string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, isKnown := slices.BinarySearchFunc(r.Damaged, run, func(d Damage, run string) int { return strings.Compare(run, d.Run) })
	if err != nil && !isKnown {
		r.Damaged = slices.Insert(r.Damaged, at, Damage{run, err})
	}
}

// readChecked takes an empty digest for a file that has none.
func (a Archive) readChecked(ctx context.Context, name, digest string, use func(io.Reader) error) error {
	return a.read(ctx, name, func(file io.Reader) error {
		sum := sha256.New()
		if err := use(io.TeeReader(file, sum)); err != nil {
			return err
		}
		if _, err := io.Copy(sum, file); err != nil || digest == "" || hex.EncodeToString(sum.Sum(nil)) == digest {
			return err
		}
		return errors.New("it does not have the SHA-256 that its run recorded")
	})
}

func (a Archive) read(ctx context.Context, name string, use func(io.Reader) error) error {
	file, err := a.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	fetched := &faultRecorder{Reader: file}
	switch err := use(fetched); {
	case fetched.fault != nil:
		return fetched.fault
	case err != nil:
		return fmt.Errorf("%s is %w: %w", a.Locate(name), errDamaged, err)
	}
	return nil
}

// faultRecorder keeps a read error, which a parser would report as bad content.
type faultRecorder struct {
	io.Reader
	fault error
}

func (r *faultRecorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.fault = err
	}
	return n, err
}
