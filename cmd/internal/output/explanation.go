package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/terminal"
	"github.com/fluxaudit/fluxaudit/internal/unread"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// Explanation writes the answers of `explain`, as a Table or as JSON.
func Explanation(w io.Writer, format render.Format, e *report.Explanation, options render.Options) error {
	out := bufio.NewWriter(w)
	if format != render.JSON {
		return cmp.Or(explainer{terminal.New(out, options.Width, options.Color, options.Reword)}.explanation(e), out.Flush())
	}
	return cmp.Or(safetext.WriteJSON(out, struct {
		SchemaVersion int                `json:"schemaVersion"`
		Notice        string             `json:"notice,omitempty"`
		Coverage      []report.Coverage  `json:"coverage"`
		Answers       []report.Answer    `json:"answers"`
		Changes       []*report.Finding  `json:"changes,omitempty"`
		NextApplies   []report.NextApply `json:"nextApplies,omitempty"`
	}{safetext.SchemaVersion, e.Notice, e.Coverage, e.Answers, e.Changes, e.NextApplies}), out.Flush())
}

// The most lines of each kind.
const mostChanges, mostReasons, mostNotes = 200, 50, 8

type explainer struct{ terminal.Terminal }

func verdictText(a report.Answer) string { return words.Verdict(string(a.Verdict), a.Within) }

func (t explainer) explanation(e *report.Explanation) error {
	if !report.IsComplete(e.Coverage) {
		t.Say("", unread.CoverageLine(e.Coverage))
		t.SayAll("NOT READ ", unread.GapLines(e.Coverage), mostReasons)
		t.SayAll("Note: ", unread.NoteLines(e.Coverage), mostNotes)
		t.Blank()
	}
	if e.Notice != "" {
		t.Say("", e.Notice)
		t.Blank()
	}
	objects, oneField := byObject(e.Answers)
	switch {
	case len(objects) == 0:
		t.Say("", "No object that was read can have that field.")
		return nil
	case len(objects) > 1 && oneField && !slices.ContainsFunc(e.Answers, func(a report.Answer) bool { return a.Missing }):
		return t.fieldAcrossObjects(e)
	}
	for i, answers := range objects {
		if i > 0 {
			t.Blank()
		}
		if err := t.object(answers, e.Changes); err != nil {
			return err
		}
	}
	for _, next := range e.NextApplies {
		t.nextApply(next)
	}
	return nil
}

// byObject also reports whether each object has answers on one field only.
func byObject(answers []report.Answer) (objects [][]report.Answer, oneField bool) {
	oneField = true
	for i, a := range answers {
		if i == 0 || a.Object != answers[i-1].Object || a.Context != answers[i-1].Context {
			objects = append(objects, nil)
		} else if a.Field != answers[i-1].Field {
			oneField = false
		}
		objects[len(objects)-1] = append(objects[len(objects)-1], a)
	}
	return objects, oneField
}

func (t explainer) nextApply(next report.NextApply) {
	t.Blank()
	t.Say("", fmt.Sprintf("When %s next applies (a resume, a repair or an upgrade), it undoes or may undo %s, and creates %s again.",
		next.Applier, words.Count(len(next.Undoes), "manual change"), words.Count(len(next.Recreates), "object")))
	var lines []string
	for _, f := range slices.Concat(next.Undoes, next.Recreates) {
		lines = append(lines, f.Object.String()+": "+f.Message)
	}
	t.SayAll("  - ", lines, mostChanges)
	t.brought(next)
	if next.NotRead > 0 {
		t.Say("NOT READ ", words.Count(next.NotRead, "object")+" that it lists")
	}
	if next.Unseen != "" {
		t.Say("Note: ", next.Unseen)
	}
}

// brought says what the next apply takes from the source.
func (t explainer) brought(next report.NextApply) {
	var lines []string
	if next.Revision != "" {
		lines = append(lines, "revision "+next.Revision+", in place of "+next.Applier.Revision)
	}
	if next.SpecChanged {
		lines = append(lines, "the changes to its own spec since it was suspended")
	}
	for _, name := range next.Deletes {
		lines = append(lines, name+": it is deleted")
	}
	for _, name := range next.Creates {
		lines = append(lines, name+": it is created")
	}
	for _, f := range next.Brings {
		lines = append(lines, f.Object.String()+": "+f.Message)
	}
	if len(lines) > 0 {
		t.Say("", "It also brings:")
		t.SayAll("  - ", lines, mostChanges)
	}
}

func ownersText(owners []report.Owner) string {
	if len(owners) == 0 {
		return "no one"
	}
	texts := make([]string, len(owners))
	for i, owner := range owners {
		texts[i] = owner.Manager + " (" + strings.TrimSpace(owner.Operation+" "+owner.Subresource) + ")"
		if len(owner.Users) > 0 {
			texts[i] += " by " + strings.Join(owner.Users, " or ")
		}
	}
	return strings.Join(texts, ", ")
}

func (t explainer) fieldAcrossObjects(e *report.Explanation) error {
	var rows [][]string
	var assumptions []string
	for _, a := range e.Answers {
		where := a.Object.String()
		if len(e.Coverage) > 1 {
			where = a.Context + ": " + where
		}
		rows = append(rows, []string{where, a.As, verdictText(a), ownersText(a.Owners), a.Applier.String()})
		assumptions = append(assumptions, a.Assumptions...)
	}
	t.Say("", "A change to "+e.Answers[0].Field+":")
	t.Blank()
	err := t.Grid([]string{"OBJECT", "AN EDIT BY", "WHAT HAPPENS", "OWNERS", "APPLIER"}, rows)
	t.Blank()
	t.SayAll("Assumed for some: ", slices.Compact(slices.Sorted(slices.Values(assumptions))), mostNotes)
	t.Say("", "Name one object for its evidence and advice.")
	return err
}

func (t explainer) heading(first report.Answer) {
	t.Say("", first.Object.String()+" in "+first.Context)
	if len(first.Chain) == 0 {
		t.Say("", "No Flux applier applies it.")
	}
	for i, applier := range first.Chain {
		lead, text := "  applied by ", applier.String()
		if i > 0 {
			lead = "  which is applied by "
		}
		if applier.Context != first.Context {
			text += " on " + applier.Context
		}
		t.Say(lead, strings.TrimSuffix(text+", from "+applier.Path, ", from "))
	}
}

// object leads with what people changed. If several fields were asked about, it folds them.
func (t explainer) object(answers []report.Answer, changes []*report.Finding) error {
	first := answers[0]
	t.heading(first)
	if first.Missing {
		t.Blank()
		t.Say("", "It is missing. "+first.Message)
		t.reasons(first)
		return nil
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(f *report.Finding) bool { return f.Object != first.Object || f.Context != first.Context })
	for i, f := range changes {
		if i == 0 {
			t.Blank()
			t.Say("", "Changed by hand:")
		}
		t.change(f)
	}
	if first.Field != answers[len(answers)-1].Field {
		t.folded(answers, changes)
		return nil
	}
	return t.field(answers)
}

// field lists the edits to one field, and gives each distinct set of reasons once, by number.
func (t explainer) field(answers []report.Answer) error {
	var rows [][]string
	var reasons []report.Answer
	for i, a := range answers {
		n := slices.IndexFunc(reasons, func(b report.Answer) bool {
			return a.Verdict == b.Verdict && a.Advice == b.Advice && slices.Equal(a.Evidence, b.Evidence) &&
				slices.Equal(a.Assumptions, b.Assumptions)
		})
		if n < 0 {
			n, reasons = len(reasons), append(reasons, a)
		}
		row := []string{a.Field, ownersText(a.Owners), a.As, verdictText(a), fmt.Sprintf("(%d)", n+1)}
		if i > 0 {
			row[0], row[1] = "", ""
		}
		rows = append(rows, row)
	}
	t.Blank()
	err := t.Grid([]string{"FIELD", "OWNERS", "AN EDIT BY", "WHAT HAPPENS", "WHY"}, rows)
	for n, a := range reasons {
		t.Blank()
		t.Say(fmt.Sprintf("(%d) ", n+1), a.Message)
		t.reasons(a)
	}
	return err
}

func (t explainer) reasons(a report.Answer) {
	t.SayAll("    Because: ", a.Evidence, mostReasons)
	t.SayAll("    Assumed: ", a.Assumptions, mostReasons)
	for _, place := range a.DeclaredAt {
		if !place.IsInAdvice {
			t.Say("    Source:  ", place.String())
		}
	}
	t.Say("    Next:    ", a.Steps.Sentences())
	if a.Command != "" {
		t.Command("      ", a.Command)
	}
}
