package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

func (a *app) snapshotCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "snapshot -o FILE", Short: "Save what a report needs, to report on later or elsewhere", Args: cobra.NoArgs,
		Example: `  fluxaudit snapshot --context 'prod-*' -o monday.snapshot
  fluxaudit snapshot --all-contexts --shard 0/4 -o s3://audit/inbox/shard-0.snapshot`,
	}
	var location string
	command.Flags().StringVarP(&location, "output", "o", "", "the `FILE` to write, an s3://, gs:// or azblob:// URL, or - for standard output")
	in := a.inputFlags(command)
	in.shardFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if location == "" || location == "-" && isTerminal(a.Stdout) {
			return usageError("name the snapshot's file with -o")
		}
		if err := in.check(); err != nil {
			return err
		}
		put, err := in.destination(location)
		if err != nil {
			return err
		}
		return in.snapshot(command.Context(), put)
	}
	return command
}

type putter func(context.Context, func(io.Writer) error) error

func (in *input) destination(location string) (putter, error) {
	switch {
	case location == "-":
		return func(_ context.Context, fill func(io.Writer) error) error { return fill(in.Stdout) }, nil
	case store.CheckLocation(location) != nil || store.IsBucket(location):
		object, err := in.storeAt(location)
		return func(ctx context.Context, fill func(io.Writer) error) error { return object.Put(ctx, "", fill) }, err
	}
	return func(ctx context.Context, fill func(io.Writer) error) error {
		return atomicfile.Write(ctx, location, fill)
	}, in.checkOutputFile(location)
}

func (in *input) snapshot(ctx context.Context, put putter) error {
	if in.readsFiles() && len(in.cluster.Namespaces) > 0 {
		return usageError("-n narrows what is read from a cluster; with -f, give it to report instead")
	}
	snap, err := in.read(ctx)
	if err != nil {
		return err
	}
	chosen, err := in.chosen(snap)
	if err != nil {
		return err
	}
	snap.Contexts = slices.DeleteFunc(snap.Contexts, func(c *snapshot.Context) bool { return chosen != nil && !slices.Contains(chosen, c.Name) })
	if err := put(ctx, func(w io.Writer) error { return snapshot.Write(w, snap) }); err != nil {
		return err
	}
	coverage, objects := report.CoverageOf(snap), 0
	for _, c := range coverage {
		objects += c.Objects
	}
	in.say(slog.LevelInfo, fmt.Sprintf("snapshot written: contexts %d, objects %d", len(coverage), objects))
	return in.requireComplete(coverage)
}
