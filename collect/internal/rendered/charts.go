package rendered

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/fluxaudit/fluxaudit/collect/internal/artifact"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// sharedChart is loaded once, however many releases and clusters use it.
type sharedChart struct {
	key string
	// changed is when Git last changed it, if it is from a checkout.
	changed int64
	// overruns counts the renderings that did not finish.
	overruns atomic.Int32

	mu     sync.Mutex
	loaded *chart.Chart
	// failures are by origin, since another source may serve the same chart whole.
	failures map[string]error
}

func (all *Releases) share(key string) (shared *sharedChart, isNew bool) {
	isNew = all.charts[key] == nil
	if isNew {
		all.charts[key] = &sharedChart{key: key, failures: map[string]error{}}
	}
	return all.charts[key], isNew
}

func (j *job) releasedChart(ctx context.Context) (*chart.Chart, error) {
	shared := j.chart
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.loaded == nil && shared.failures[j.origin] == nil {
		shared.loaded, shared.failures[j.origin] = j.load(ctx)
	}
	if shared.loaded == nil {
		return nil, shared.failures[j.origin]
	}
	return j.asReleased(shared.loaded)
}

// fromArtifact gives the job its chart if an artifact can be tried for.
func (all *Releases) fromArtifact(j *job) error {
	served := j.chartSource()
	if served == nil || served.Details().Artifact == nil || !all.Artifacts.Serves(j.home) {
		return nil
	}
	if !j.isOf(served) {
		return j.otherChart()
	}
	if j.mayBePackedAgain() {
		j.trustAtMost(declaredFields)
	}
	j.chart, _ = all.share(served.Detail.Artifact.Digest)
	j.origin = j.home.Name + " " + served.Ref().String()
	j.load = func(ctx context.Context) (loaded *chart.Chart, err error) {
		err = all.Artifacts.Download(ctx, j.home, served.Detail.Artifact, func(packed io.Reader) (err error) {
			loaded, err = chart.FromArchive(packed)
			return err
		})
		if err != nil && !errors.Is(err, artifact.ErrUnreached) {
			all.Artifacts.Miss(j.home, served.Ref(), err)
			err = fmt.Errorf("the artifact of %s could not be used: %w", served.Ref(), err)
		}
		return loaded, err
	}
	return nil
}

// mayBePackedAgain reports whether the artifact is newer than the release, and of a folder that can change under one version.
// A restart of source-controller packs it again.
func (r *release) mayBePackedAgain() bool {
	made := r.helmChart()
	return made.Spec.SourceRef.Kind != sourcev1.HelmRepositoryKind && made.Spec.ReconcileStrategy != sourcev1.ReconcileStrategyRevision &&
		made.Status.Artifact != nil && made.Status.Artifact.LastUpdateTime.After(r.latest.LastDeployed.Time)
}

// fromCheckout gives the job its chart if a checkout holds it.
func (all *Releases) fromCheckout(j *job) error {
	made := j.helmChart()
	spec := made.Spec
	if spec.SourceRef.Kind == "" || spec.SourceRef.Kind == sourcev1.HelmRepositoryKind {
		return nil
	}
	kind := snapshot.GroupKind{Group: snapshot.SourceGroup, Kind: spec.SourceRef.Kind}
	dir, got := all.Checkout(j.home, snapshot.Ref{GroupKind: kind, Namespace: made.Namespace, Name: spec.SourceRef.Name}, spec.Chart)
	if errors.Is(got.Err, source.ErrCheckout) {
		return got.Err
	}
	if got.Tree != nil && got.Err == nil {
		all.fromTree(j, dir, got.Tree, spec)
	}
	return nil
}

func (all *Releases) fromTree(j *job, checkout string, tree *source.Tree, spec sourcev1.HelmChartSpec) {
	shared, isNew := all.share(fmt.Sprintf("%q %q %q %t", tree.Dir, spec.Chart, spec.ValuesFiles, spec.IgnoreMissingValuesFiles))
	if isNew && checkout != "" {
		for _, name := range append(spec.ValuesFiles, spec.Chart) {
			shared.changed = max(shared.changed, source.LastChange(checkout, name).Unix())
		}
	}
	if shared.changed > j.latest.LastDeployed.Unix() {
		j.trustAtMost(declaredFields)
	}
	j.chart, j.origin = shared, ""
	j.load = func(context.Context) (*chart.Chart, error) {
		files := chart.Source{Files: os.DirFS(tree.Dir)}
		loaded, err := files.Load(spec.Chart)
		if err != nil {
			return nil, err
		}
		return loaded.WithValuesFiles(&files, spec.ValuesFiles, spec.IgnoreMissingValuesFiles)
	}
}
