// Package store keeps named files in a folder or under a prefix in a bucket of S3, Google Cloud Storage or Azure Blob Storage.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
)

// Store holds files under slash-separated names. A file is whole or absent.
type Store interface {
	// List returns the names of the files and of the folders directly in a folder, sorted. One that is absent is empty.
	List(ctx context.Context, folder string) (files, folders []string, err error)
	// Open fails with fs.ErrNotExist if there is no such file.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Put may call fill more than once.
	Put(ctx context.Context, name string, fill func(io.Writer) error) error
	// Remove deletes a file, if it is there, and its folder if that is then empty.
	Remove(ctx context.Context, name string) error
	// Locate returns the path or URL of a name.
	Locate(name string) string
}

// ErrBadLocation reports a location that is neither a path nor the URL of a bucket.
var ErrBadLocation = errors.New("it must be a path, or s3://, gs:// or azblob://BUCKET/PREFIX with no credentials in it")

var otherScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+:/`)

// IsBucket reports whether a location is an s3://, gs:// or azblob:// URL.
func IsBucket(location string) bool {
	scheme, _, isURL := strings.Cut(location, "://")
	return isURL && clouds[scheme] != nil
}

// CheckLocation refuses a URL that would be taken for a folder, or that holds credentials.
func CheckLocation(location string) error {
	_, rest, _ := strings.Cut(location, "://")
	name, _, _ := strings.Cut(rest, "/")
	if IsBucket(location) && (name == "" || strings.ContainsAny(name, ":@") || strings.ContainsAny(rest, "?#")) ||
		!IsBucket(location) && otherScheme.MatchString(location) {
		scheme, _, _ := strings.Cut(location, ":")
		return fmt.Errorf("%s://...: %w", scheme, ErrBadLocation)
	}
	return nil
}

// At returns the store at a folder's path or a bucket's URL.
func At(location string, options Options) (Store, error) {
	if err := CheckLocation(location); err != nil {
		return nil, err
	}
	if IsBucket(location) {
		return openBucket(location, options)
	}
	return folder(location), nil
}

type folder string

func (f folder) Locate(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) List(_ context.Context, name string) (files, folders []string, err error) {
	entries, err := os.ReadDir(f.Locate(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return files, folders, err
}

func (f folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.Locate(name))
}

func (f folder) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		err := os.MkdirAll(f.Locate(path.Dir(name)), 0o777)
		if err == nil {
			err = atomicfile.Write(ctx, f.Locate(name), fill)
		}
		// Another run may have removed the folder while it was empty, or swept the pending file.
		if !errors.Is(err, fs.ErrNotExist) || attempt == attempts {
			return err
		}
	}
}

func (f folder) Remove(_ context.Context, name string) error {
	if err := os.Remove(f.Locate(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if parent := path.Dir(name); parent != "." {
		_ = os.Remove(f.Locate(parent)) // It fails, rightly, while anything is left in it.
	}
	return nil
}
