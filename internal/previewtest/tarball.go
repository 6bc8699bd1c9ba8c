package previewtest

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"
)

// Tarball returns a file that holds others.
func Tarball(t testing.TB, path string, files ...File) File {
	var packed strings.Builder
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	Check(t, errors.Join(archive.AddFS(os.DirFS(Checkout(t, files...))), archive.Close(), zipper.Close()))
	return File{path, packed.String()}
}
