package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/job"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// previewed says which applier a preview is about.
type previewed struct{ namespace, name, file string }

func (a *app) previewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "preview [NAME]", Short: "Tell what applying local manifests would take, wipe, drop and prune", Args: cobra.MaximumNArgs(1),
		Example: `  fluxaudit preview apps -n flux-system --source .
  fluxaudit preview apps --source . -f monday.snapshot -o markdown --fail-on error
  fluxaudit preview --file clusters/prod/new-app.yaml --source .
  fluxaudit preview --file tenants/resourceset.yaml`,
	}
	var which previewed
	command.Flags().StringVar(&which.file, "file", "", "the manifest `FILE` of a new or changed Kustomization, or of a ResourceSet")
	command.Flags().StringVar(&which.file, "kustomization-file", "", "the same as --file, as flux build calls it")
	out := a.outputFlags(command, slices.DeleteFunc(render.Formats(), func(format render.Format) bool { return !format.Info().Previews })...)
	s := a.selectionFlags(command)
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
		if which.name == "" && which.file == "" || len(s.cluster.Namespaces) > 1 {
			return usageError("name one Kustomization, or give its manifest with --file")
		}
		// -n says where the applier is. Its objects may be anywhere, and need not be Flux's yet.
		which.namespace = strings.Join(s.cluster.Namespaces, "")
		s.cluster.Namespaces = nil
		s.cluster.Unrelated = true
		return s.preview(command.Context(), which, out)
	}
	return command
}

var errNeedsSource = usageError("a Kustomization's preview needs its checkout: pass --source DIR")

func (s *selection) preview(ctx context.Context, which previewed, out *outputs) error {
	if which.file == "" && !s.evidence.hasSources() {
		return errNeedsSource
	}
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	snap, err := s.readObjects(ctx)
	if err != nil {
		return err
	}
	chosen, err := s.chosen(snap)
	if err = cmp.Or(err, job.RequireSomething(snap)); err != nil {
		return err
	}
	candidates := slices.DeleteFunc(slices.Clone(snap.Contexts), func(c *snapshot.Context) bool {
		return c.Failure != "" || chosen != nil && !slices.Contains(chosen, c.Name)
	})
	home, applier, err := which.locate(ctx, candidates)
	if err != nil {
		return err
	}
	if applier.GroupKind == snapshot.Kustomization.GroupKind {
		applier.Detail.Applier.Build = nil // A snapshot's own build is not the one asked about.
		if err := s.addEvidence(ctx, snap, applier); err != nil {
			return err
		}
		if applier.Detail.Applier.Build == nil {
			return errNeedsSource
		}
	}
	r, err := report.Preview(snap, home.Name, applier.Ref(), options)
	if err != nil {
		return err
	}
	r.Version, r.Notice = version(), s.notice()
	if err := out.write(ctx, out.destinations, true, output.Writer(ctx, r)); err != nil {
		return err
	}
	return s.conclude(r)
}

// locate finds the applier in one of the contexts, or defines it there from its file.
func (which previewed) locate(ctx context.Context, contexts []*snapshot.Context) (*snapshot.Context, *snapshot.Object, error) {
	wanted := snapshot.Ref{GroupKind: snapshot.Kustomization.GroupKind, Namespace: which.namespace, Name: which.name}
	if which.file != "" {
		defined, err := collect.Define(ctx, &snapshot.Context{}, localFile(which.file), which.namespace, which.name)
		if err != nil {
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
	applier, err := collect.Define(ctx, homes[0], localFile(which.file), which.namespace, which.name)
	return homes[0], applier, err
}
