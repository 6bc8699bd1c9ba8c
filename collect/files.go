package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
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
	// InFolder marks a file that was found and not named. An audit log, or a dump with a Context, is passed over
	// if it is something else, and another is not.
	InFolder bool
}

// FileOptions say how to take what the files hold.
type FileOptions struct {
	// WholeCluster says that the dumps hold every Flux object of their clusters.
	WholeCluster bool
	// NotBefore, if set, makes a context that was read earlier count as not read.
	NotBefore time.Time
	// Now is the present, by default the clock's. A time more than a day after it dates nothing.
	Now time.Time
	// PassOver records a file that cannot be read as a gap in its context, and goes on.
	PassOver bool
	Values   ValueOptions
}

// Files reads snapshots and dumps into one snapshot. Dumps that share a context name are one context;
// of snapshots of one context, the newest is taken.
func Files(ctx context.Context, files []File, options FileOptions) (*snapshot.Snapshot, error) {
	l := &loader{
		files: files, outcomes: make([]outcome, len(files)), dumps: map[string]*decode.Builder{},
		keepsContent: options.Values.keepsDumpContent(),
	}
	if err := l.loadAll(ctx, options.PassOver); err != nil {
		return nil, err
	}
	loaded := l.snapshots()
	for _, part := range loaded {
		redateIfFuture(part, cmp.Or(options.Now, time.Now()))
	}
	merged := merge(loaded, options.NotBefore)
	l.notePassedOver(merged)
	for _, context := range merged.Contexts {
		context.Whole = context.Whole || options.WholeCluster && context.Origin == snapshot.Dump
	}
	remote := options.Values.remoteReleases(merged.Contexts)
	for _, context := range merged.Contexts {
		if store := l.releases[context]; store != nil || options.Values.HelmReleases {
			options.Values.addReleases(ctx, append(releasesIn(context, false), remote[context]...), context, store, func(id helmrelease.ID) string {
				return "the input lacks its Secret; add the output of `kubectl get secret -l owner=helm -o json -n " + id.Namespace + "`"
			})
		}
	}
	options.Values.finish(merged.Contexts)
	return merged, ctx.Err()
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
