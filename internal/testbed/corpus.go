// Package testbed gives tests and the benchmark real parts to run against: API servers, the servers of buckets,
// and clusters recorded under the real Flux controllers. Every server listens on loopback only.
package testbed

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

//go:embed testdata/corpus.tar.gz
var corpus []byte

// UnpackCorpus writes the recordings into a folder, as verdicts/, incidents/, four-nights/, one-merge/ and hand-edits/.
func UnpackCorpus(dir string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(corpus))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		name := filepath.Join(dir, header.Name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content, 0o644)); err != nil {
			return err
		}
	}
}

// ReadList returns the items of a JSON List.
func ReadList(path string) ([]unstructured.Unstructured, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	err = list.UnmarshalJSON(text)
	return list.Items, err
}
