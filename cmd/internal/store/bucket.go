package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Options say how to reach a bucket. What they leave open comes from each cloud's usual variables and files.
type Options struct {
	S3Endpoint string
	Getenv     func(string) string
	// Patience is how long a request that keeps failing is tried again. The default is a minute.
	Patience time.Duration
}

// cloud is what differs from one kind of bucket to another.
type cloud interface {
	// open returns a bucket whose client tries nothing twice, and sends every request through a guard.
	open(ctx context.Context, name string, options Options) (*blob.Bucket, error)
	// answer returns what the server said, if the error is its refusal.
	answer(error) answer
	// version changes whenever the object does.
	version(*blob.Reader) string
}

var clouds = map[string]cloud{"s3": amazon{}, "gs": google{}, "azblob": azure{}}

type bucket struct {
	cloud
	objects *blob.Bucket
	// root is the URL of the bucket, without the prefix.
	root, prefix string
	patience     time.Duration
}

func openBucket(location string, options Options) (Store, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, prefix, _ := strings.Cut(rest, "/")
	options.Patience = cmp.Or(options.Patience, time.Minute)
	// A credential chain keeps this context for as long as it renews its tokens.
	objects, err := clouds[scheme].open(context.Background(), name, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return &bucket{clouds[scheme], objects, scheme + "://" + name, prefix, options.Patience}, nil
}

// serverOf returns the scheme and the host of an endpoint, which may lack the scheme.
func serverOf(address, scheme string) (*url.URL, bool) {
	if !strings.Contains(address, "://") {
		address = scheme + "://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, false
	}
	return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}, true
}

func (b *bucket) key(name string) string {
	return strings.TrimPrefix(path.Join("/", b.prefix, name), "/")
}

func (b *bucket) Locate(name string) string { return strings.TrimSuffix(b.root+"/"+b.key(name), "/") }

func (b *bucket) List(ctx context.Context, folder string) (files, folders []string, err error) {
	prefix := strings.TrimPrefix(b.key(folder)+"/", "/")
	err = b.retry(ctx, func() error {
		files, folders = nil, nil
		objects, failure := b.objects.List(&blob.ListOptions{Prefix: prefix, Delimiter: "/"}).All(ctx)
		for object := range objects {
			switch name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); {
			case name == "":
			case isFolder:
				folders = append(folders, name)
			default:
				files = append(files, name)
			}
		}
		return failure()
	})
	slices.Sort(files)
	slices.Sort(folders)
	return files, slices.Compact(folders), b.failure(folder, err) // A folder can end one page and begin the next.
}

// errNoObject keeps a request for an object from becoming one for its bucket.
var errNoObject = redact.Safe(errors.New("it names a bucket, and no object in it"))

func (b *bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if b.key(name) == "" {
		return nil, b.failure(name, errNoObject)
	}
	d := &download{bucket: b, ctx: ctx, file: name}
	if err := b.retry(ctx, d.connect); err != nil {
		return nil, b.failure(name, err)
	}
	return d, nil
}

// Put goes through a temporary file, so that an upload can be tried again and a failed fill stores nothing.
func (b *bucket) Put(ctx context.Context, name string, fill func(io.Writer) error) (err error) {
	if b.key(name) == "" {
		return b.failure(name, errNoObject)
	}
	staged, err := os.CreateTemp("", "fluxaudit-upload-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, staged.Close(), os.Remove(staged.Name())) }()
	if err := fill(atomicfile.Until(ctx, staged)); err != nil {
		return fmt.Errorf("%s: %w", b.Locate(name), err)
	}
	size, err := staged.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return b.failure(name, b.retry(ctx, func() error {
		return b.objects.Upload(ctx, b.key(name), io.NewSectionReader(staged, 0, size), &blob.WriterOptions{
			ContentType: cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"), BufferSize: partSize, MaxConcurrency: 2,
		})
	}))
}

// partSize bounds the memory of an upload. S3 takes no part under 5 MiB.
const partSize = 8 << 20

func (b *bucket) Remove(ctx context.Context, name string) error {
	err := b.retry(ctx, func() error { return b.objects.Delete(ctx, b.key(name)) })
	if b.answer(err).noObject {
		return nil
	}
	return b.failure(name, err)
}
