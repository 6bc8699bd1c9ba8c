package output

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// change says who changed what and when, what becomes of that, and what to do.
func (t explainer) change(f *report.Finding) {
	when := ""
	if !f.Time.IsZero() {
		when = words.Time(f.Time) + ": "
	}
	t.Say("- ", when+f.Message)
	if len(f.Values) > 1 { // The message has one.
		for _, v := range f.Values[:min(len(f.Values), mostReasons)] {
			t.Say("    ", v.Field+": declared "+orNothing(v.Declared)+", live "+orNothing(v.Live))
		}
	}
	t.reasons(report.Answer{Evidence: f.Evidence, Assumptions: f.Assumptions, DeclaredAt: f.DeclaredAt, Steps: f.Steps, Command: f.Command})
}

func orNothing(value string) string {
	if value == "" {
		return "nothing"
	}
	return value
}

// fold is the fields that have the same owners, and to which an edit would come to the same.
type fold struct {
	owners, edits string
	fields        []string
}

func foldsOf(answers []report.Answer) (folds []*fold) {
	for from, to := 0, 0; from < len(answers); from = to {
		next := fold{owners: ownersText(answers[from].Owners)}
		for ; to < len(answers) && answers[to].Field == answers[from].Field; to++ {
			next.edits += " An edit by " + answers[to].As + ": " + strings.ToLower(verdictText(answers[to])) + "."
		}
		i := slices.IndexFunc(folds, func(f *fold) bool { return f.owners == next.owners && f.edits == next.edits })
		if i < 0 {
			i, folds = len(folds), append(folds, &next)
		}
		folds[i].fields = append(folds[i].fields, answers[from].Field)
	}
	return folds
}

// folded says in a few lines who owns each field, and what an edit would come to. It repeats no assumption of the changes.
func (t explainer) folded(answers []report.Answer, changes []*report.Finding) {
	const fewFields = 4
	t.Blank()
	t.Say("", "Owners, and what a new edit would come to:")
	for _, f := range foldsOf(answers) {
		t.Say("- ", f.owners+" owns "+words.Some(f.fields, fewFields)+"."+f.edits)
	}
	var assumptions []string
	for _, a := range answers {
		assumptions = append(assumptions, a.Assumptions...)
	}
	for _, f := range changes {
		assumptions = slices.DeleteFunc(assumptions, func(text string) bool { return slices.Contains(f.Assumptions, text) })
	}
	t.SayAll("Assumed: ", slices.Compact(slices.Sorted(slices.Values(assumptions))), mostNotes)
	t.Say("", "For one field's evidence and advice, add --field PATH. For every field, add -o json.")
}
