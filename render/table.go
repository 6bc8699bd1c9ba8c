package render

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	mostRows  = 200
	mostGaps  = 50
	mostNotes = 8
)

var tableFormat = FormatInfo{Format: Table, Extensions: []string{".txt"}, Previews: true, write: writeTable}

func writeTable(out *bufio.Writer, r *report.Report, options Options) error {
	t := newTerminal(out, options)
	t.lead(r)
	causes, hiddenInfo := summary.ListedCauses(r, options.ShowInfo)
	shown := causes
	if !r.Preview {
		shown = causes[:min(len(causes), mostRows)]
	}
	t.blank()
	if len(shown)+len(r.Resolved) > 0 {
		if err := t.causes(r, shown); err != nil {
			return err
		}
		t.blank()
	}
	if left := len(causes) - len(shown); left > 0 {
		t.say("", words.Count(left, "more row")+t.reworded(" left out; see "+inputs.CSVReport+"."))
	}
	if len(r.Resolved) > mostGaps {
		t.say("", words.Count(len(r.Resolved)-mostGaps, "more resolved finding")+t.reworded(" left out; see "+inputs.CSVReport+"."))
	}
	if hiddenInfo > 0 {
		t.say("", words.Count(hiddenInfo, "info finding")+t.reworded(" hidden; to see them, choose "+inputs.InfoSeverity+"."))
	}
	if len(causes) == 0 {
		t.say("", summary.Conclusion(r))
		return nil
	}
	top := causes[0].Example
	t.say("Top row: ", top.Object.String()+": "+top.Message)
	t.say("Next:    ", top.AdviceProse())
	if top.Command != "" {
		t.command("  ", top.Command)
	}
	if r.Explain != "" {
		t.say("", "For its owners and the evidence:")
		t.command("  ", r.Explain)
	}
	return nil
}

func (t terminal) coverage(coverage []report.Coverage, suffix string) {
	t.say("", summary.CoverageLine(coverage)+suffix)
	t.sayAll("NOT READ ", summary.GapLines(coverage), mostGaps)
	t.sayAll("Note: ", summary.NoteLines(coverage), mostNotes)
}

func (t terminal) lead(r *report.Report) {
	t.coverage(r.Coverage, ", as of "+words.Time(r.TakenAt))
	if line := summary.PopulationLine(r.Coverage); line != "" {
		t.say("", line)
	}
	if r.Notice != "" {
		t.say("", r.Notice)
	}
	if r.Scope != "" {
		t.say("Scope: ", r.Scope)
	}
	t.sayAll("", summary.WaiverLines(r), mostNotes)
	t.blank()
	if r.Preview {
		t.say("", r.Title+": "+summary.SeverityLine(r))
		return
	}
	counts := make([]string, len(summary.Questions))
	for i, q := range summary.Questions {
		counts[i] = fmt.Sprintf("%s %d", q.Label, q.Count(r.Counts))
	}
	t.say("", strings.Join(counts, " | "))
	t.say("", summary.SeverityLine(r))
	if r.Compared {
		t.say("", summary.ComparisonLine(r))
	}
}

func (t terminal) causes(r *report.Report, causes []report.Cause) error {
	header := []string{"SEVERITY", "CHANGE", "VERDICT", "RULE", "WHERE", "WHAT"}
	var rows [][]string
	add := func(cause report.Cause, change string) {
		f := cause.Example
		severity, where := string(f.Severity), f.Object.String()
		if f.Waiver != nil {
			severity = "waived"
		}
		if cause.Count > 1 {
			where = summary.Spread(cause)
		} else if len(r.Coverage) > 1 {
			where = f.Context + ": " + where
		}
		rows = append(rows, []string{severity, change, summary.VerdictText(f.Verdict, f.Within), f.Rule, where, f.Summary})
	}
	for _, cause := range causes {
		add(cause, summary.ChangeText(cause))
	}
	for _, f := range r.Resolved[:min(len(r.Resolved), mostGaps)] {
		add(report.Cause{Example: f}, string(report.Resolved))
	}
	drop := func(name string) {
		i := slices.Index(header, name)
		header = slices.Delete(header, i, i+1)
		for n := range rows {
			rows[n] = slices.Delete(rows[n], i, i+1)
		}
	}
	if !r.Compared {
		drop("CHANGE")
	}
	if t.Width < 100 {
		drop("RULE")
	}
	return t.grid(header, rows)
}
