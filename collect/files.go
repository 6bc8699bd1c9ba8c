package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/dump"
	"github.com/fluxaudit/fluxaudit/collect/internal/input"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// File is a snapshot, a dump or an audit log.
type File struct {
	// Path names the file in errors.
	Path string
	// Context names the cluster it describes. For a dump the default is the file's name without extensions.
	Context string
	Open    func() (io.ReadCloser, error)
}

// FileOptions say how to take what the files hold.
type FileOptions struct {
	// WholeCluster says that the dumps hold every Flux object of their clusters.
	WholeCluster bool
	// NotBefore, if set, makes a context that was read earlier count as not read.
	NotBefore time.Time
	// PassOver, if set, records a file that cannot be read as a context that was not read, and goes on.
	PassOver bool
}

// Files reads snapshots and dumps into one snapshot. Dumps that share a context name are one context;
// of snapshots of one context, the newest is taken.
func Files(ctx context.Context, files []File, options FileOptions) (*snapshot.Snapshot, error) {
	l := &loader{dumps: map[string]*decode.Builder{}}
	for ordinal, file := range files {
		err := file.read(ctx, func(text *input.Text) error { return l.load(text, file, ordinal) })
		if err != nil && (!options.PassOver || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			failed := &snapshot.Context{Name: file.contextName(), Failure: err.Error()}
			l.snapshots = append(l.snapshots, &snapshot.Snapshot{Contexts: []*snapshot.Context{failed}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.dumps)) {
		dumped := &snapshot.Context{Name: name, Origin: snapshot.Dump, Whole: options.WholeCluster, ReadAt: l.dumps[name].Newest().UTC()}
		l.dumps[name].Finish(dumped)
		l.snapshots = append(l.snapshots, &snapshot.Snapshot{TakenAt: dumped.ReadAt, Contexts: []*snapshot.Context{dumped}})
	}
	merged := merge(l.snapshots, options.NotBefore)
	for _, context := range merged.Contexts {
		context.Whole = context.Whole || options.WholeCluster && context.Origin == snapshot.Dump
	}
	return merged, nil
}

// read passes the file's text to use, and names the file in any error.
func (f File) read(ctx context.Context, use func(*input.Text) error) error {
	file, err := f.Open()
	if err != nil {
		return err
	}
	text, err := input.Open(cancellable{ctx.Err, file})
	if err == nil {
		err = use(text)
		text.Close()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

type cancellable struct {
	cancelled func() error
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.cancelled(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// extensions are those that a file name loses to become a context name. Other dots are part of names like prod.example.com.
var extensions = []string{".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".txt", ".out", ".dump", ".snapshot", ".gz", ".zst"}

func (f File) baseName() string { return path.Base(strings.ReplaceAll(f.Path, `\`, "/")) }

func (f File) contextName() string {
	name := f.baseName()
	for ext := path.Ext(name); ext != name && slices.Contains(extensions, strings.ToLower(ext)); ext = path.Ext(name) {
		name = strings.TrimSuffix(name, ext)
	}
	return cmp.Or(f.Context, name)
}

type loader struct {
	pool      snapshot.Pool
	snapshots []*snapshot.Snapshot
	dumps     map[string]*decode.Builder
}

func (l *loader) load(text *input.Text, file File, ordinal int) error {
	start, err := text.Peek(len(snapshot.Magic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(start, []byte(`{"schemaVersion"`)) || bytes.HasPrefix(start, []byte("{\n  \"schemaVersion\"")):
		return errors.New("this is a report, not a snapshot or a dump; take a snapshot with `fluxaudit snapshot`")
	case string(start) != snapshot.Magic:
		name := file.contextName()
		if l.dumps[name] == nil {
			l.dumps[name] = &decode.Builder{}
		}
		return dump.Read(text.Reader, file.baseName(), ordinal, &l.pool, l.dumps[name])
	}
	stored, err := snapshot.Read(text, &l.pool)
	switch {
	case err != nil:
		return err
	case file.Context != "" && len(stored.Contexts) != 1:
		return fmt.Errorf("it holds %d contexts, so they cannot all be named %q", len(stored.Contexts), file.Context)
	case file.Context != "":
		stored.Contexts[0].Name = file.Context
	}
	l.snapshots = append(l.snapshots, stored)
	return nil
}
