package verdict

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

const clientSideApply = "kubectl-client-side-apply"

// judgeOtherAppliers returns an outcome for each applier that is not Flux's. None of them is known to run on a timer.
func (s *Subject) judgeOtherAppliers(edit *Edit) (outcomes []Outcome) {
	for i := range s.Entries {
		entry := &s.Entries[i]
		switch {
		case entry == edit.Entry:
		case s.IsOtherApplier(entry):
			if outcome, matters := s.judgeServerSide(entry, edit); matters {
				outcomes = append(outcomes, outcome)
			}
		case len(s.Claims) == 0 && entry.Subresource == "" && ownership.IsHelmCLI(entry) && ownership.IsClientSide(s.Object, entry.Manager):
			outcomes = append(outcomes, s.judgeClientSideHelm(entry, edit))
		}
	}
	if s.LastApplies(edit.Field) && (edit.Entry == nil || edit.Writer.Manager != clientSideApply) {
		outcomes = append(outcomes, nextRun(clientSideApply, "kubectl apply is next run",
			declaration{certainty: yes, evidence: "kubectl's last-applied annotation lists the field"}))
	}
	return outcomes
}

// LastApplies reports whether the last client-side `kubectl apply` declared the field.
func (s *Subject) LastApplies(field snapshot.Path) bool {
	return s.Detail != nil && s.Detail.LastApplied.Touches(field)
}

func declarerOf(entry *snapshot.Entry) declarer {
	return declarer{entry.Manager, func(e *snapshot.Entry) bool {
		return e.Manager == entry.Manager && e.Operation == entry.Operation && e.Subresource == ""
	}, model.Need{Input: inputs.Baseline, Rest: ", or the manifests that " + entry.Manager + " applies"}}
}

func (s *Subject) judgeServerSide(entry *snapshot.Entry, edit *Edit) (outcome Outcome, matters bool) {
	if edit.Entry != nil && entry.Fields.Touches(edit.Field) {
		return Outcome{}, false // They agree on the value, or they would not both own it.
	}
	found := declarerOf(entry).declares(s, edit).declaration
	// Controllers and one-off applies keep to their few fields, so they cast no doubt on the rest.
	if class := s.Class(entry); found.certainty != yes && (class.IsRoutine() || len(s.Claims) > 0 && !class.IsApplier()) {
		return Outcome{}, false
	}
	return nextRun(entry.Manager, entry.Manager+" next applies the object", found), true
}

func (s *Subject) judgeClientSideHelm(entry *snapshot.Entry, edit *Edit) Outcome {
	if !isPatchedAgainstLive(s.GroupKind) {
		return untouchedByClientSideHelm("")
	}
	found := declarerOf(entry).declares(s, edit).declaration
	if found.certainty == yes {
		found = unlessDefaulted(s.GroupKind, edit.Field, found)
	}
	return nextRun(entry.Manager, "the Helm release is next upgraded", found)
}

func nextRun(manager, until string, found declaration) Outcome {
	outcome := sticks(Undeclared, found.evidence)
	switch found.certainty {
	case yes:
		outcome.Verdict, outcome.Basis, outcome.Until = model.Deferred, Declared, until
		outcome.assuming("the applier behind " + manager + " is still in use")
	case maybe:
		outcome = unknown(found.needs, found.evidence)
	case no:
	}
	outcome.Other = manager
	outcome.assuming(found.assumption)
	return outcome
}
