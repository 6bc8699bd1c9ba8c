package advice

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Undo returns the one command that takes a change to the fields back now, or "". With no fields the change is a deletion.
// It prefers a command that touches nothing else.
func (a Adviser) Undo(outcome *verdict.Outcome, fields []snapshot.Path) string {
	claim := outcome.Claim
	if claim == nil || outcome.Basis == verdict.OptedOut {
		return ""
	}
	if command := a.setBack(claim, fields); command != "" {
		return command
	}
	if claim.Unread || ownership.IsSuspended(claim.Object) || claim.Spec.Ready == "False" || claim.NotApplying() != nil {
		return ""
	}
	switch helm := claim.Spec.Helm; {
	case outcome.Verdict == model.Reverted:
		return a.reconcile(claim.Applier)
	// Under mode warn the controller stops at the warning, even when it is forced.
	case outcome.Verdict == model.Deferred && helm != nil && helm.DriftMode != "warn":
		return a.reconcile(claim.Applier, "--force")
	}
	return ""
}

func (a Adviser) reconcile(applier *verdict.Applier, flags ...string) string {
	command := []string{"flux", "reconcile", fluxNouns[applier.Kind], applier.Name}
	if fluxNouns[applier.Kind] == "" {
		command[0], command[2] = "flux-operator", strings.TrimPrefix(strings.ToLower(applier.Kind), "flux")
	}
	return CommandFor(applier.Cluster, applier.Object, append(command, flags...)...)
}

// setBack gives replicas or images their declared values, or removes labels or annotations that are not declared.
func (a Adviser) setBack(claim *verdict.Claim, fields []snapshot.Path) string {
	if claim.Manifest == nil || len(fields) == 0 {
		return ""
	}
	var verb string
	var args []string
	for _, field := range fields {
		next, argument := a.settingBack(claim, field)
		if next == "" || verb != "" && next != verb {
			return ""
		}
		verb, args = next, append(args, argument)
	}
	return CommandFor(a.Cluster, a.Object, slices.Concat([]string{"kubectl"}, strings.Fields(verb), []string{a.TypeAndName(a.Object)}, args)...)
}

// settingBack returns kubectl's verb and argument for one field. The verb is empty if there is none.
func (a Adviser) settingBack(claim *verdict.Claim, field snapshot.Path) (verb, argument string) {
	declared := ""
	if value := claim.ValueOf(field); value != nil && !value.OnRequest {
		declared = value.Declared
	}
	container, isWorkload := field.Parent().ItemKeys()["name"], a.Group == "apps" || a.Kind == "CronJob"
	switch {
	case field == ownership.Replicas && declared != "" && a.Group == "apps":
		return "scale", "--replicas=" + declared
	case field.Name() == "image" && declared != "" && isWorkload && container != nil &&
		strings.HasSuffix(field.Parent().Parent().Name(), "ontainers"):
		return "set image", strings.Trim(string(container), `"`) + "=" + declared
	case field.Parent() == ownership.Labels && claim.Omits(field):
		return "label", field.Name() + "-"
	case field.Parent() == ownership.Annotations && claim.Omits(field):
		return "annotate", field.Name() + "-"
	}
	return "", ""
}

// Places returns where the applier's source sets those of the fields that are known to be declared. The applier may be nil.
func (a Adviser) Places(applier *verdict.Applier, fields []snapshot.Path) (places []model.Place) {
	if applier == nil || len(applier.Spec.Places) == 0 || applier.SourceMismatch() != "" {
		return nil
	}
	for _, p := range applier.Spec.Places {
		if p.Object == a.Ref() && slices.ContainsFunc(fields, p.Field.Within) {
			places = append(places, model.Place{
				Field: a.FieldName(p.Field), Source: p.Source.String(), File: p.File, Line: p.Line, Key: p.Key, IsDefault: p.IsDefault, URL: p.URL,
			})
		}
	}
	return places
}

// WithPlaces says, after the first step, where the fields are set, and marks the places that it names.
func WithPlaces(next Advice, places []model.Place) Advice {
	const few = 3
	var texts []string
	for _, place := range places {
		if !slices.Contains(texts, place.String()) {
			texts = append(texts, place.String())
		}
	}
	placed := next.Next("It is set at " + words.Some(texts, few) + ".")
	if len(texts) == 0 || placed == next {
		return next
	}
	for i := range places {
		places[i].IsInAdvice = slices.Contains(words.Listed(texts, few), places[i].String())
	}
	return placed
}
