package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
)

// RenderFiles builds the job's Kustomization from these files alone, in place of those of its tree. The job needs no Live.
func RenderFiles(ctx context.Context, job Job, files map[string][]byte) (_ []reduce.Text, err error) {
	spec, err := buildspec.Of(job.Applier.Detail.Applier.BuildSpec)
	if err != nil {
		return nil, err
	}
	original, tree := job.Tree, &Tree{lacks: job.Tree.lacks, remotes: job.Tree.remotes}
	if tree.Dir, err = makeTempDir(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tree.Remove()) }()
	if len(tree.remotes) > 0 {
		err = os.CopyFS(filepath.Join(tree.Dir, remotesFolder), os.DirFS(filepath.Join(original.Dir, remotesFolder)))
	}
	for name, text := range files {
		name = filepath.Join(tree.Dir, local(name))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, text, 0o600))
	}
	if err != nil {
		return nil, err
	}
	job.Tree = tree
	out := job.render(ctx, spec, job.variables(spec.PostBuild))
	return out.manifests, out.err
}
