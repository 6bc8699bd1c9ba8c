package summary

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	mostObjects = 30
	mostParts   = 8
	mostPlaces  = 10
	// mostGroups bounds the memory of a report in which every finding has its own cause.
	mostGroups = 20_000
)

// group gathers the findings of one item.
type group struct {
	document.Item
	section      int
	worst        *report.Finding
	rules, leads []string
	// steps has the advice of each part.
	steps []report.Advice
	next  forecasts
	new   int
	// only is its object, while it has just one.
	only objectKey
}

type objectKey struct {
	context string
	object  report.Object
}

type groupKey struct {
	section       int
	rule, summary string
	waiver        *report.Waiver
}

// grouper makes items of findings.
type grouper struct {
	clusters int
	at       map[groupKey]*group
	all      []*group
	// leftOut counts the findings past mostGroups.
	leftOut int
}

func (g *grouper) add(f *report.Finding, section int) {
	key := groupKey{section, f.Rule, f.Summary, f.Waiver}
	if g.at[key] == nil {
		if len(g.all) >= mostGroups && f.Severity != report.Error {
			g.leftOut++
			return
		}
		g.at[key] = g.open(f, section)
	}
	g.at[key].add(f, g.clusters)
}

// open begins an empty group for findings like f.
func (g *grouper) open(f *report.Finding, section int) *group {
	opened := &group{
		section: section, worst: new(*f), rules: []string{f.Rule}, leads: []string{f.Summary},
		next: forecasts{}, only: objectKey{f.Context, f.Object},
	}
	g.all = append(g.all, opened)
	return opened
}

func (g *group) add(f *report.Finding, clusters int) {
	if !g.worst.Severity.AtLeast(f.Severity) {
		g.worst = new(*f)
	}
	if f.Change == report.New {
		g.new++
	}
	g.next[forecast{f.Verdict, f.Within}]++
	if g.Count == 0 || g.only != (objectKey{f.Context, f.Object}) {
		g.addObject(f, clusters)
	}
	g.addPart(f, clusters)
}

func (g *group) addObject(f *report.Finding, clusters int) {
	g.Count++
	if g.Count > 1 {
		g.only = objectKey{}
	}
	if len(g.Objects) < mostObjects {
		g.Objects = append(g.Objects, placeOf(f.Object, f.Context, clusters))
	}
}

// addPart keeps room for each kind of applier, since their advice differs most.
func (g *group) addPart(f *report.Finding, clusters int) {
	kind := ""
	if f.Applier != nil {
		kind = f.Applier.Kind
	}
	steps, i := f.Steps.Run(""), 0
	for i < len(g.Parts) && (g.Parts[i].Message != f.Message || g.steps[i] != steps) {
		i++
	}
	if i == len(g.Parts) {
		if len(g.Parts) >= mostParts && slices.ContainsFunc(g.Parts, func(p *document.Part) bool { return p.Applier == kind }) {
			return
		}
		g.Parts = append(g.Parts, &document.Part{Applier: kind, Message: f.Message, Detail: f.Detail, Advice: steps.Sentences()})
		g.steps = append(g.steps, steps)
	}
	if part := g.Parts[i]; len(part.Places) < mostPlaces {
		part.Places = append(part.Places, document.Place{Name: placeOf(f.Object, f.Context, clusters).String(), ID: f.ID, Command: f.Command})
	}
	g.Parts[i].Count++
}

// sections returns the items of each section. Groups of one and the same object become one item, in the earliest of their sections.
func (g *grouper) sections(count int, isDone func(section int) bool) [][]*document.Item {
	slices.SortStableFunc(g.all, func(a, b *group) int {
		rank := func(of *group) int { return slices.Index(report.Severities(), of.worst.Severity) }
		return cmp.Or(a.section-b.section, rank(a)-rank(b), min(b.new, 1)-min(a.new, 1), min(len(b.worst.Users), 1)-min(len(a.worst.Users), 1),
			b.Count-a.Count)
	})
	var kept []*group
	byObject := map[objectKey]*group{}
	for _, next := range g.all {
		first := byObject[next.only]
		switch {
		case next.only == objectKey{} || isDone(next.section):
			kept = append(kept, next)
		case first == nil:
			byObject[next.only], kept = next, append(kept, next)
		default:
			first.absorb(next)
		}
	}
	items := make([][]*document.Item, count)
	for _, group := range kept {
		items[group.section] = append(items[group.section], group.finish())
	}
	return items
}

func (g *group) absorb(other *group) {
	if !slices.Contains(g.leads, other.leads[0]) {
		g.leads = append(g.leads, other.leads[0])
	}
	if !g.worst.Severity.AtLeast(other.worst.Severity) {
		g.worst = other.worst
	}
	if !slices.Contains(g.rules, other.rules[0]) {
		g.rules = append(g.rules, other.rules[0])
	}
	g.Parts, g.steps, g.new = append(g.Parts, other.Parts...), append(g.steps, other.steps...), min(g.new+other.new, 1)
	maps.Copy(g.next, other.next)
}

func (g *group) finish() *document.Item {
	g.Mark, g.Tags, g.Lead, g.FirstSteps = string(g.worst.Severity), g.rules, strings.Join(g.leads, "; "), g.firstSteps()
	fresh := ""
	if g.new >= g.Count {
		fresh = string(report.New)
	} else if g.new > 0 {
		fresh = strconv.Itoa(g.new) + " new"
	}
	g.Tags = present(append(g.Tags, fresh)...)
	if g.worst.Waiver != nil {
		g.Mark, g.Lead = "waived", g.Lead+" (waived: "+WaiverText(g.worst.Waiver)+")"
	}
	g.Next = g.next.words(g.Count > 1)
	g.Cells = []string{strings.TrimSpace(g.Mark + " " + fresh), g.Lead + ": " + g.Names(3), g.Next}
	return &g.Item
}

// firstSteps gives the first step of each part. Where those differ only in the applier, they are one sentence that names each.
func (g *group) firstSteps() (sentences []string) {
	var forms []report.Advice
	appliers := map[report.Advice][]string{}
	for _, steps := range g.steps {
		form := report.Advice{First: report.Step{Before: cmp.Or(steps.First.Before, steps.Prose), After: steps.First.After}, Caveat: steps.Caveat}
		if form.First.Before != "" && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
		if applier := steps.First.Applier; applier != "" && !slices.Contains(appliers[form], applier) {
			appliers[form] = append(appliers[form], applier)
		}
	}
	for _, form := range forms {
		named := appliers[form]
		form.First.Applier = words.Some(named, 2)
		if g.Unlisted() > 0 && len(named) > 0 {
			form.First.Applier = named[0] + ", for example" // The other objects' appliers were not counted.
		}
		sentences = append(sentences, form.Sentences())
	}
	return sentences
}
