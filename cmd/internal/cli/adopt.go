package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

func (a *app) adoptCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "adopt [KIND/NAME] --source DIR", Short: "Print a patch that makes the source say what the cluster has", Args: cobra.MaximumNArgs(2),
		Example: `  fluxaudit adopt deploy/web -n shop --source . | git apply
  fluxaudit adopt deploy/web -n shop --field spec.replicas --source .
  fluxaudit adopt --source . > hotfixes.patch`,
	}
	var q report.Question
	command.Flags().Var(&parsedFlag{typeName: "PATH", parse: func(text string) (err error) {
		q.Field, err = snapshot.ParsePath(text)
		return err
	}}, "field", "only the changes at or under this field")
	s := a.selectionFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		s.evidence.values.ShowValues = true // The patch holds them, if they cannot be secret.
		if err := s.check(); err != nil {
			return err
		}
		var named bool
		q.Kind, q.Name, named = strings.Cut(strings.Join(args, "/"), "/")
		switch {
		case len(args) > 0 && (!named || q.Kind == "" || q.Name == "" || strings.Contains(q.Name, "/")):
			return usageError("name the object as KIND/NAME, such as deploy/web")
		case len(s.evidence.options.Checkouts) != 1:
			return usageError("name the one checkout to patch, with --source DIR")
		}
		return s.adopt(command.Context(), q)
	}
	return command
}

func (s *selection) adopt(ctx context.Context, q report.Question) error {
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	snap, err := s.readObjects(ctx)
	if err != nil {
		return err
	}
	adopter := collect.NewAdopter(snap)
	if err := s.addEvidence(ctx, snap); err != nil {
		return err
	}
	if options.Filter.Contexts, err = s.chosen(snap); err != nil {
		return err
	}
	options.Policy.Aliases = nil
	audit := report.Build(snap, options)
	asked := adoptions{snap: snap, question: q}
	for f := range audit.Findings {
		asked.add(f)
	}
	if len(asked.homes) > 1 {
		return usageError("%s have changes; name one with --context", words.Some(asked.homes, 3))
	}
	var patch string
	if len(asked.fields) > 0 {
		if patch, err = adopter.Patch(ctx, asked.context(asked.homes[0]), asked.fields, s.evidence.options); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(s.Stdout, patch); err != nil {
		return err
	}
	return cmp.Or(s.tellLeftOut(&asked, patch), s.requireComplete(audit.Coverage))
}

// adoptions are the changes that were asked for.
type adoptions struct {
	snap     *snapshot.Snapshot
	question report.Question
	fields   []snapshot.Adoption
	// homes are the contexts of their appliers, and leftOut says why others are no fields to adopt.
	homes, leftOut []string
}

func (a *adoptions) context(name string) *snapshot.Context {
	return a.snap.Contexts[slices.IndexFunc(a.snap.Contexts, func(c *snapshot.Context) bool { return c.Name == name })]
}

const restartedAt = `spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`

func (a *adoptions) add(f report.Finding) {
	if !f.Category.IsChange() || f.Waiver != nil && a.question.Name == "" {
		return
	}
	in, kind := a.context(f.Context), snapshot.TypeOf(f.Object.APIVersion, f.Object.Kind).GroupKind
	if called, _ := in.Kind(kind); a.question.Name != "" && (f.Object.Name != a.question.Name || !called.IsCalled(a.question.Kind)) {
		return
	}
	object := in.Find(snapshot.Ref{GroupKind: kind, Namespace: f.Object.Namespace, Name: f.Object.Name})
	applier := a.applierOf(f.Applier)
	if object == nil || applier == nil || len(f.Fields) == 0 || f.Rule == "exemption-ineffective" && f.Verdict == "" {
		if a.question.Field.IsRoot() {
			a.leftOut = append(a.leftOut, f.Object.String()+": "+f.Summary+". That is no value to copy into a source.")
		}
		return
	}
	for _, name := range f.Fields {
		field, err := snapshot.ParsePath(name)
		isAdded := slices.ContainsFunc(a.fields, func(other snapshot.Adoption) bool { return other.Object == object && other.Field == field })
		if err == nil && !isAdded && name != restartedAt && (a.question.Field.IsRoot() || field.Within(a.question.Field)) {
			a.fields = append(a.fields, snapshot.Adoption{Applier: applier, Object: object, Field: field})
			a.homes = slices.Compact(slices.Sorted(slices.Values(append(a.homes, f.Applier.Context))))
		}
	}
}

func (a *adoptions) applierOf(named *report.Applier) *snapshot.Object {
	for _, kind := range snapshot.ApplierKinds {
		if named != nil && kind.Kind == named.Kind {
			return a.context(named.Context).Find(snapshot.Ref{GroupKind: kind.GroupKind, Namespace: named.Namespace, Name: named.Name})
		}
	}
	return nil
}

var whyNotAdopted = map[snapshot.AdoptionResult]string{
	snapshot.NotBuilt:      "the checkout does not give the object, or its chart or its applier's manifest is not at hand",
	snapshot.ValueNotRead:  "its live value was not read; a snapshot holds none, so read the cluster or a dump",
	snapshot.MayBeSecret:   "its value may be secret, so it is not printed",
	snapshot.NearSecret:    "the patch would show a line that may be secret",
	snapshot.BehindCommit:  "a later commit has changed it, and the patch would take that back",
	snapshot.IsShared:      "each edit that gives the value also changes, or may change, the build of ",
	snapshot.HasSideEffect: "each edit that gives the value also changes ",
	snapshot.NoEditFound:   "no edit was found that gives this value and changes nothing else",
}

// tellLeftOut lists what is not in the patch. That is a failure if the object was named, or if nothing could be adopted.
func (s *selection) tellLeftOut(asked *adoptions, patch string) error {
	for _, field := range asked.fields {
		why := whyNotAdopted[field.Result]
		if why == "" {
			continue
		}
		text := field.Object.Ref().String() + ", " + field.Field.String() + ": " + why + field.Detail + "."
		if place := field.Place; place.File != "" {
			text += " Edit " + report.Place{File: place.File, Line: place.Line, Key: place.Key, IsDefault: place.IsDefault}.String() + " by hand."
		}
		asked.leftOut = append(asked.leftOut, text)
	}
	for _, text := range asked.leftOut {
		s.say(slog.LevelWarn, text)
	}
	switch q := asked.question; {
	case len(asked.leftOut) > 0 && (q.Name != "" || patch == ""):
		return errors.New(words.Count(len(asked.leftOut), "change") + " could not be adopted")
	case patch == "" && q.Name != "" && len(asked.fields) == 0:
		return fmt.Errorf("no change by hand was found on %s/%s", q.Kind, q.Name)
	case patch == "":
		s.say(slog.LevelInfo, "there is nothing to adopt")
	}
	return nil
}
