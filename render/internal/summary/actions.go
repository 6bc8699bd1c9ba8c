package summary

import "github.com/fluxaudit/fluxaudit/report"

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

// addTo makes one item of each action and the results that share its verdict. The others stand alone, as do those of an action that is not shown.
func (a *actions) addTo(g *grouper) {
	for _, action := range a.own {
		var own, others []placed
		for _, result := range a.results[action.ID] {
			if result.Verdict == action.Verdict && result.Harm == "" {
				own = append(own, result)
			} else {
				others = append(others, result)
			}
		}
		a.results[action.ID] = others
		if len(own) > 0 {
			g.addAction(action, own)
		} else {
			g.add(&action.Finding, action.section)
		}
	}
	for _, id := range a.order {
		for _, result := range a.results[id] {
			g.add(&result.Finding, result.section)
		}
	}
}

func (g *grouper) addAction(action placed, results []placed) {
	item := g.open(&action.Finding, keyOf(&action.Finding, action.section))
	item.add(&action.Finding, g.clusters)
	item.IsAction, item.only = true, objectKey{}
	seen := map[objectKey]bool{{action.Context, action.Object}: true}
	for _, result := range results {
		f := &result.Finding
		if result.section < item.section {
			item.section, item.Badge = result.section, BadgeOf(f)
		}
		if !item.worst.Severity.AtLeast(f.Severity) {
			item.worst = f
		}
		item.rules = appendOnce(item.rules, f.Rule)
		if key := (objectKey{f.Context, f.Object}); !seen[key] {
			seen[key] = true
			item.addObject(f, g.clusters)
		}
		f.Steps, f.Command = report.Advice{}, "" // The action's advice settles them all.
		item.addPart(f, g.clusters, "")
	}
	item.new *= item.Count
}
