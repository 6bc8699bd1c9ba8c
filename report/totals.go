package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/report/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// totals gathers what a report says of its findings as a whole, one cluster at a time.
type totals struct {
	*Report
	options  *Options
	causes   map[causeKey]*openCause
	managers map[string]*ManagerUse
	writes   map[string]map[string]int
	waived   map[*Waiver]int
	teams    map[string]bool
	history  History

	findings, examined []shelves
}

type openCause struct {
	Cause
	order                     int
	firstCluster, lastCluster *verdict.Cluster
}

func newTotals(r *Report, options *Options) *totals {
	return &totals{
		Report: r, options: options, causes: map[causeKey]*openCause{}, managers: map[string]*ManagerUse{},
		writes: map[string]map[string]int{}, waived: map[*Waiver]int{}, teams: map[string]bool{},
	}
}

func (t *totals) add(cluster *verdict.Cluster, coverage *Coverage, harvests []*harvest) {
	var findings shelves
	for _, h := range harvests {
		findings = append(findings, h.findingsShelf)
		if h.examinedShelf != nil {
			t.examined = append(t.examined, shelves{h.examinedShelf})
		}
		opened := sync.OnceValue(h.findingsShelf.open)
		for i := range h.tallies {
			example := t.group(cluster, &h.tallies[i], opened)
			t.Counts.add(example, &h.tallies[i])
			coverage.Counts.add(example, &h.tallies[i])
		}
		t.Resolved = append(t.Resolved, h.resolved...)
		t.history.extend(&h.history)
		maps.Copy(t.teams, h.teams)
		for waiver, count := range h.waived {
			t.waived[waiver] += count
		}
		for name, use := range h.owned {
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

func (t *totals) manager(known *catalogue.Catalogue, name string) *ManagerUse {
	if t.managers[name] == nil {
		row := known.Lookup(name)
		t.managers[name] = &ManagerUse{Name: name, Class: string(row.Class), NamedBy: row.NamedBy, Product: row.Product}
		t.writes[name] = map[string]int{}
	}
	return t.managers[name]
}

// group adds a tally to its cause, and returns the cause's example.
func (t *totals) group(cluster *verdict.Cluster, more *tally, opened func() *openShelf) *Finding {
	cause := t.causes[more.causeKey]
	if cause == nil {
		cause = &openCause{order: len(t.causes), firstCluster: cluster}
		t.causes[more.causeKey] = cause
	}
	for _, at := range more.examples[:max(0, min(more.count, examplesKept-cause.Count))] {
		if f := opened().detached(at); cause.Example == nil {
			cause.Example = f
		} else {
			cause.Others = append(cause.Others, f)
		}
	}
	cause.Count, cause.New = cause.Count+more.count, cause.New+more.new
	if cause.lastCluster != cluster {
		cause.Contexts, cause.lastCluster = cause.Contexts+1, cluster
	}
	return cause.Example
}

// add counts findings that have f's rule, severity and verdict, and are waived if it is.
func (c *Counts) add(f *Finding, like *tally) {
	count := func(counter *int, counts bool) {
		if counts {
			*counter += like.count
		}
	}
	count(&c.Waived, f.Waiver != nil)
	if f.Waiver != nil {
		return
	}
	family := f.Family()
	c.New += like.new
	count(&c.Errors, f.Severity == Error)
	count(&c.Warnings, f.Severity == Warning)
	count(&c.Info, f.Severity == Info)
	count(&c.Undone, family == Contested && f.Verdict == Reverted)
	count(&c.Deferred, family == Contested && f.Verdict == Deferred)
	count(&c.Stays, family == Contested && f.Verdict == Sticks)
	count(&c.CannotTell, family == Contested && f.Verdict == Unknown)
	count(&c.DeadOptOuts, f.Rule == exemptionIneffective.ID)
	count(&c.TwoOwners, f.Rule == sharedField.ID || f.Rule == multipleAppliers.ID)
	count(&c.Unattributed, family == Attribution)
}

func (t *totals) finish() {
	t.Findings = inOrder(t.findings...)
	t.Examined = asExamined(inOrder(t.examined...))
	causes := slices.SortedFunc(maps.Values(t.causes), func(a, b *openCause) int {
		return cmp.Or(urgency(b.Example)-urgency(a.Example), b.Count-a.Count, a.order-b.order)
	})
	for _, cause := range causes {
		t.Causes = append(t.Causes, cause.Cause)
	}
	if len(causes) > 0 {
		t.Explain = t.explainCommand(causes[0].firstCluster, causes[0].Example.Object)
	}
	for _, use := range t.managers {
		for user, count := range t.writes[use.Name] {
			use.Writes = append(use.Writes, UserWrites{user, count})
		}
		slices.SortFunc(use.Writes, func(a, b UserWrites) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.User, b.User)) })
		t.Managers = append(t.Managers, *use)
	}
	slices.SortFunc(t.Managers, func(a, b ManagerUse) int { return cmp.Or(b.Objects-a.Objects, strings.Compare(a.Name, b.Name)) })
	for _, waiver := range t.options.Policy.Waivers {
		use := WaiverUse{waiver, WaiverActive, t.waived[waiver]}
		if waiver.expiredAt(t.TakenAt) {
			use.Status = WaiverExpired
		} else if use.Findings == 0 {
			use.Status = WaiverUnused
		}
		t.Waivers = append(t.Waivers, use)
	}
	t.Teams = slices.Sorted(maps.Keys(t.teams))
}

func (t *totals) explainCommand(cluster *verdict.Cluster, object Object) string {
	args := []string{"fluxaudit", "explain", strings.ToLower(object.Kind) + "/" + object.Name}
	if object.Namespace != "" {
		args = append(args, "-n", object.Namespace)
	}
	// A spoke's verdicts need its hub, so the command keeps every context of the input.
	args = append(args, t.options.InputArgs...)
	if len(cluster.Fleet.Clusters) > 1 && !cluster.HasHub() && !slices.Contains(args, "--demo") {
		args = append(slices.DeleteFunc(args, func(arg string) bool { return arg == "--all-contexts" || strings.HasPrefix(arg, "--context=") }),
			"--context", cluster.Name)
	}
	return words.Command(args...)
}

func asExamined(rows iter.Seq[Finding]) iter.Seq[Examined] {
	return func(yield func(Examined) bool) {
		for row := range rows {
			if !yield(Examined{row.Context, row.Team, row.Object, row.Applier, row.Managers}) {
				return
			}
		}
	}
}
