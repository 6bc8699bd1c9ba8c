package testbed

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
)

// Tarball packs files as an artifact or a chart is packed.
func Tarball(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	err := errors.Join(archive.AddFS(files), archive.Close(), zipper.Close())
	return packed.Bytes(), err
}
