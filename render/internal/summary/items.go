package summary

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// group gathers the findings of one item. All of them that have a verdict have the same.
type group struct {
	document.Item
	groupKey
	worst *report.Finding
	rules []string
	// steps has the advice of each part, and within each time in which Flux acts.
	steps  []report.Advice
	within []string
	when   period
	new    int
	// only is its object, while it has just one.
	only objectKey
}

type objectKey struct {
	context string
	object  report.Object
}

type groupKey struct {
	deed    deed
	section int
	rule    string
	verdict report.Verdict
	harm    report.Harm
	// kind is set for a deletion that took data, so that no other kind's names can hide it.
	kind   string
	waiver *report.Waiver
}

// grouper makes items of findings.
type grouper struct {
	clusters int
	now      time.Time
	at       map[groupKey]*group
	all      []*group
	// leftOut counts the findings past mostGroups.
	leftOut int
}

func newGrouper(r *report.Report) *grouper {
	return &grouper{clusters: len(r.Coverage), now: r.TakenAt, at: map[groupKey]*group{}}
}

func keyOf(f *report.Finding, section int) groupKey {
	key := groupKey{deed: deedOf(f), section: section, rule: f.Rule, verdict: f.Verdict, harm: f.Harm, waiver: f.Waiver}
	if f.Harm == report.DataDeleted {
		key.kind = f.Object.Kind
	}
	return key
}

func (g *grouper) add(f *report.Finding, section int) {
	key := keyOf(f, section)
	into := g.at[key]
	if into == nil {
		if len(g.all) >= mostGroups && f.Severity != report.Error && !IsUrgent(f) {
			g.leftOut++
			return
		}
		into = g.open(f, key)
		g.at[key] = into
	}
	into.add(f, g.clusters)
}

// open begins an empty group for findings like f.
func (g *grouper) open(f *report.Finding, key groupKey) *group {
	opened := &group{groupKey: key, worst: new(*f), rules: []string{f.Rule}, only: objectKey{f.Context, f.Object}}
	opened.Badge = BadgeOf(f)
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
	g.within = appendOnce(g.within, f.Within)
	g.when.add(f.Time)
	if g.Count == 0 || g.only != (objectKey{f.Context, f.Object}) {
		g.addObject(f, clusters)
	}
	g.addPart(f, clusters, f.Detail)
}

func appendOnce(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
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

// addPart keeps room for each kind of applier, since their advice differs most. detail stands for the message if the item's sentence says the rest.
func (g *group) addPart(f *report.Finding, clusters int, detail string) {
	kind, message := "", cmp.Or(detail, f.Message)
	if f.Applier != nil {
		kind = f.Applier.Kind
	}
	steps, i := f.Steps.Run(""), 0
	for i < len(g.Parts) && (g.Parts[i].Message != message || g.steps[i] != steps) {
		i++
	}
	if i == len(g.Parts) {
		if len(g.Parts) >= mostParts && slices.ContainsFunc(g.Parts, func(p *document.Part) bool { return p.Applier == kind }) {
			return
		}
		g.Parts, g.steps = append(g.Parts, &document.Part{Applier: kind, Message: message, Advice: steps.Sentences()}), append(g.steps, steps)
	}
	if part := g.Parts[i]; len(part.Places) < mostPlaces {
		part.Places = append(part.Places, document.Place{
			Name: placeOf(f.Object, f.Context, clusters).String(), ID: f.ID, Anchor: AnchorOf(f), Command: f.Command, Sources: SourcesOf(f),
		})
	}
	g.Parts[i].Count++
}

var harmOrder = []report.Harm{report.DataDeleted, report.AdminRights, report.RolloutPaused, ""}

// sections returns the items of each section. Groups of one object that agree in their verdict become one item, in the earliest of their sections.
func (g *grouper) sections(count int, isDone func(section int) bool) [][]*document.Item {
	slices.SortStableFunc(g.all, func(a, b *group) int {
		rank := func(of *group) int { return slices.Index(report.Severities(), of.worst.Severity) }
		return cmp.Or(a.section-b.section, slices.Index(harmOrder, a.harm)-slices.Index(harmOrder, b.harm), rank(a)-rank(b),
			min(b.new, 1)-min(a.new, 1), min(len(b.worst.Users), 1)-min(len(a.worst.Users), 1), b.Count-a.Count)
	})
	var kept []*group
	byObject := map[objectKey][]*group{}
	for _, next := range g.all {
		if next.only != (objectKey{}) && !isDone(next.section) {
			others := byObject[next.only]
			if i := slices.IndexFunc(others, func(first *group) bool { return next.verdict == "" || next.verdict == first.verdict }); i >= 0 {
				others[i].absorb(next)
				continue
			}
			byObject[next.only] = append(others, next)
		}
		kept = append(kept, next)
	}
	items := make([][]*document.Item, count)
	for _, group := range kept {
		items[group.section] = append(items[group.section], group.finish(g.now))
	}
	return items
}

func (g *group) absorb(other *group) {
	if other.deed != g.deed {
		before, after := other.deed.around("")
		g.Also = appendOnce(g.Also, withIt(before)+after+".")
	}
	if !g.worst.Severity.AtLeast(other.worst.Severity) {
		g.worst = other.worst
	}
	g.rules = appendOnce(g.rules, other.rule)
	g.Parts, g.steps, g.new = append(g.Parts, other.Parts...), append(g.steps, other.steps...), min(g.new+other.new, 1)
}

func (g *group) finish(now time.Time) *document.Item {
	g.Before, g.After = g.deed.around(g.when.words(now))
	within, fresh := rangeOf(g.within), ""
	if g.new >= g.Count {
		fresh = string(report.New)
	} else if g.new > 0 {
		fresh = strconv.Itoa(g.new) + " new"
	}
	if severity := string(g.worst.Severity); slices.Contains(report.Severities(), report.Severity(g.Badge)) {
		g.Badge = severity
	} else {
		g.Tags = []string{severity}
	}
	g.Tags, g.FirstSteps = present(slices.Concat(g.Tags, g.rules, []string{fresh})...), g.firstSteps()
	if g.waiver != nil {
		g.Also = []string{"Waived: " + WaiverText(g.waiver) + "."}
	}
	g.Next = forecast(g.verdict, within)
	g.Cells = []string{strings.TrimSpace(g.Badge + " " + fresh), g.Whole(3), words.Verdict(string(g.verdict), within)}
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
		if steps.First.Applier != "" {
			appliers[form] = appendOnce(appliers[form], steps.First.Applier)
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
