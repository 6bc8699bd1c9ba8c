package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// previewSection is an effect that has a section of its own. The verb, and the noun for one or many, count it in the conclusion.
type previewSection struct{ heading, rule, verb, one, many string }

// previewSections are in the reader's order.
var previewSections = []previewSection{
	{"Deleted", "object-pruned", "deletes", "object", "objects"},
	{"Moved", "object-moved", "moves", "object", "objects"},
	{"Wiped", "change-wiped", "wipes", "manual change", "manual changes"},
	{"Refused", "apply-fails", "breaks", "build or apply", "builds or applies"},
}

func (b *builder) preview(r *report.Report) {
	g := &grouper{clusters: len(r.Coverage), at: map[groupKey]*group{}}
	warnings, harmless := len(previewSections), len(previewSections)+1
	counts := make([]int, harmless+1)
	for f := range borrowed(r.Findings) {
		section := slices.IndexFunc(previewSections, func(own previewSection) bool { return own.rule == f.Rule })
		if f.Severity == report.Info || f.Waiver != nil {
			section = harmless
		} else if section < 0 {
			section = warnings
		}
		effect := *f
		effect.Verdict = "" // All of it happens at the merge.
		g.add(&effect, section)
		counts[section]++
	}
	var harms []string
	for i, items := range g.sections(len(counts), func(int) bool { return true }) {
		switch i {
		case warnings:
			if b.addSection(document.Section{Heading: "Other warnings", Items: items}); counts[i] > 0 {
				harms = append(harms, "raises "+words.Count(counts[i], "warning"))
			}
		case harmless:
			b.addSection(document.Section{Heading: "Other effects", Done: true, Folded: true, Items: items})
		default:
			own := previewSections[i]
			b.addSection(document.Section{Heading: own.heading, Items: items})
			if all := max(counts[i], r.Harms[own.rule]); all > 0 {
				harms = append(harms, own.verb+" "+words.CountOf(all, own.one, own.many))
			}
		}
		for _, item := range items {
			item.Cells = []string{item.Mark, item.Lead + ": " + item.Names(mostObjects)}
		}
	}
	for _, c := range r.Coverage {
		if built := c.Builds; built != nil {
			line := fmt.Sprintf("%d of %s built (%s)", built.Built, words.Count(built.Appliers, "applier"), words.Count(built.Manifests, "manifest"))
			if r.TakenAt.IsZero() {
				b.Coverage = line + ", with no cluster"
			} else {
				b.Coverage += "; " + line
			}
		}
	}
	b.Columns, b.Facts, b.NamesShown = b.Columns[:2], severityLines(r), mostObjects // Each object of a preview matters.
	isUncompared := slices.ContainsFunc(r.Coverage, func(c report.Coverage) bool { return c.Builds != nil && c.Builds.Uncompared })
	switch {
	case len(harms) > 0:
		b.Conclusion = "This change " + words.List(harms) + "."
	case isUncompared && FilterLine(r) == "":
		b.Conclusion = "What was built shows no fault."
	case r.Complete() && !isUncompared:
		b.Conclusion = "Nothing is deleted, wiped or refused in what was examined."
	case FilterLine(r) != "":
		b.Conclusion = "What could be examined shows no deletion, wipe or refusal."
	default:
		b.Conclusion = "What could be examined shows no harm."
	}
	if isUncompared {
		b.Conclusion += " With no cluster and no base, what is deleted or wiped was not examined."
	}
	if !r.Complete() {
		b.Conclusion = "The preview is not complete. " + b.Conclusion
	}
	b.Conclusion = strings.Join(present(b.Conclusion, FilterLine(r), counted(max(r.Counts.Waived, r.Found.Waived), "effect", "waived.")), " ")
}
