package report

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// keptManager is the name under which a kubectl edit escapes the takeover.
const keptManager = "flux-client-side-apply"

// advice is the next step: sentences, the last of which the command carries out.
type advice struct{ prose, command string }

func (a advice) render() (text, command string) {
	if a.command == "" {
		return a.prose, ""
	}
	text = strings.TrimSuffix(a.prose, ".") + ": " + a.command
	return text, text[len(text)-len(a.command):]
}

// AdviceProse returns the advice without its command.
func (f *Finding) AdviceProse() string { return proseOf(f.Advice, f.Command) }

func proseOf(advice, command string) string {
	if command == "" {
		return advice
	}
	return strings.TrimSuffix(advice, ": "+command) + "."
}

// named describes an applier so that a reader can find its manifests.
func (p *pass) named(applier *verdict.Applier) string {
	text := applier.String()
	if applier.Cluster != p.Cluster {
		text += " on " + applier.Cluster.Label
	}
	switch {
	case applier.Spec.Path == "":
		return text
	case applier.Role == snapshot.HelmRelease:
		return text + ", chart " + words.Clip(applier.Spec.Path)
	}
	return text + ", path " + words.Clip(applier.Spec.Path)
}

func (p *pass) sourceOf(applier *verdict.Applier) string {
	if p.sources[applier.Object] == "" {
		p.sources[applier.Object] = "the source that applies it (" + p.named(applier) + ")"
	}
	return p.sources[applier.Object]
}

// declarer names what declares the field that an outcome is about.
func (p *pass) declarer(outcome *verdict.Outcome) string {
	switch {
	case outcome.Claim != nil:
		return p.sourceOf(outcome.Claim.Applier)
	case outcome.Other != "":
		return "the manifests that " + words.Clip(outcome.Other) + " applies"
	}
	return "a source that Flux applies"
}

// fate ends a sentence about a change: "it ...".
func (p *pass) fate(outcome *verdict.Outcome) string {
	switch outcome.Verdict {
	case verdict.Reverted:
		if outcome.Within == 0 {
			return "will be undone when " + outcome.Claim.String() + " next reconciles"
		}
		return p.phrase("will be undone by ", outcome.Claim.String(), " within ", words.Duration(outcome.Within))
	case verdict.Deferred:
		return p.phrase("stays until ", outcome.Until)
	case verdict.Unknown:
		return p.phrase("may or may not stay: telling needs ", outcome.Needs)
	default:
		return "stays"
	}
}

// remedy is how to make a change last, or what to do about one that does.
func (p *pass) remedy(outcome *verdict.Outcome, field snapshot.Path) advice {
	source := p.declarer(outcome)
	switch {
	case outcome.Cause == verdict.Unapplied:
		return advice{prose: p.phrase("Nothing will undo it, and nothing records it: keep the object in ", source, ".")}
	case outcome.Cause == verdict.OptedOut:
		return advice{prose: p.phrase("Before you lift the opt-out, put the change in ", source, ", or it may be undone then.")}
	case outcome.Cause == verdict.OwnApplier:
		return advice{prose: p.phrase("Nothing from ", source, " is applied until someone lifts the suspension by hand.")}
	case outcome.Verdict == verdict.Sticks && outcome.Cause == verdict.Declared:
		return advice{prose: p.phrase("Nothing needs doing: ", source, " has the same value.")}
	case outcome.Verdict == verdict.Sticks:
		return advice{prose: p.phrase("Record the change in ", source, ", or take it back by hand: a rebuilt cluster would not have it.")}
	case outcome.Verdict == verdict.Unknown:
		return advice{prose: p.phrase("To be sure of keeping the change, make it in ", source, ". To settle the verdict, get ", outcome.Needs, ".")}
	}
	keep := p.phrase("To keep the change, make it in ", source, ".")
	if outcome.Cause == verdict.TakenOver && !outcome.WithItsHolder {
		keep = p.phrase(keep, " A field that the source does not declare can instead be set with kubectl's --field-manager=", keptManager, ".")
	}
	if hold := p.hold(outcome, field); hold.prose != "" {
		return advice{p.phrase(keep, " ", hold.prose), hold.command}
	}
	return advice{prose: keep}
}

// hold is a stopgap that keeps Flux from undoing a change, if there is one that would not itself be undone.
func (p *pass) hold(outcome *verdict.Outcome, field snapshot.Path) advice {
	claim := outcome.Claim
	if outcome.Verdict != verdict.Reverted || len(p.Claims) != 1 || claim.Unread && claim.Role != snapshot.Kustomization {
		return advice{}
	}
	switch claim.Role {
	case snapshot.Kustomization:
		return advice{"Until then, you can stop Flux applying this object.", p.kubectl("annotate", verdict.ReconcileKey+"=disabled", "--overwrite")}
	case snapshot.HelmRelease:
		if claim.Spec.Ready == "False" || field == verdict.Annotations.Field(verdict.DriftKey) {
			return advice{} // A retried upgrade ignores the marker.
		}
		return advice{
			"Until then, you can stop drift correction for this object.", p.kubectl("annotate", verdict.DriftKey+"=disabled", "--overwrite"),
		}
	}
	switchField, isSuspended := verdict.SuspendField(claim.Object)
	if isSuspended || claim.Cluster.Subject(claim.Object).Judge(verdict.By(keptManager, switchField)).Verdict != verdict.Sticks {
		return advice{}
	}
	return advice{
		"Until then, you can suspend the whole " + claim.Kind + ".",
		commandFor(claim.Cluster, claim.Object, "kubectl", "annotate", p.typeAndName(claim.Object), verdict.OperatorReconcileKey+"=disabled",
			"--overwrite", "--field-manager="+keptManager),
	}
}
