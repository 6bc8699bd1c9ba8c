package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/job"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// previewed says what a preview is about: one applier, or with no name and no file the whole change.
type previewed struct {
	namespace, name, file string
	root                  string
	bases                 []string
}

func (which previewed) isWhole() bool { return which.name == "" && which.file == "" }

func (a *app) previewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "preview [NAME]", Short: "Tell what merging a change would delete, wipe and break", Args: cobra.MaximumNArgs(1),
		Example: `  fluxaudit preview --source . --helm-releases
  fluxaudit preview --source . --root clusters/prod --base ../main -o markdown
  fluxaudit preview --source . --root clusters/prod
  fluxaudit preview apps -n flux-system --source .
  fluxaudit preview --file tenants/resourceset.yaml`,
	}
	var which previewed
	flags := command.Flags()
	flags.StringVar(&which.root, "root", "", "read no cluster, and start at the `PATH` in the checkout that Flux was bootstrapped with")
	flags.StringArrayVar(&which.bases, "base", nil, "compare with the checkout `[NAMESPACE/NAME=]DIR` from before the change (repeatable)")
	flags.StringVar(&which.file, "file", "", "the manifest `FILE` of a new or changed Kustomization, or of a ResourceSet")
	flags.StringVar(&which.file, "kustomization-file", "", "the same as --file, as flux build calls it")
	out := a.outputFlags(command, output.Names(true)...)
	s := a.selectionFlags(command)
	s.failOn = report.Error
	s.findingFlags(command, report.Effects())
	command.RunE = func(command *cobra.Command, args []string) error {
		s.definitionFile = which.file
		if err := cmp.Or(s.check(), out.check(s.input)); err != nil {
			return err
		}
		which.name = strings.Join(args, "")
		if info, err := os.Stat(which.name); err == nil && !info.IsDir() && which.file == "" && strings.Contains(which.name, ".y") {
			which.file, which.name = which.name, ""
		}
		which.name = which.name[strings.LastIndexByte(which.name, '/')+1:]
		switch {
		case len(s.cluster.Namespaces) > 1 || which.isWhole() && len(s.cluster.Namespaces) > 0:
			return usageError("-n says where one Kustomization is: name it, or give its manifest with --file")
		case which.file == "" && !s.evidence.hasSources():
			return errNeedsSource
		case which.root != "" && (!which.isWhole() || s.readsFiles() || s.allContexts || len(s.contexts) > 0):
			return usageError("--root previews the whole change with no cluster, so a name, --file, -f and --context do not go with it")
		}
		// -n says where the applier is. Its objects may be anywhere, and need not be Flux's yet.
		which.namespace = strings.Join(s.cluster.Namespaces, "")
		s.cluster.Namespaces, s.cluster.Unrelated, s.evidence.values.ForPreview = nil, true, true
		return s.preview(command.Context(), which, out)
	}
	return command
}

var errNeedsSource = usageError("a preview needs the checkout with the change: pass --source DIR")

func (s *selection) preview(ctx context.Context, which previewed, out *outputs) error {
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	change := collect.ProposalOptions{SourceOptions: s.evidence.options, File: which.file, Timeout: s.cluster.Timeout}
	for _, argument := range which.bases {
		base, err := parseCheckout("--base", argument)
		if change.Bases = append(change.Bases, base); err != nil {
			return err
		}
		for _, to := range out.destinations {
			if err := refuseOverwriteIn(base.Dir, to.path); err != nil {
				return err
			}
		}
	}
	propose := s.proposeToCluster
	if which.root != "" {
		propose = proposeFromRoot
	}
	snap, proposal, err := propose(ctx, which, change)
	if err != nil {
		return err
	}
	r, err := report.PreviewChange(snap, proposal, options)
	if err != nil {
		return err
	}
	r.Version, r.Notice = version(), s.notice()
	if err := out.write(ctx, out.destinations, true, output.Writer(ctx, r)); err != nil {
		return err
	}
	return s.conclude(r)
}

func proposeFromRoot(ctx context.Context, which previewed, change collect.ProposalOptions) (*snapshot.Snapshot, *snapshot.Proposal, error) {
	i := slices.IndexFunc(change.Checkouts, func(c collect.Checkout) bool { return c.Name == "" })
	if i < 0 {
		return nil, nil, usageError("--root is a path in the checkout, so one --source must be a plain DIR")
	}
	isIn := func(c collect.Checkout) bool {
		info, err := os.Stat(filepath.Join(c.Dir, which.root))
		return c.Name == "" && err == nil && info.IsDir()
	}
	if !isIn(change.Checkouts[i]) && !slices.ContainsFunc(change.Bases, isIn) {
		return nil, nil, usageError("--root: %s has no folder %s", change.Checkouts[i].Dir, which.root)
	}
	return collect.ProposeFrom(ctx, filepath.ToSlash(which.root), change)
}

func (s *selection) proposeToCluster(ctx context.Context, which previewed, change collect.ProposalOptions) (*snapshot.Snapshot,
	*snapshot.Proposal, error) {
	snap, err := s.readObjects(ctx)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := s.chosen(snap)
	if err = cmp.Or(err, job.RequireSomething(snap), s.addAuditLogs(ctx, snap)); err != nil {
		return nil, nil, err
	}
	candidates := slices.DeleteFunc(slices.Clone(snap.Contexts), func(c *snapshot.Context) bool {
		return c.Failure != "" || chosen != nil && !slices.Contains(chosen, c.Name)
	})
	var home *snapshot.Context
	if which.isWhole() {
		home, err = homeOfRoots(candidates)
	} else {
		home, change.Only, err = which.locate(ctx, candidates)
	}
	if err != nil {
		return nil, nil, err
	}
	if change.Only != nil && change.Only.GroupKind == snapshot.Kustomization.GroupKind && !s.evidence.hasSources() {
		return nil, nil, errNeedsSource
	}
	proposal, err := collect.Propose(ctx, snap, home, change)
	return snap, proposal, err
}

// homeOfRoots returns the one context that has Kustomizations. The others may be its spokes.
func homeOfRoots(contexts []*snapshot.Context) (*snapshot.Context, error) {
	var names []string
	homes := slices.DeleteFunc(contexts, func(c *snapshot.Context) bool {
		return !slices.ContainsFunc(c.Objects, func(o *snapshot.Object) bool { return o.GroupKind == snapshot.Kustomization.GroupKind })
	})
	for _, home := range homes {
		names = append(names, home.Name)
	}
	switch len(homes) {
	case 0:
		return nil, errors.New("no Flux Kustomization was read, so there is nothing to start from; for a preview with no cluster, pass --root")
	case 1:
		return homes[0], nil
	}
	return nil, usageError("a preview is of one cluster, and %s all run Flux; choose one with --context", commaList(names))
}

// locate finds the context of the applier, and its definition: the live one, or that in its file.
func (which previewed) locate(ctx context.Context, contexts []*snapshot.Context) (*snapshot.Context, *snapshot.Object, error) {
	wanted := snapshot.Ref{GroupKind: snapshot.Kustomization.GroupKind, Namespace: which.namespace, Name: which.name}
	var defined *snapshot.Object
	if which.file != "" {
		var err error
		if defined, err = collect.Define(ctx, &snapshot.Context{}, localFile(which.file), which.namespace, which.name); err != nil {
			return nil, nil, err
		}
		wanted = defined.Ref()
	}
	var homes []*snapshot.Context
	var applier *snapshot.Object
	var places []string
	for _, context := range contexts {
		for _, object := range context.Objects {
			if object.GroupKind == wanted.GroupKind && object.Name == wanted.Name &&
				object.Namespace == cmp.Or(wanted.Namespace, object.Namespace) && object.Details().Applier != nil {
				homes = append(homes, context)
				applier = object
				places = append(places, context.Name+"/"+object.Namespace)
			}
		}
	}
	if len(homes) == 0 && which.file != "" {
		homes = contexts
	}
	switch {
	case len(homes) == 0:
		return nil, nil, fmt.Errorf("%s was not found; give a new one with --file", wanted)
	case len(homes) > 1:
		return nil, nil, usageError("%s could be meant in several places; narrow it with --context and -n %s", wanted, commaList(places))
	case which.file == "":
		return homes[0], applier, nil
	}
	return homes[0], defined, nil
}
