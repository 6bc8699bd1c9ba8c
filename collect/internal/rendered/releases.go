package rendered

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/artifact"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// Releases renders the HelmReleases whose stored releases are not at hand.
type Releases struct {
	Artifacts *artifact.Downloader
	// Checkout returns the folder that was given for a source, and a copy of it in which that path is wanted. The tree is nil if there is none.
	Checkout func(home *snapshot.Context, ref snapshot.Ref, wanted string) (string, source.Fetched)
	// Earlier holds the builds of the last run.
	Earlier *Earlier
	// AllValues keeps every changed value that cannot be secret.
	AllValues bool
	// Timeout bounds each rendering. It is chart.DefaultTimeout if it is zero.
	Timeout time.Duration
	// KeepsChart, if set, tells the rendered releases for which ChartOf will be called. The other charts leave memory.
	KeepsChart func(home *snapshot.Context, release *snapshot.Object) bool

	jobs     []*job
	charts   map[string]*sharedChart
	clusters map[*snapshot.Context]chart.Cluster
}

// job is one release, with its chart.
type job struct {
	*release
	chart *sharedChart
	// load gets the chart from the release's own source, which origin names.
	load   func(context.Context) (*chart.Chart, error)
	origin string
	inputs string
}

func (all *Releases) newJob(object *snapshot.Object, home, target *snapshot.Context) *job {
	r := newRelease(object, home, target)
	if r == nil {
		return nil
	}
	if all.clusters == nil {
		all.charts, all.clusters = map[string]*sharedChart{}, map[*snapshot.Context]chart.Cluster{}
	}
	if _, known := all.clusters[target]; !known {
		all.clusters[target] = clusterOf(target)
	}
	return &job{release: r}
}

// Add notes a HelmRelease that applies to the target cluster. Its error is that of a checkout that cannot be read.
func (all *Releases) Add(object *snapshot.Object, home, target *snapshot.Context) error {
	j := all.newJob(object, home, target)
	if j == nil {
		return nil
	}
	// The artifact is the very chart that was released. A checkout may have moved on under the same version.
	err := all.fromArtifact(j)
	if j.chart == nil {
		if err := all.fromCheckout(j); err != nil {
			return err
		}
	}
	if j.chart != nil {
		err = j.confirm()
	}
	switch {
	case err != nil:
		object.Detail.Applier.Build = failed(err)
	case j.chart != nil && !all.reuse(j):
		all.jobs = append(all.jobs, j)
	}
	return nil
}

func failed(err error) *snapshot.Build { return &snapshot.Build{Rendered: true, Failure: err.Error()} }

func (all *Releases) reuse(j *job) bool {
	if all.Earlier == nil {
		return false
	}
	// The digest of the release stands for its values, and for all else that the status has confirmed.
	cluster := all.clusters[j.target]
	j.inputs = all.Earlier.Inputs(j.object, j.target, j.latest.Digest, j.chart.key, fmt.Sprint(j.trust, all.AllValues), cluster.Version,
		strings.Join(cluster.APIs, " "))
	j.object.Detail.Applier.Build = all.Earlier.Build(j.object, j.home, j.inputs)
	return j.object.Detail.Applier.Build != nil
}

// ChartOf returns the chart of a HelmRelease's latest release, and the cluster as templates see it. The chart is nil if it is not at hand.
func (all *Releases) ChartOf(ctx context.Context, object *snapshot.Object, home, target *snapshot.Context) (*chart.Chart, chart.Cluster) {
	j := all.newJob(object, home, target)
	if j == nil {
		return nil, chart.Cluster{}
	}
	for _, find := range []func(*job) error{all.fromArtifact, all.fromCheckout} {
		if find(j) != nil || j.chart == nil {
			continue
		}
		if released, err := j.releasedChart(ctx); err == nil {
			return released, all.clusters[target]
		}
	}
	return nil, all.clusters[target]
}

// Render gives each release its build, and calls done after each, from any goroutine. The error is a checkout's, or the context's.
func (all *Releases) Render(ctx context.Context, done func()) error {
	unreached := all.renderJobs(ctx, done)
	for _, j := range unreached {
		j.chart, j.inputs = nil, ""
		if err := all.fromCheckout(j); err != nil {
			return err
		}
		if j.chart != nil {
			all.jobs = append(all.jobs, j)
		}
	}
	all.renderJobs(ctx, func() {})
	return ctx.Err()
}

// renderJobs takes the releases chart by chart, so that few charts are in memory at once. It returns those whose artifact no route leads to.
func (all *Releases) renderJobs(ctx context.Context, done func()) (unreached []*job) {
	jobs, kept := all.jobs, make([]*sharedChart, len(all.jobs))
	for _, j := range jobs {
		delete(all.charts, j.chart.key)
	}
	all.jobs = nil
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(a.chart.key, b.chart.key) })
	reducer := reduce.Releases{AllValues: all.AllValues}
	parallel.EachWith(ctx, jobs, reducer, func(reducer *reduce.Releases, i int, j *job) {
		defer done()
		if !all.render(ctx, j, reducer) {
			return
		}
		jobs[i] = nil
		if all.KeepsChart != nil && all.KeepsChart(j.home, j.object) {
			kept[i] = j.chart
		}
	})
	for _, shared := range kept {
		if shared != nil {
			all.charts[shared.key] = shared
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return j == nil })
}

func (all *Releases) render(ctx context.Context, j *job, reducer *reduce.Releases) (reached bool) {
	rendering, err := all.rendering(ctx, j)
	switch applier := j.object.Detail.Applier; {
	case errors.Is(err, artifact.ErrUnreached):
		return false
	case err != nil:
		applier.Build = failed(err)
	default:
		applier.Build = j.build(rendering, reducer)
		Stamp(applier.Build, j.inputs)
	}
	return true
}

func (all *Releases) rendering(ctx context.Context, j *job) (*chart.Rendering, error) {
	const mostOverruns = 2 // Or one such chart would hold up the audit once for each of its releases.
	released, err := j.releasedChart(ctx)
	if err != nil {
		return nil, err
	}
	if j.chart.overruns.Load() >= mostOverruns {
		return nil, &chart.Failure{Cause: chart.TooSlow}
	}
	rendering, err := released.Render(ctx, chart.Request{
		Release: j.HelmRelease, Values: j.values, Cluster: all.clusters[j.target], Revision: j.latest.Version, SkipCRDs: true, Timeout: all.Timeout,
	})
	if failure, _ := errors.AsType[*chart.Failure](err); failure != nil && failure.Cause == chart.TooSlow {
		j.chart.overruns.Add(1)
	}
	return rendering, err
}

func clusterOf(target *snapshot.Context) chart.Cluster {
	cluster := chart.Cluster{Version: target.Version, MayHaveChanged: true}
	served := map[snapshot.Type]bool{}
	for _, kind := range target.Kinds {
		for _, version := range kind.Versions {
			served[snapshot.Type{GroupKind: kind.GroupKind, Version: version}] = true
		}
	}
	for _, object := range target.Objects {
		served[*object.Type] = true
	}
	for kind := range served {
		api := strings.TrimPrefix(kind.Group+"/"+kind.Version, "/")
		cluster.APIs = append(cluster.APIs, api, api+"/"+kind.Kind)
	}
	slices.Sort(cluster.APIs)
	cluster.APIs = slices.Compact(cluster.APIs)
	return cluster
}
