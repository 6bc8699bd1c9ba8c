package findings

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/packed"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Totals gathers what a report says of its findings as a whole, one cluster at a time.
type Totals struct {
	*api.Report
	options  *api.Options
	causes   map[causeKey]*cause
	managers map[string]*api.ManagerUse
	writes   map[string]map[string]int
	waived   policy.Uses
	teams    map[string]bool

	findings, examined []packed.Blocks
}

// cause counts the findings that say the same thing of different objects, and knows where the first is.
type cause struct {
	count, order int
	block        *packed.Block
	first        packed.Position
}

// NewTotals returns totals that fill in the report.
func NewTotals(r *api.Report, options *api.Options) *Totals {
	r.Harms = map[string]int{}
	return &Totals{
		Report: r, options: options, causes: map[causeKey]*cause{}, managers: map[string]*api.ManagerUse{},
		writes: map[string]map[string]int{}, waived: policy.Uses{}, teams: map[string]bool{},
	}
}

// Add takes the results of one cluster.
func (t *Totals) Add(cluster *verdict.Cluster, coverage *model.Coverage, results []*ChunkResult) {
	var findings packed.Blocks
	for _, result := range results {
		findings = append(findings, result.findingsBlock)
		if result.examinedBlock != nil {
			t.examined = append(t.examined, packed.Blocks{result.examinedBlock})
		}
		for i := range result.tallies {
			more := &result.tallies[i]
			t.Harms[more.rule.ID] += more.harms
			more.addTo(&t.Found)
			more.addTo(&coverage.Found)
			if !more.filtered {
				t.addToCause(more, result.findingsBlock)
				more.addTo(&t.Counts)
				more.addTo(&coverage.Counts)
			}
		}
		maps.Copy(t.teams, result.teams)
		t.waived.Add(result.waived)
		for name, use := range result.owned {
			total := t.manager(cluster.Fleet.Catalogue, name)
			total.Objects, total.Fields = total.Objects+use.Objects, total.Fields+use.Fields
		}
	}
	// The log's counts are the whole cluster's, which a team's report has no business showing.
	if cluster.AuditLog != nil && t.options.Filter.Team == nil {
		for _, count := range cluster.AuditLog.Writes {
			t.manager(cluster.Fleet.Catalogue, count.Manager)
			t.writes[count.Manager][count.User] += count.Count
		}
	}
	t.findings = append(t.findings, findings)
}

func (t *Totals) manager(known *catalogue.Catalogue, name string) *api.ManagerUse {
	if t.managers[name] == nil {
		row := known.Lookup(name)
		t.managers[name] = &api.ManagerUse{Name: name, Class: string(row.Class), NamedBy: row.NamedBy, Product: row.Product}
		t.writes[name] = map[string]int{}
	}
	return t.managers[name]
}

func (t *Totals) addToCause(more *tally, block *packed.Block) {
	if t.causes[more.causeKey] == nil {
		t.causes[more.causeKey] = &cause{order: len(t.causes), block: block, first: more.first}
	}
	t.causes[more.causeKey].count += more.count
}

func (t *tally) addTo(c *model.Counts) {
	if t.waived {
		c.Waived += t.count
		return
	}
	c.New += t.new
	switch t.severity {
	case model.Error:
		c.Errors += t.count
	case model.Warning:
		c.Warnings += t.count
	case model.Info:
		c.Info += t.count
	}
	switch t.category {
	case model.Outage:
		c.Outages, c.Changes = c.Outages+t.count, c.Changes+t.count
	case model.Changed:
		c.Changes += t.count
	case model.Stopped:
		c.Stopped += t.count
	case model.Hazard:
		if t.severity != model.Info {
			c.Hazards += t.count
		}
	}
	if t.rule.Count == nil {
		return
	}
	if counter := t.rule.Count(c, t.verdict); counter != nil {
		*counter += t.count
	}
}

// Finish completes the report.
func (t *Totals) Finish() {
	t.Findings = packed.InOrder(t.findings...)
	t.Examined = asExamined(packed.InOrder(t.examined...))
	if len(t.causes) > 0 {
		worst := slices.MaxFunc(slices.Collect(maps.Values(t.causes)), func(a, b *cause) int {
			return cmp.Or(a.first.Urgency-b.first.Urgency, a.count-b.count, b.order-a.order)
		})
		t.Example = worst.block.At(worst.first)
	}
	for _, use := range t.managers {
		for user, count := range t.writes[use.Name] {
			use.Writes = append(use.Writes, api.UserWrites{User: user, Count: count})
		}
		slices.SortFunc(use.Writes, func(a, b api.UserWrites) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.User, b.User)) })
		t.Managers = append(t.Managers, *use)
	}
	slices.SortFunc(t.Managers, func(a, b api.ManagerUse) int { return cmp.Or(b.Objects-a.Objects, strings.Compare(a.Name, b.Name)) })
	for _, waiver := range t.options.Policy.Waivers {
		t.Waivers = append(t.Waivers, t.waived.Describe(&t.options.Policy, waiver, t.TakenAt))
	}
	t.Teams = slices.Sorted(maps.Keys(t.teams))
}

func asExamined(rows iter.Seq[model.Finding]) iter.Seq[api.Examined] {
	return func(yield func(api.Examined) bool) {
		for row := range rows {
			if !yield(api.Examined{Context: row.Context, Team: row.Team, Object: row.Object, Applier: row.Applier, Managers: row.Managers}) {
				return
			}
		}
	}
}
