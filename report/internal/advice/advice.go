// Package advice words verdicts, and says what to do about them.
package advice

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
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
func (a Adviser) Named(applier *verdict.Applier) string {
	text := applier.String()
	if applier.Cluster != a.Cluster {
		text += " on " + applier.Cluster.Label
	}
	if applier.Spec.Path == "" {
		return text
	}
	return text + ", " + applier.Traits().PathNoun + " " + words.Clip(applier.Spec.Path)
}

// SourceOf names the applier's source.
func (a Adviser) SourceOf(applier *verdict.Applier) string {
	if a.sources[applier.Object] == "" {
		a.sources[applier.Object] = "the source that applies it (" + a.Named(applier) + ")"
	}
	return a.sources[applier.Object]
}

// Declarer names what declares the field that an outcome is about.
func (a Adviser) Declarer(outcome *verdict.Outcome) string {
	switch {
	case outcome.Claim != nil:
		return a.SourceOf(outcome.Claim.Applier)
	case outcome.Other != "":
		return "the manifests that " + words.Clip(outcome.Other) + " applies"
	}
	return "a source that Flux applies"
}

// Reworded lets the program add how it takes an input that the text asks for.
func (a Adviser) Reworded(text string) string {
	if a.reworded[text] == "" {
		a.reworded[text] = a.Cluster.Fleet.Reword(text)
	}
	return a.reworded[text]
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
		return a.Phrase("Cannot tell whether Flux will undo ", what, ". That needs ", a.Reworded(outcome.Needs), ".")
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
