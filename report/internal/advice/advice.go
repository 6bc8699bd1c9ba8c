// Package advice words verdicts, and says what to do about them.
package advice

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// KeptManager is the name under which a kubectl edit is not taken over.
const KeptManager = "flux-client-side-apply"

// Advice is what to do.
type Advice = model.Advice

// Say returns advice whose first step is that sentence.
func Say(first string) Advice { return Advice{First: model.Step{Before: first}} }

// Adviser words what is said about one object.
type Adviser struct {
	*verdict.Subject
	*StringCache
}

// Named describes an applier so that a reader can find its manifests.
func (a Adviser) Named(applier *verdict.Applier) string { return applier.String() + a.placeOf(applier) }

func (a Adviser) placeOf(applier *verdict.Applier) string {
	on := ""
	if applier.Cluster != a.Cluster {
		on = a.Phrase(" on ", applier.Cluster.Label)
	}
	if applier.Spec.Path == "" {
		return on
	}
	return a.Phrase(on, ", ", applier.Traits().PathNoun, " ", words.Clip(applier.Spec.Path))
}

const theSource = "the source that applies it "

// SourceOf names the applier's source.
func (a Adviser) SourceOf(applier *verdict.Applier) string {
	return a.Phrase(theSource, "(", applier.String(), a.placeOf(applier), ")")
}

// InSource returns advice whose first step is a change to the applier's source, which is named between the two texts.
func (a Adviser) InSource(before string, applier *verdict.Applier, after string) Advice {
	return Advice{
		First:  model.Step{Before: a.Phrase(before, theSource), Applier: applier.String(), Place: a.placeOf(applier), After: after},
		Caveat: a.Undelivered(applier),
	}
}

// Undelivered says why a change to the applier's source cannot arrive, or is empty.
func (a Adviser) Undelivered(applier *verdict.Applier) string {
	stall, known := a.stalls[applier.Object]
	if !known {
		stall = applier.StallAbove()
		a.stalls[applier.Object] = stall
	}
	if stall == nil {
		return ""
	}
	until := [...]string{
		reconcile.SourceSuspended: " is resumed.", reconcile.SourceFails: " is repaired: it fails to fetch.",
		reconcile.SourceUnwatched: " is watched by a controller again.",
	}[stall.Cause]
	return a.Phrase("A change to the source cannot arrive until ", stall.Source.Ref().String(), until)
}

// InDeclarer is InSource, for whatever declares the field that an outcome is about.
func (a Adviser) InDeclarer(before string, outcome *verdict.Outcome, after string) Advice {
	switch {
	case outcome.Claim != nil:
		return a.InSource(before, outcome.Claim.Applier, after)
	case outcome.Other != "":
		return Say(a.Phrase(before, "the manifests that ", words.Clip(outcome.Other), " applies", after))
	}
	return Say(a.Phrase(before, "a source that Flux applies", after))
}

// Needed words the evidence that would settle a verdict.
func (a Adviser) Needed(need model.Need) string {
	text, known := a.needs[need]
	if !known {
		text = a.Cluster.Fleet.Ask(need.Input)
		if need.Or != "" {
			text += ", or " + a.Cluster.Fleet.Ask(need.Or)
		}
		text += need.Rest
		a.needs[need] = text
	}
	return text
}

// Forecast is the sentence that says what will happen to what, such as "this" or "the suspension".
func (a Adviser) Forecast(outcome *verdict.Outcome, what string) string {
	switch outcome.Verdict {
	case model.Reverted:
		if outcome.Within == 0 {
			return a.Phrase("Flux will undo ", what, " when ", outcome.Claim.String(), " next runs.")
		}
		return a.Phrase("Flux will undo ", what, " within ", words.Duration(outcome.Within), ".")
	case model.Deferred:
		return a.Phrase("Nothing undoes ", what, " until ", outcome.Until, ".")
	case model.Unknown:
		return a.Phrase("Cannot tell whether Flux will undo ", what, ". That needs ", a.Needed(outcome.Needs), ".")
	default:
		return a.Phrase("Flux will not undo ", what, ".")
	}
}

// Tool names a manager in a sentence such as "bob changed it with kubectl-edit".
func Tool(manager string) string {
	if manager == "flux" {
		return "the Flux CLI"
	}
	return words.Clip(manager)
}

// Who names the users behind a write. Without an audit log there are none.
func Who(users []string) string {
	if len(users) == 0 {
		return "someone"
	}
	return words.List(Clipped(users))
}

// WhoFirst is Who for the start of a sentence. A user's name keeps its letter case.
func WhoFirst(users []string) string {
	if len(users) == 0 {
		return "Someone"
	}
	return Who(users)
}

// UsersOf returns the users that an audit log shows behind the entries.
func (a Adviser) UsersOf(entries ...*snapshot.Entry) (users []string) {
	if a.Detail == nil {
		return nil
	}
	for _, by := range a.Detail.Attributions {
		if slices.Contains(entries, &a.Entries[by.Entry]) && !slices.Contains(users, by.User) {
			users = append(users, by.User)
		}
	}
	return users
}

// TimeOf returns an entry's time or, for one that has none, that of its logged write.
func (a Adviser) TimeOf(entry *snapshot.Entry) time.Time {
	at := entry.Time
	if at == 0 && a.Detail != nil {
		for _, by := range a.Detail.Attributions {
			if &a.Entries[by.Entry] == entry {
				at = max(at, by.Time)
			}
		}
	}
	return at.UTC()
}
