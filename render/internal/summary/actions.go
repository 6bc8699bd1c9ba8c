package summary

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/report"
)

// placed is a finding with its section.
type placed struct {
	report.Finding
	section int
}

// actions holds back the findings that are part of another, such as a Helm command run by hand, and those that they are part of.
type actions struct {
	// results has a key for the id of each action.
	results map[string][]placed
	own     []placed
	order   []string
}

// see must be given every finding before hold is.
func (a *actions) see(f *report.Finding) {
	if _, known := a.results[f.PartOf]; f.PartOf != "" && !known {
		a.results[f.PartOf], a.order = nil, append(a.order, f.PartOf)
	}
}

// hold keeps an action or one of its results, and reports whether the finding is either.
func (a *actions) hold(f *report.Finding, section int) bool {
	_, isAction := a.results[f.ID]
	switch {
	case isAction:
		a.own = append(a.own, placed{*f, section})
	case f.PartOf != "":
		a.results[f.PartOf] = append(a.results[f.PartOf], placed{*f, section})
	}
	return isAction || f.PartOf != ""
}

// addTo makes one item of each action and its results. Those of an action that is waived or filtered out stand alone.
func (a *actions) addTo(g *grouper) {
	for _, action := range a.own {
		if results := a.results[action.ID]; len(results) > 0 {
			g.addAction(action, results)
		} else {
			g.add(&action.Finding, action.section)
		}
		delete(a.results, action.ID)
	}
	for _, id := range a.order {
		for _, result := range a.results[id] {
			g.add(&result.Finding, result.section)
		}
	}
}

func (g *grouper) addAction(action placed, results []placed) {
	item := g.open(&action.Finding, action.section)
	item.add(&action.Finding, g.clusters)
	item.IsAction, item.only = true, objectKey{}
	seen := map[objectKey]bool{{action.Context, action.Object}: true}
	for _, result := range results {
		f := &result.Finding
		item.section = min(item.section, result.section)
		if !item.worst.Severity.AtLeast(f.Severity) {
			item.worst = f
		}
		if action.Verdict == "" {
			item.next[forecast{f.Verdict, f.Within}]++
		}
		if !slices.Contains(item.rules, f.Rule) {
			item.rules = append(item.rules, f.Rule)
		}
		if key := (objectKey{f.Context, f.Object}); !seen[key] {
			seen[key] = true
			item.addObject(f, g.clusters)
		}
		f.Steps, f.Command = report.Advice{}, "" // The action's advice settles them all.
		item.addPart(f, g.clusters)
	}
	item.new *= item.Count
}
