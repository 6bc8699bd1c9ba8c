package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/words"
)

// othersShown is how many findings of a cause are named beside its example.
const othersShown = 4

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
}

type causeKey struct {
	rule, summary, within string
	urgency               uint8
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

func (t *totals) add(cluster *verdict.Cluster, coverage *Coverage, findings shelved, harvests []harvest) {
	for _, at := range findings {
		f := at.unpack()
		family := f.Family()
		t.Counts.add(&f, family)
		coverage.Counts.add(&f, family)
		t.group(cluster, at, &f)
	}
	for _, h := range harvests {
		t.Resolved = append(t.Resolved, h.resolved...)
		t.history.Sightings, t.history.Swings = append(t.history.Sightings, h.history.Sightings...), append(t.history.Swings, h.history.Swings...)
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
}

func (t *totals) manager(known *catalogue.Catalogue, name string) *ManagerUse {
	if t.managers[name] == nil {
		row := known.Lookup(name)
		t.managers[name], t.writes[name] = &ManagerUse{Name: name, Class: string(row.Class), NamedBy: row.NamedBy, Product: row.Product}, map[string]int{}
	}
	return t.managers[name]
}

func countOwnership(object *snapshot.Object, owned map[string]*ManagerUse) {
	for i, entry := range object.Entries {
		use := owned[entry.Manager]
		if use == nil {
			use = &ManagerUse{}
			owned[entry.Manager] = use
		}
		if !slices.ContainsFunc(object.Entries[:i], func(e snapshot.Entry) bool { return e.Manager == entry.Manager }) {
			use.Objects++
		}
		for range entry.Fields.Leaves() {
			use.Fields++
		}
	}
}

func (t *totals) group(cluster *verdict.Cluster, at slot, f *Finding) {
	key := causeKey{f.Rule, f.Summary, f.Within, at.urgency}
	cause := t.causes[key]
	if cause == nil {
		cause = &openCause{Cause: Cause{Example: at.detached()}, order: len(t.causes), firstCluster: cluster}
		key.summary = cause.Example.Summary
		t.causes[key] = cause
	} else if len(cause.Others) < othersShown {
		cause.Others = append(cause.Others, at.detached())
	}
	if cause.Count++; cause.lastCluster != cluster {
		cause.Contexts, cause.lastCluster = cause.Contexts+1, cluster
	}
	if f.Change == New {
		cause.New++
	}
}

func (c *Counts) add(f *Finding, family Family) {
	count := func(counter *int, counts bool) {
		if counts {
			*counter++
		}
	}
	if count(&c.Waived, f.Waiver != nil); f.Waiver != nil {
		return
	}
	count(&c.Errors, f.Severity == Error)
	count(&c.Warnings, f.Severity == Warning)
	count(&c.Info, f.Severity == Info)
	count(&c.New, f.Change == New)
	count(&c.Undone, family == Contested && f.Verdict == Reverted)
	count(&c.Deferred, family == Contested && f.Verdict == Deferred)
	count(&c.Stays, family == Contested && f.Verdict == Sticks)
	count(&c.CannotTell, family == Contested && f.Verdict == Unknown)
	count(&c.DeadOptOuts, f.Rule == exemptionIneffective.ID)
	count(&c.TwoOwners, f.Rule == sharedField.ID || f.Rule == multipleAppliers.ID)
	count(&c.Unattributed, family == Attribution)
}

func (t *totals) finish() {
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
	if args = append(args, t.options.InputArgs...); len(cluster.Fleet.Clusters) > 1 && !cluster.HasHub() && !slices.Contains(args, "--demo") {
		args = append(slices.DeleteFunc(args, func(arg string) bool { return arg == "--all-contexts" || strings.HasPrefix(arg, "--context=") }), "--context", cluster.Name)
	}
	return words.Command(args...)
}
