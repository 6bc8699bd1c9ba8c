package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// previewSection is an effect that has a section of its own. The verb, and the noun for one or many, count it in the conclusion.
type previewSection struct{ heading, rule, verb, one, many string }

// previewSections are in the reader's order. The last two hold the other warnings, and what needs no action.
var previewSections = []previewSection{
	{"Deleted", "object-pruned", "deletes", "object", "objects"},
	{"Moved", "object-moved", "moves", "object", "objects"},
	{"Wiped", "change-wiped", "wipes", "manual change", "manual changes"},
	{"Refused", "apply-fails", "breaks", "build or apply", "builds or applies"},
	{"Other warnings", "", "raises", "warning", "warnings"},
	{heading: "Other effects"},
}

func (b *builder) preview(r *report.Report) {
	b.Columns, b.NamesShown = b.Columns[:2], mostObjects // Each object of a preview matters.
	isUncompared := false
	for _, c := range r.Coverage {
		if built := c.Builds; built != nil {
			isUncompared = isUncompared || built.Uncompared
			line := fmt.Sprintf("%d of %s built (%s)", built.Built, words.Count(built.Appliers, "applier"), words.Count(built.Manifests, "manifest"))
			b.Coverage += "; " + line
			if r.TakenAt.IsZero() {
				b.Coverage = line + ", with no cluster"
			}
		}
	}
	b.sayIf(!r.Complete(), "The preview is not complete.")
	switch harms := b.sortPreview(r); {
	case len(harms) > 0:
		b.say("This change " + words.List(harms) + ".")
	case r.Complete() && !isUncompared:
		b.say("Nothing is deleted, wiped or refused in what was examined.")
	case FilterLine(r) != "":
		b.say("What could be examined shows no deletion, wipe or refusal.")
	case isUncompared:
		b.say("What was built shows no fault.")
	default:
		b.say("What could be examined shows no harm.")
	}
	b.sayIf(isUncompared, "With no cluster and no base, what is deleted or wiped was not examined.")
	b.say(FilterLine(r), counted(max(r.Counts.Waived, r.Found.Waived), "effect", "waived."))
}

// sortPreview puts the effects in their sections, and returns what the change does, such as "deletes 2 objects".
func (b *builder) sortPreview(r *report.Report) (harms []string) {
	g := newGrouper(r)
	harmless, counts := len(previewSections)-1, make([]int, len(previewSections))
	for f := range r.Findings {
		section := slices.IndexFunc(previewSections, func(own previewSection) bool { return own.rule == f.Rule || own.rule == "" })
		if f.Severity == report.Info || f.Waiver != nil {
			section = harmless
		}
		f.Verdict = "" // All of it happens at the merge.
		if section == harmless && len(f.Values) > 0 {
			g.addValues(&f, section)
		} else {
			g.add(&f, section)
		}
		counts[section]++
	}
	for i, items := range g.sections(len(counts), func(int) bool { return true }) {
		own := previewSections[i]
		b.addSection(document.Section{Heading: own.heading, Done: i == harmless, Folded: i == harmless, Items: items})
		if all := max(counts[i], r.Harms[own.rule]); all > 0 && i != harmless {
			harms = append(harms, own.verb+" "+words.CountOf(all, own.one, own.many))
		}
		for _, item := range items {
			item.Cells = []string{item.Badge, item.Whole(mostObjects)}
		}
	}
	return harms
}

// addValues makes an item of one object, with the value that each of its fields has now and will have.
func (g *grouper) addValues(f *report.Finding, section int) {
	if len(g.all) >= mostGroups {
		g.leftOut++
		return
	}
	item := g.open(f, keyOf(f, section))
	item.add(f, g.clusters)
	for _, v := range f.Values {
		item.Values = append(item.Values, words.WholeField(v.Field)+": "+cmp.Or(v.Live, "nothing")+" → "+cmp.Or(v.Declared, "nothing"))
	}
	for _, field := range f.Fields {
		if !slices.ContainsFunc(f.Values, func(v report.Value) bool { return v.Field == field }) {
			item.Values = appendOnce(item.Values, words.Field(field))
		}
	}
}
