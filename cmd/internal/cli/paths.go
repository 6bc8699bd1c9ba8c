package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect"
)

// splitName reads [NAME=]PATH. A path that exists is never split, since a file's name may hold an equals sign.
func splitName(argument string) (name, location string) {
	name, location, named := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !named || strings.Contains(name, "://") {
		return "", argument
	}
	return name, location
}

// isSnapshotOrDump skips what often lies beside them in a folder.
func isSnapshotOrDump(name string) bool {
	return !slices.Contains([]string{".md", ".csv", ".xlsx", ".log", ".prom", ".sh", ".pdf", ".html"}, strings.ToLower(path.Ext(name)))
}

func (in *input) storeAt(location string) (store.Store, error) {
	return store.At(location, store.Options{S3Endpoint: in.s3Endpoint, Getenv: in.Getenv})
}

// expand turns arguments into files. From a folder it takes those that pass the test, and those of its subfolders
// if nested is set or the argument names its context.
func (in *input) expand(ctx context.Context, arguments []string, wanted func(name string) bool, nested bool) (files []collect.File, err error) {
	for _, argument := range arguments {
		name, location := splitName(argument)
		found, err := in.filesAt(ctx, location, wanted, nested || name != "")
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if name != "" {
				file.Context = name
			}
			files = append(files, file)
		}
	}
	return files, nil
}

func localFile(name string) collect.File {
	return collect.File{Path: name, Open: func() (io.ReadCloser, error) { return os.Open(name) }}
}

func (in *input) filesAt(ctx context.Context, location string, wanted func(string) bool, nested bool) (files []collect.File, err error) {
	if location == "-" {
		return []collect.File{{Path: "stdin", Open: func() (io.ReadCloser, error) { return interruptible(ctx, in.Stdin), nil }}}, nil
	}
	if info, err := os.Stat(location); !store.IsBucket(location) && (err != nil || !info.IsDir()) {
		// A shell does not expand the glob in NAME=logs/*.gz.
		matches, _ := filepath.Glob(location)
		if err == nil || len(matches) == 0 {
			return []collect.File{localFile(location)}, err
		}
		for _, match := range matches {
			files = append(files, localFile(match))
		}
		return files, nil
	}
	return in.filesIn(ctx, location, wanted, nested)
}

// filesIn lists a folder, or a prefix or an object in a bucket.
func (in *input) filesIn(ctx context.Context, location string, wanted func(string) bool, nested bool) (files []collect.File, err error) {
	folder, err := in.storeAt(location)
	if err != nil {
		return nil, err
	}
	names, folders, err := folder.List(ctx, "")
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(names, archive.ManifestFile) && slices.Contains(names, archive.SnapshotFile):
		names, folders = []string{archive.SnapshotFile}, nil
	case len(names)+len(folders) == 0 && store.IsBucket(location) && !strings.HasSuffix(location, "/"):
		names = []string{""} // It is one object, and no prefix.
	}
	if nested {
		below, err := filesBelow(ctx, folder, "", folders)
		if err != nil {
			return nil, err
		}
		names = append(names, below...)
	}
	for _, name := range names {
		if !strings.HasPrefix(path.Base(name), ".") && wanted(name) || name == "" {
			open := func() (io.ReadCloser, error) { return folder.Open(ctx, name) }
			files = append(files, collect.File{Path: folder.Locate(name), Open: open, InFolder: name != ""})
		}
	}
	if len(files) == 0 && nested {
		return nil, fmt.Errorf("%s holds no files to read", location)
	} else if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no files to read; for a support bundle, whose subfolders are all one cluster, pass NAME=%[1]s", location)
	}
	return files, nil
}

// interruptible lets a read of standard input, which may never return, end with ctx.
func interruptible(ctx context.Context, r io.Reader) io.ReadCloser {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.CopyBuffer(in, struct{ io.Reader }{r}, make([]byte, 256<<10))
		stop()
		in.CloseWithError(err)
	}()
	return out
}

// filesBelow lists the files in some subfolders of a folder, and in theirs. Hidden folders are left out.
func filesBelow(ctx context.Context, root store.Store, parent string, folders []string) (all []string, err error) {
	const deepest = 24 // Azure's storage export alone is 15 deep.
	for _, name := range folders {
		if strings.HasPrefix(name, ".") || strings.Count(parent, "/") >= deepest {
			continue
		}
		folder := path.Join(parent, name)
		files, inner, err := root.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			all = append(all, path.Join(folder, file))
		}
		below, err := filesBelow(ctx, root, folder, inner)
		if err != nil {
			return nil, err
		}
		all = append(all, below...)
	}
	return all, nil
}
