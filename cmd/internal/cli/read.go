package cli

import (
	"context"
	"slices"

	"github.com/fluxaudit/fluxaudit/cmd/internal/demo"
	"github.com/fluxaudit/fluxaudit/cmd/internal/job"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/kubeconfig"
	"github.com/fluxaudit/fluxaudit/report"
)

// read takes the snapshot, with the evidence that was offered.
func (in *input) read(ctx context.Context) (*snapshot.Snapshot, error) {
	snap, err := in.readObjects(ctx)
	if err == nil {
		err = job.RequireSomething(snap)
	}
	if err == nil {
		err = in.addEvidence(ctx, snap)
	}
	return snap, err
}

func (in *input) readObjects(ctx context.Context) (*snapshot.Snapshot, error) {
	switch {
	case in.demo:
		return collect.Files(ctx, demo.Files(), collect.FileOptions{Now: in.Now()})
	case in.readsFiles():
		options := in.files
		options.Now, options.Values = in.Now(), in.evidence.values
		if in.maxAge > 0 {
			options.NotBefore = in.Now().Add(-in.maxAge)
		}
		return in.readFiles(ctx, in.from, options)
	}
	return in.readClusters(ctx)
}

func (in *input) readFiles(ctx context.Context, arguments []string, options collect.FileOptions) (*snapshot.Snapshot, error) {
	files, err := in.expand(ctx, arguments, isSnapshotOrDump, false)
	if err != nil {
		return nil, err
	}
	return collect.Files(ctx, files, options)
}

func (in *input) readClusters(ctx context.Context) (*snapshot.Snapshot, error) {
	clusters, err := kubeconfig.Load(in.kubeconfig, in.clusterName)
	if err != nil {
		return nil, err
	}
	names := clusters.Contexts()
	switch {
	case len(in.contexts) > 0:
		if names, err = in.matching(names); err != nil {
			return nil, err
		}
	case in.allContexts:
	case clusters.Current() == "":
		return nil, usageError("the kubeconfig has no current context; pass --context or --all-contexts")
	default:
		names = []string{clusters.Current()}
	}
	var share *snapshot.Shard
	if in.shard.count > 0 {
		names, share = in.shard.share(names)
	}
	options := in.cluster
	in.evidence.applyTo(&options)
	options.UserAgent, options.Stderr = "fluxaudit/"+version(), in.pluginOutput()
	if isTerminal(in.Stdin) {
		options.Terminal = in.Stdin
	}
	if isTerminal(in.Stderr) {
		meter := &progress{out: in.stderr, contexts: len(names)}
		options.Progress = meter.add
		defer meter.clear()
	}
	snap, err := collect.Clusters(ctx, clusters, names, options)
	snap.Shard = share
	return snap, err
}

// matching returns the names that --context picks. A pattern that picks none is a mistake, and not an empty fleet.
func (in *input) matching(names []string) ([]string, error) {
	var picked []string
	for _, pattern := range in.contexts {
		matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !report.Pattern(pattern).Matches(name) })
		if len(matches) == 0 {
			return nil, usageError("no context matches %q; there are %s", pattern, commaList(names))
		}
		picked = append(picked, matches...)
	}
	slices.Sort(picked)
	return slices.Compact(picked), nil
}

// chosen returns the contexts to report on, or nil for all. From files the others are still consulted.
func (in *input) chosen(snap *snapshot.Snapshot) ([]string, error) {
	if !in.readsFiles() {
		return nil, nil
	}
	names := make([]string, len(snap.Contexts))
	for i, context := range snap.Contexts {
		names[i] = context.Name
	}
	return in.matching(names)
}
