package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const s3Scheme = "s3://"

// IsS3 reports whether a location is an s3:// URL.
func IsS3(location string) bool { return strings.HasPrefix(location, s3Scheme) }

// S3Options say how to reach a bucket. What they leave open comes from the usual AWS variables.
type S3Options struct {
	Endpoint string
	Getenv   func(string) string
	// Patience is how long a request that keeps failing is tried again. The default is a minute.
	Patience time.Duration
}

type bucket struct {
	name, prefix string
	patience     time.Duration
	// connect makes a client for a region, and current is the one in use.
	connect func(region string) (*minio.Client, error)
	current atomic.Pointer[regionalClient]
}

type regionalClient struct {
	*minio.Client
	region string
}

// ownPrefix begins the variables that are for the bucket alone. A credential plugin in the same pod does not see them as AWS's.
const ownPrefix = "FLUXAUDIT_S3_"

// first returns the first of the variables that is set, with the prefix or else without.
func (o S3Options) first(names ...string) string {
	for _, prefix := range []string{ownPrefix, ""} {
		for _, name := range names {
			if value := o.Getenv(prefix + name); value != "" {
				return value
			}
		}
	}
	return ""
}

func openBucket(location string, options S3Options) (Store, error) {
	name, prefix, _ := strings.Cut(strings.TrimPrefix(location, s3Scheme), "/")
	address := cmp.Or(options.Endpoint, options.first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the S3 endpoint must be an http or https URL with no user in it")
	}
	b := &bucket{name: name, prefix: strings.Trim(prefix, "/"), patience: cmp.Or(options.Patience, time.Minute)}
	keys, err := credentialsFor(endpoint.Hostname(), options.Getenv)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, errors.New("the S3 client cannot be set up: " + redact.Error(err))
	}
	b.connect = func(region string) (*minio.Client, error) {
		client, err := minio.New(endpoint.Host, &minio.Options{
			Creds: keys, Secure: endpoint.Scheme == "https", Region: region, MaxRetries: 1, Transport: stallGuard{transport, b.patience / 3},
		})
		if err != nil {
			return nil, errors.New("the S3 endpoint must be an http or https URL of a host")
		}
		client.SetS3EnableDualstack(strings.Contains(endpoint.Host, ".dualstack.")) // Those hosts go past a VPC endpoint.
		return client, nil
	}
	return b, b.moveTo(options.first("AWS_REGION", "AWS_DEFAULT_REGION"))
}

func (b *bucket) moveTo(region string) error {
	client, err := b.connect(region)
	b.current.Store(&regionalClient{client, region})
	return err
}

func (b *bucket) client() *minio.Client { return b.current.Load().Client }

// inOwnRegion does a request again if the answer says that the bucket is in another region than the pod.
func (b *bucket) inOwnRegion(request func() error) error {
	asked := b.current.Load().region
	err := request()
	answer := minio.ToErrorResponse(err)
	misdirected := answer.StatusCode == http.StatusMovedPermanently || answer.StatusCode == http.StatusBadRequest
	if !misdirected || answer.Region == "" || answer.Region == asked {
		return err
	}
	if err := b.moveTo(answer.Region); err != nil {
		return err
	}
	return request()
}

func (b *bucket) key(name string) string {
	return strings.TrimPrefix(path.Join("/", b.prefix, name), "/")
}

func (b *bucket) Locate(name string) string { return s3Scheme + path.Join(b.name, b.key(name)) }

// errorCode is the form of S3's own codes. The message beside one can quote the request.
var errorCode = regexp.MustCompile(`^[A-Z][A-Za-z]{1,50}$`)

func (b *bucket) failure(name string, err error) error {
	answer := minio.ToErrorResponse(err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
	case answer.Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case answer.StatusCode != 0:
		err = errors.New(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", answer.StatusCode, errorCode.FindString(answer.Code))))
	default:
		err = errors.New(redact.Error(err))
	}
	return fmt.Errorf("%s: %w", b.Locate(name), err)
}

func (b *bucket) List(ctx context.Context, folder string) (files, folders []string, err error) {
	prefix := strings.TrimPrefix(b.key(folder)+"/", "/")
	err = b.retry(ctx, func() error {
		files, folders = nil, nil
		for object := range b.client().ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
			switch name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); {
			case object.Err != nil:
				return object.Err
			case name == "":
			case isFolder:
				folders = append(folders, name)
			default:
				files = append(files, name)
			}
		}
		return ctx.Err()
	})
	slices.Sort(files)
	slices.Sort(folders)
	return files, folders, b.failure(folder, err)
}

func (b *bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	d := &download{bucket: b, ctx: ctx, file: name}
	if err := b.retry(ctx, d.connect); err != nil {
		return nil, b.failure(name, err)
	}
	return d, nil
}

// Put goes through a temporary file: an upload of unknown size would take hundreds of MiB in buffers, and could not be retried.
func (b *bucket) Put(ctx context.Context, name string, fill func(io.Writer) error) (err error) {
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
		_, err := b.client().PutObject(ctx, b.name, b.key(name), io.NewSectionReader(staged, 0, size), size,
			minio.PutObjectOptions{ContentType: mime.TypeByExtension(path.Ext(name)), SendContentMd5: true}) // Object Lock needs the checksum.
		return err
	}))
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	return b.failure(name, b.retry(ctx, func() error { return b.client().RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}) }))
}
