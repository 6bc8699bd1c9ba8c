package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain [KIND/NAME]", Short: "Tell who owns each field of an object, and whether an edit would survive", Args: cobra.MaximumNArgs(2),
		Example: `  fluxaudit explain ks/apps -n flux-system
  fluxaudit explain deploy/web -n shop --field spec.replicas --as kubectl --subresource scale
  fluxaudit explain --field spec.suspend --as flux
  kubectl get deploy web -o yaml --show-managed-fields | fluxaudit explain -f -`,
	}
	var q report.Question
	command.Flags().Var(&parsedFlag{typeName: "PATH", parse: func(text string) (err error) {
		q.Field, err = snapshot.ParsePath(text)
		return err
	}}, "field", "only this field; with no object, of every object that can have it")
	command.Flags().StringVar(&q.As, "as", "", "the `MANAGER` that would make the change (default: kubectl and any other, where they differ)")
	command.Flags().StringVar(&q.Subresource, "subresource", "", "the subresource that the change would go through, such as scale")
	out := a.outputFlags(command, render.Table, render.JSON)
	s := a.selectionFlags(command)
	s.baselineFlag(command)
	s.objectFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := cmp.Or(s.check(), out.check(s.input)); err != nil {
			return err
		}
		if err := s.followArchivedRun(command); err != nil {
			return err
		}
		var named bool
		q.Kind, q.Name, named = strings.Cut(strings.Join(args, "/"), "/")
		switch {
		case named && (q.Kind == "" || q.Name == "" || strings.Contains(q.Name, "/")):
			return usageError("name the object as KIND/NAME, such as ks/apps")
		case !named && q.Field.IsRoot() && (q.Kind != "" || !s.readsFiles()):
			return errNothingAsked
		}
		return s.explain(command.Context(), q, out)
	}
	return command
}

var errNothingAsked = usageError("name an object as KIND/NAME, or a field with --field")

func (s *selection) explain(ctx context.Context, q report.Question, out *outputs) error {
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	s.cluster.Unrelated = true
	s.cluster.Applied = q.Name != "" && q.Field.IsRoot() && slices.ContainsFunc(snapshot.ApplierKinds, func(applier *snapshot.ApplierKind) bool {
		kind, _ := new(snapshot.Context).Kind(applier.GroupKind)
		return kind.IsCalled(q.Kind)
	})
	manyContexts := s.allContexts || len(s.contexts) > 1 || strings.ContainsAny(strings.Join(s.contexts, ""), "*?")
	switch {
	case s.cluster.Applied && (s.evidence.hasSources() || manyContexts):
		s.cluster.Namespaces = nil // -n says where the applier is. Its objects may be anywhere.
	case q.Name != "" && !s.evidence.hasSources():
		s.cluster.Kind, s.cluster.Name = q.Kind, q.Name
	}
	snap, err := s.take(ctx, &options)
	if err != nil {
		return err
	}
	if q.Name == "" && q.Field.IsRoot() && (len(snap.Contexts) != 1 || len(snap.Contexts[0].Objects) != 1) {
		return errNothingAsked
	}
	explanation := report.Explain(snap, q, options)
	explanation.Notice = s.notice()
	if q.Name != "" && len(explanation.Answers) == 0 {
		_ = s.requireComplete(explanation.Coverage) // The gaps may be why, and the exit is for the missing object.
		return notFound(q, options.Filter.Namespaces, s.cluster.IncludeSecrets)
	}
	err = out.write(ctx, out.destinations, true, func(w io.Writer, format render.Format, options render.Options) error {
		return output.Explanation(w, format, explanation, options)
	})
	if err != nil {
		return err
	}
	return s.requireComplete(explanation.Coverage)
}

func notFound(q report.Question, namespaces []string, secretsRead bool) error {
	where := "any namespace"
	if len(namespaces) > 0 {
		where = "namespace " + commaList(namespaces)
	}
	if secret := (snapshot.Kind{GroupKind: snapshot.GroupKind{Kind: "Secret"}, Plural: "secrets"}); secret.IsCalled(q.Kind) && !secretsRead {
		where += "; Secrets are read from a cluster only with --include-secrets"
	}
	return fmt.Errorf("%s/%s was not found in %s", q.Kind, q.Name, where)
}
