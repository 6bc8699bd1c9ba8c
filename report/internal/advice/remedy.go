package advice

import (
	"strconv"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Remedy is how to make a change last, or what to do about one that does.
func (a Adviser) Remedy(outcome *verdict.Outcome, field snapshot.Path) Advice {
	suspendField, suspended := ownership.SuspendField(a.Object)
	if suspended && field == suspendField && a.IsFlux() && outcome.Basis != verdict.OwnApplier {
		return a.suspensionRemedy(outcome, field)
	}
	switch {
	case outcome.Claim != nil && outcome.Claim.Relation == verdict.Generated && outcome.Verdict != model.Sticks:
		next := Say(a.Phrase("To keep the change, make it under spec.chart of ", outcome.Claim.String(), ", in its source."))
		next.Caveat = a.Undelivered(outcome.Claim.Applier)
		return next
	case outcome.Basis == verdict.Unapplied:
		return Say("No source records this object.").Then(a.InDeclarer("Add it to ", outcome, ".").Sentences())
	case outcome.Basis == verdict.OptedOut:
		return a.InDeclarer("Put the change in ", outcome, " before you remove the opt-out, or Flux may undo it then.")
	case outcome.Basis == verdict.OwnApplier:
		return a.InDeclarer("Nothing from ", outcome, " is applied until someone resumes it by hand.")
	case outcome.Verdict == model.Sticks && outcome.Basis == verdict.Declared:
		return Advice{First: a.InDeclarer("There is nothing to do: ", outcome, " has the same value.").First}
	case outcome.Verdict == model.Sticks:
		return a.InDeclarer("Record the change in ", outcome, ", or undo it by hand.").Then("A rebuilt cluster would not have it.")
	case outcome.Verdict == model.Unknown:
		return a.InDeclarer("To be sure of keeping the change, make it in ", outcome, ".")
	}
	pause := a.pause(outcome, field)
	return a.InDeclarer("To keep the change, make it in ", outcome, ".").Then(pause.Prose).Run(pause.Command)
}

// ScaleUp is for a workload at zero that its autoscaler will not start again.
func (a Adviser) ScaleUp(autoscaler *snapshot.Object) Advice {
	return Say("Scale it up, if it should run.").
		Then(autoscaler.Ref().String() + " then takes over. The audit reports your scaling until that next changes the count.").
		Run(a.Kubectl("scale", "--replicas=1"))
}

// pause keeps Flux from undoing a change for now, if there is a way that would not itself be undone.
func (a Adviser) pause(outcome *verdict.Outcome, field snapshot.Path) Advice {
	if outcome.Verdict != model.Reverted || len(a.Claims) != 1 || outcome.Basis == verdict.ReleasedByHand {
		return Advice{}
	}
	claim := outcome.Claim
	if traits := claim.Traits(); traits.Freeze != nil {

		if field.Name() == traits.Freeze.Key || !claim.IsStoppedBy(traits.Freeze, field) {
			return Advice{}
		}
		return Advice{
			Prose: a.Phrase("Until the source has it, you can stop ", traits.FreezeStops,
				" for this object. The audit warns of that until you remove the annotation."),
			Command: a.Kubectl("annotate", a.Phrase(traits.Freeze.Key, "=", traits.Freeze.Value), "--overwrite"),
		}
	}
	switchField, isSuspended := ownership.SuspendField(claim.Object)
	if claim.Unread || isSuspended || switchField == ownership.Suspend ||
		claim.Cluster.Subject(claim.Object).Judge(verdict.By(KeptManager, switchField)).Verdict != model.Sticks {
		return Advice{}
	}
	return Advice{
		Prose: a.Phrase("Until the source has it, you can suspend the whole ", claim.Kind, ". The audit reports that until you resume it."),
		Command: CommandFor(claim.Cluster, claim.Object, "kubectl", "annotate", a.TypeAndName(claim.Object), switchField.Name()+"=disabled",
			"--overwrite", "--field-manager="+KeptManager),
	}
}

// suspensionRemedy does not advise declaring a suspension: that would undo every later resume by hand.
func (a Adviser) suspensionRemedy(outcome *verdict.Outcome, field snapshot.Path) Advice {
	switch {
	case outcome.Verdict != model.Reverted:
		return Say("When the work is done, resume it.").Run(a.ResumeCommand())
	case outcome.Basis == verdict.TakenOver && field == ownership.Suspend && a.Judge(verdict.By("flux", field)).Verdict == model.Sticks:
		return Say("To make the suspension hold, resume it and suspend it again with `flux suspend`, which Flux does not undo.")
	}
	return a.InDeclarer(a.Phrase("To make a suspension hold, remove ", a.FieldName(field), " from "), outcome,
		" if it is there, let that apply, and then suspend it again with the Flux CLI.")
}

// ClassLine is the line of the configuration that makes a manager's writes normal.
func ClassLine(manager string) string {
	return "managers: [{name: " + strconv.Quote(words.Clip(manager)) + ", class: controller}]"
}
