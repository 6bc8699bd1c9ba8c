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
	roots, bases          []string
	offline               bool
}

func (which previewed) isWhole() bool { return which.name == "" && which.file == "" }

func (a *app) previewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "preview [NAME]", Short: "Tell what merging a change would delete, wipe and break", Args: cobra.MaximumNArgs(1),
		Example: `  fluxaudit preview
  fluxaudit preview --base origin/main --root clusters/prod -o markdown
  fluxaudit preview --source . --context prod
  fluxaudit preview apps -n flux-system --source .
  fluxaudit preview --file tenants/resourceset.yaml`,
	}
	var which previewed
	flags := command.Flags()
	flags.StringArrayVar(&which.roots, "root", nil,
		"read no cluster, and start at this `PATH` of the checkout (repeatable; default: every cluster's)")
	flags.StringArrayVar(&which.bases, "base", nil, "compare with a Git revision, or the checkout `[NAMESPACE/NAME=]DIR` (repeatable)")
	flags.BoolVar(&which.offline, "offline", false, "fetch no chart, remote base or source; one that is not in the cache or the checkout is a gap")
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
		case len(which.roots) > 0 && (!which.isWhole() || s.namesCluster()):
			return usageError("--root previews the whole change with no cluster, so a name, --file, -f and --context do not go with it")
		case which.file == "" && s.readsCluster(which) && !s.evidence.hasSources():
			return errNeedsSource
		}
		// -n says where the applier is. Its objects may be anywhere, and need not be Flux's yet.
		which.namespace = strings.Join(s.cluster.Namespaces, "")
		s.cluster.Namespaces, s.cluster.Unrelated, s.evidence.values.ForPreview = nil, true, true
		return s.preview(command.Context(), which, out)
	}
	return command
}

var errNeedsSource = usageError("a preview needs the checkout with the change: pass --source DIR")

func (s *selection) namesCluster() bool {
	return s.readsFiles() || s.allContexts || len(s.contexts) > 0
}

// readsCluster is true for a checkout that is given with nothing else to compare it with.
func (s *selection) readsCluster(which previewed) bool {
	return !which.isWhole() || s.namesCluster() || len(which.roots) == 0 && (s.kubeconfig != "" || len(which.bases) == 0 &&
		len(s.evidence.sources) > 0)
}

func (s *selection) preview(ctx context.Context, which previewed, out *outputs) error {
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	change, err := s.changeOf(which, out)
	if err != nil {
		return err
	}
	previews := make([]snapshot.Preview, 1)
	if s.readsCluster(which) {
		previews[0].Snapshot, previews[0].Proposal, err = s.proposeToCluster(ctx, which, change.ProposalOptions)
	} else {
		previews, err = collect.ProposeRepository(ctx, change)
	}
	if errors.Is(err, collect.ErrNoRoot) {
		return usageError("--root: %w", err)
	} else if err != nil {
		return err
	}
	r, err := report.PreviewClusters(previews, options)
	if err != nil {
		return err
	}
	r.Version, r.Notice = version(), s.notice()
	if err := out.write(ctx, out.destinations, true, output.Writer(ctx, r)); err != nil {
		return err
	}
	return s.conclude(r)
}

func (s *selection) changeOf(which previewed, out *outputs) (collect.RepositoryOptions, error) {
	change := collect.RepositoryOptions{Roots: which.roots, ProposalOptions: collect.ProposalOptions{
		SourceOptions: s.evidence.options, File: which.file, Timeout: s.cluster.Timeout, Online: !which.offline,
	}}
	if cache, err := os.UserCacheDir(); err == nil {
		change.CacheDir = filepath.Join(cache, "fluxaudit")
	}
	protected := []string{"."}
	if slices.ContainsFunc(change.Checkouts, func(c collect.Checkout) bool { return c.Name == "" }) || s.readsCluster(which) {
		protected = nil
	} else if len(which.bases) == 0 {
		// A pull request's job is told the branch that it merges into.
		change.SinceFork, change.Revision = true, cmp.Or(s.Getenv("GITHUB_BASE_REF"), s.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"))
	}
	for _, argument := range which.bases {
		base, err := parseCheckout("--base", argument)
		switch {
		case err == nil:
			change.Bases, protected = append(change.Bases, base), append(protected, base.Dir)
		case strings.Contains(argument, "=") || s.readsCluster(which):
			return change, err
		default:
			change.Revision = argument
		}
	}
	var refused error
	for _, to := range out.destinations {
		for _, dir := range protected {
			refused = cmp.Or(refused, refuseOverwriteIn(dir, to.path))
		}
	}
	return change, refused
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
