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
	count := func(label string, n int) []cell {
		return []cell{text(label).Styled(document.Bare), number(n).Styled(document.Bare)}
	}
	questions := document.Block{Heading: "Counts", Header: []string{"Question", "Findings"}, Bars: "Findings by question"}
	if summary.IsFiltered(r) {
		questions.Heading += ", after the filters"
	}
	legend := document.Block{Heading: "Legend", Notes: true}
	explain := func(term, meaning string) { legend.Rows = append(legend.Rows, []cell{wrapped(term), wrapped(meaning)}) }
	for _, q := range summary.Questions {
		questions.Rows = append(questions.Rows, count(q.Label, q.Count(r.Counts)))
		explain(q.Label, q.Meaning)
	}
	explain(notRead, "Nothing is known of this cluster or kind. It is not clean; the Coverage sheet gives the cause.")
	explain("Manager", "The name under which a tool wrote a field. It names a tool, and not a person.")
	explain("Applier", "The Kustomization, HelmRelease, ResourceSet or FluxInstance that keeps an object as its source says.")
	severities := document.Block{Header: []string{"Severity", "Findings"}, Rows: [][]cell{
		count("Errors", r.Counts.Errors), count("Warnings", r.Counts.Warnings), count("Info", r.Counts.Info), count("Waived", r.Counts.Waived),
	}}
	return []document.Block{scopeOf(r), questions, severities, clustersOf(r), runsOf(r), legend}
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

// countsHeader and countsRow end the rows of the tables of clusters and of runs.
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

func clustersOf(r *report.Report) document.Block {
	block := document.Block{Heading: "Clusters", Header: countsHeader("Context", "Status", "Objects")}
	for _, c := range r.Coverage {
		if summary.IsFiltered(r) {
			block.Heading, c.Counts = "Clusters, before the filters", c.Found
		}
		row := countsRow(c.Counts, wrapped(c.Context), text("read"), number(c.Objects))
		if !c.Read {
			copy(row[1:], slices.Repeat([]cell{notReadCell}, len(row)))
		} else if !c.Complete {
			row[1] = text("PARTLY READ").Styled(document.Caution)
		}
		block.Rows = append(block.Rows, row)
	}
	return block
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
