package collect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/rendered"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// longestBuild bounds one Kustomization's. kustomize cannot be stopped, and builds one thing at a time, so after that the others get a second each.
const longestBuild = 2 * time.Minute

func (s *sources) buildAll(ctx context.Context, home *snapshot.Context, done func()) error {
	var earlier *rendered.Earlier
	if s.Earlier != nil {
		earlier = rendered.NewEarlier(s.snap.Contexts, s.Earlier.Contexts)
	}
	stages, variables := inStages(s.kustomizationsIn(home))
	for _, stage := range stages {
		if err := s.buildStage(ctx, home, stage, variables, earlier, done); err != nil {
			return err
		}
	}
	return nil
}

// inStages puts the Kustomizations that substitute from a ConfigMap or a Secret after those whose sources may hold it.
func inStages(all []*snapshot.Object) (stages [][]*snapshot.Object, variables map[snapshot.Ref]map[string]string) {
	var first, later, last []*snapshot.Object
	variables = map[snapshot.Ref]map[string]string{}
	wanted := map[string]bool{}
	for _, object := range all {
		from, _ := buildspec.Inputs(object.Detail.Applier.BuildSpec, object.Namespace)
		for _, ref := range from {
			variables[ref], wanted[ref.InventoryID()] = nil, true
		}
		if len(from) == 0 {
			first = append(first, object)
		} else {
			later = append(later, object)
		}
	}
	stages = append(stages, first)
	for _, object := range later {
		inventory := object.Detail.Applier.Inventory
		if inventory == nil || slices.ContainsFunc(inventory, func(id string) bool { return wanted[id] }) {
			stages = append(stages, []*snapshot.Object{object})
		} else {
			last = append(last, object)
		}
	}
	return append(stages, last), variables
}

// buildStage builds on every core. Each build fills in its own copy of the variables.
func (s *sources) buildStage(ctx context.Context, home *snapshot.Context, stage []*snapshot.Object, variables map[snapshot.Ref]map[string]string,
	earlier *rendered.Earlier, done func(),
) (err error) {
	var builds errgroup.Group
	builds.SetLimit(runtime.GOMAXPROCS(0))
	var filled []map[snapshot.Ref]map[string]string
	for i := 0; i < len(stage) && err == nil; i++ {
		job := source.Job{
			Reducer: reduce.Reducer{Applier: stage[i], Variables: maps.Clone(variables), Live: s.finder(home, stage[i]), AllValues: s.ShowValues},
			Options: source.Options{Given: s.Variables},
		}
		var build func()
		build, err = s.prepare(ctx, home, job, earlier)
		filled = append(filled, job.Variables)
		builds.Go(func() error {
			if build != nil {
				build()
			}
			done()
			return nil
		})
	}
	_ = builds.Wait() // No task fails.
	for _, own := range filled {
		maps.DeleteFunc(own, func(_ snapshot.Ref, data map[string]string) bool { return data == nil })
		maps.Copy(variables, own)
	}
	return cmp.Or(err, ctx.Err())
}

// prepare returns the work of building, or nil if there are no files, or if the last run's build still holds. earlier may be nil.
func (s *sources) prepare(ctx context.Context, home *snapshot.Context, job source.Job, earlier *rendered.Earlier) (build func(), err error) {
	applier := job.Applier.Detail.Applier
	got := s.treeFor(ctx, home, *applier.Source)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(got.Err, source.ErrCheckout):
		return nil, got.Err
	case got.Err != nil:
		applier.Build = &snapshot.Build{Failure: "the artifact of " + applier.Source.String() + " could not be used: " + got.Err.Error()}
		return nil, nil //nolint:nilerr // It costs this applier's evidence alone.
	case got.Tree == nil:
		return nil, nil
	}
	job.Tree = got.Tree
	takeLiveVariables(home, job.Applier, job.Variables)
	inputs := s.inputsOf(job, home, earlier)
	if inputs != "" {
		if last := earlier.Build(job.Applier, home, inputs); last != nil {
			applier.Build = last
			return nil, nil
		}
	}
	return func() {
		applier.Build = s.buildInTime(ctx, job)
		if inputs != "" && isAllListed(applier.Build, applier.Inventory) {
			rendered.Stamp(applier.Build, inputs)
		}
	}, nil
}

func (s *sources) buildInTime(ctx context.Context, job source.Job) *snapshot.Build {
	limit, failure := longestBuild, "it did not finish within the limit of 2 minutes"
	if s.overran.Load() {
		limit, failure = time.Second, "it was not built, because another Kustomization's build has not finished"
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	build := source.Build(ctx, job)
	if ctx.Err() != nil && build.Failure != "" {
		s.overran.Store(true)
		build.Failure = failure
	}
	return build
}

// inputsOf returns a digest of all that a build depends on, or "" if it must be made anew: a folder has no digest,
// and a build that holds another's variables gives them only when it runs.
func (s *sources) inputsOf(job source.Job, home *snapshot.Context, earlier *rendered.Earlier) string {
	object, spec := job.Applier, job.Applier.Detail.Applier
	from := home.Find(*spec.Source)
	if earlier == nil || spec.Remote || len(s.Checkouts)+len(s.SourceOptions.Remotes) > 0 || from == nil || from.Details().Artifact == nil {
		return ""
	}
	for ref := range job.Variables {
		if live := home.Find(ref); (live == nil || live.Details().Content == nil) && slices.Contains(spec.Inventory, ref.InventoryID()) {
			return ""
		}
	}
	buildSpec, _ := buildspec.Of(spec.BuildSpec) // The build reports the error.
	facts := []any{
		from.Detail.Artifact, from.Flags, object.Flags, spec.Path, buildSpec, spec.Common, spec.Decrypts, spec.Failure, job.Given, job.AllValues,
	}
	variables, _ := buildspec.Inputs(spec.BuildSpec, object.Namespace)
	for _, ref := range variables {
		facts = append(facts, job.Variables[ref] == nil, job.Variables[ref])
	}
	text, err := json.Marshal(facts, json.Deterministic(true))
	if err != nil {
		return ""
	}
	return earlier.Inputs(object, home, object.Detail.UID, string(text))
}

// isAllListed reports whether the inventory names every object that the build was compared with.
func isAllListed(build *snapshot.Build, inventory []string) bool {
	listed := make(map[string]bool, len(inventory))
	for _, id := range inventory {
		listed[id] = true
	}
	return build.Failure == "" && !slices.ContainsFunc(build.Manifests, func(m snapshot.Manifest) bool { return !listed[m.InventoryID()] })
}

// takeLiveVariables prefers a ConfigMap in the cluster to a built one, since that is what the controller reads.
func takeLiveVariables(home *snapshot.Context, kustomization *snapshot.Object, variables map[snapshot.Ref]map[string]string) {
	from, _ := buildspec.Inputs(kustomization.Detail.Applier.BuildSpec, kustomization.Namespace)
	for _, ref := range from {
		var content map[string]any
		if live := home.Find(ref); live != nil && !ref.IsSecret() && json.Unmarshal(live.Details().Content, &content) == nil {
			variables[ref] = buildspec.VariablesIn(content, false)
		}
	}
}
