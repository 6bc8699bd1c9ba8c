package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
)

// Unpack makes a tree of an artifact, whose digest has been checked.
func Unpack(packed io.Reader, revision string) (*Tree, error) {
	tree, root, err := newTree(revision)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(tree.unpack(root, packed), root.Close()); err != nil {
		return nil, errors.Join(err, tree.Remove())
	}
	return tree, nil
}

// TreeOfFile makes a tree of one file.
func TreeOfFile(name string, content []byte) (*Tree, error) {
	tree, root, err := newTree("")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(root.WriteFile(name, content, 0o600), root.Close()); err != nil {
		return nil, errors.Join(err, tree.Remove())
	}
	return tree, nil
}

// unpack takes folders and regular files. Links are left out, so no path can lead out of the tree.
func (t *Tree) unpack(root *os.Root, packed io.Reader) error {
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return errors.New("it is not a gzipped archive")
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case !filepath.IsLocal(header.Name):
			err = fmt.Errorf("its entry %.100q leads out of its folder", header.Name)
		case header.Typeflag == tar.TypeDir:
			err = errors.Join(t.reserve(0), root.MkdirAll(path.Clean(header.Name), 0o700))
		case header.Typeflag == tar.TypeReg:
			err = t.add(root, path.Clean(header.Name), header.Size, archive)
		default:
			err = t.reserve(header.Size)
		}
		if err != nil {
			return err
		}
	}
}
