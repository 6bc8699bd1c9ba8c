package tables

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/unread"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

func overviewOf(r *report.Report) []document.Block {
	counts := document.Block{Heading: "All counts", Header: countsHeader("Findings", "Info", "Waived")}
	counts.Rows = [][]cell{countsRow(r.Counts, text("In this report"), number(r.Counts.Info), number(r.Counts.Waived))}
	if summary.IsFiltered(r) {
		counts.Rows = append(counts.Rows, countsRow(r.Found, text("Before the filters"), number(r.Found.Info), number(r.Found.Waived)))
	}
	legend := document.Block{Heading: "Legend", Notes: true}
	explain := func(term, meaning string) { legend.Rows = append(legend.Rows, []cell{wrapped(term), wrapped(meaning)}) }
	for _, q := range summary.Questions {
		explain(q.Label, q.Meaning)
	}
	explain(notRead, "Nothing is known of this cluster or kind. It is not clean; the Coverage sheet gives the cause.")
	explain("Manager", "The name under which a tool wrote a field. It names a tool, and not a person.")
	explain("Applier", "The Kustomization, HelmRelease, ResourceSet or FluxInstance that keeps an object as its source says.")
	return []document.Block{counts, scopeOf(r), runsOf(r), legend}
}

func scopeOf(r *report.Report) document.Block {
	var readers []string
	for _, c := range r.Coverage {
		if c.Read {
			readers = append(readers, cmp.Or(c.Reader, "not recorded (a dump)"))
		}
	}
	rows := [][]cell{
		note("Scope", cmp.Or(r.Scope, "Every Flux object, and what Flux applies, in all namespaces")),
		{text("Taken at (UTC)"), {Time: r.TakenAt, Text: "not known", Style: document.Wrapped}},
		note("fluxaudit version", r.Version), note("Objects", summary.PopulationLine(r.Coverage)),
		note("Read as", words.Some(slices.Compact(slices.Sorted(slices.Values(readers))), 4)), note("Snapshot checksum (SHA-256)", r.Checksum),
	}
	if notes := unread.NoteLines(r.Coverage); len(notes) > 0 {
		rows = append(rows, note("Notes on coverage", strings.Join(notes, ". ")))
	}
	if r.Compared {
		rows = append(rows, note("Baseline", summary.ComparisonLine(r)))
	}
	if n := len(summary.WaiverLines(r)); n > 0 {
		rows = append(rows, []cell{text("Waivers").Styled(document.Caution), wrapped(words.Count(n, "waiver") + " to review; see the Waivers sheet")})
	}
	return document.Block{Heading: "This audit", Notes: true, Rows: rows}
}

// countsHeader and countsRow end the rows of the tables of counts and of runs.
func countsHeader(first ...string) []string {
	first = append(first, "Errors", "Warnings")
	for _, q := range summary.Questions {
		first = append(first, q.Label)
	}
	return first
}

func countsRow(counts report.Counts, first ...cell) []cell {
	first = append(first, number(counts.Errors), number(counts.Warnings))
	for _, q := range summary.Questions {
		first = append(first, number(q.Count(counts)))
	}
	return first
}

func runsOf(r *report.Report) document.Block {
	block := document.Block{Heading: "Trend", Header: countsHeader("Run (UTC)", "Clusters", "Read")}
	for _, run := range trendOf(r) {
		read := number(run.ContextsRead)
		if run.Partial {
			read = text(strconv.Itoa(run.ContextsRead) + ", in part").Styled(document.Caution)
		}
		block.Rows = append(block.Rows, countsRow(run.Counts, date(run.TakenAt), number(run.Contexts), read))
	}
	if len(block.Rows) > 1 {
		block.Lines = "Errors and warnings by run"
	}
	return block
}
