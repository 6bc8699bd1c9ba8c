package report

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// chunkSize is how many objects one goroutine judges into one harvest.
const chunkSize = 2048

// audit is one run of the rules over a fleet.
type audit struct {
	Options
	now      time.Time
	clusters []*verdict.Cluster
	memory   *memory
}

// Build runs every rule over the snapshot.
func Build(taken *snapshot.Snapshot, options Options) *Report {
	a := &audit{Options: options, now: taken.TakenAt, memory: recall(options.History)}
	a.clusters = options.Filter.clusters(newFleet(taken, &options))
	r := &Report{
		Title: "Flux field ownership audit", TakenAt: taken.TakenAt, Scope: options.Filter.String(), Coverage: make([]Coverage, len(a.clusters)),
		Compared: options.Baseline != nil, HasTeams: options.Policy.TeamLabel != "", Examined: a.eachExamined,
	}
	totals, findings := newTotals(r, &options), make([]shelves, len(a.clusters))
	for i, cluster := range a.clusters {
		r.Coverage[i] = coverageOf(cluster)
		findings[i] = totals.add(cluster, &r.Coverage[i], a.judge(cluster))
		r.Resolved = append(r.Resolved, a.vanished(cluster)...)
		releaseIndex(cluster)
	}
	totals.finish()
	if a.memory != nil {
		r.History = &totals.history
		a.carry(r.History)
		r.History.Trend = a.memory.trendWith(r)
	}
	r.Findings = inOrder(findings...)
	return r
}

func releaseIndex(cluster *verdict.Cluster) {
	if cluster.Release(); cluster.Baseline != nil {
		cluster.Baseline.Release()
	}
}

// judge runs the rules on a cluster's objects, on every core, and returns the results in the objects' order.
func (a *audit) judge(cluster *verdict.Cluster) []*harvest {
	workers := runtime.GOMAXPROCS(0)
	chunks := slices.Collect(slices.Chunk(cluster.Objects, min(chunkSize, len(cluster.Objects)/workers+1)))
	harvests := make([]*harvest, len(chunks))
	var group errgroup.Group
	group.SetLimit(workers)
	for i, objects := range chunks {
		group.Go(func() error {
			h := newHarvest()
			defer h.seal(cluster.Label)
			harvests[i] = h
			p := &pass{Subject: new(verdict.Subject), phrasebook: newPhrasebook(), now: a.now, idContext: cluster.Name}
			for _, object := range objects {
				if team := a.Policy.team(cluster, object); a.Filter.takesObject(object, team) {
					p.Become(cluster, object)
					a.judgeObject(p, team, h)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	return harvests
}

func isExamined(s *verdict.Subject) bool { return s.IsAudited() || len(s.Abandoned) > 0 }

func (a *audit) judgeObject(p *pass, team string, h *harvest) {
	if isExamined(p.Subject) {
		h.teams[team] = true
		h.countOwnership(p.Object)
	}
	if a.memory != nil {
		p.swings = p.advanceSwings(a.memory.swings[place{formerName(p.Cluster), p.Ref()}])
		h.history.Swings = append(h.history.Swings, p.swings...)
	}
	findings := p.run(rules)
	if a.Baseline != nil {
		h.resolved = append(h.resolved, a.asResolved(p.Cluster, team, a.compare(p, findings))...)
	}
	for _, f := range findings {
		if a.memory != nil {
			if a.memory.date(p, f) && a.Baseline != nil {
				f.Change = Unchanged
			}
			h.history.Sightings = append(h.history.Sightings, Sighting{f.ID, p.Cluster.Name, p.Ref(), f.FirstSeen, a.now})
		}
		if a.applyPolicy(f.Finding, p.Cluster, team, h.waived); a.Filter.takesFinding(f.Finding) {
			h.keep(f)
		}
	}
}

func (a *audit) applyPolicy(f *Finding, cluster *verdict.Cluster, team string, waived map[*Waiver]int) {
	f.Team, f.Severity = team, a.Policy.severity(f)
	for _, waiver := range a.Policy.Waivers {
		if waiver.matches(f, cluster.Name) {
			if waived[waiver]++; !waiver.expiredAt(a.now) {
				f.Waiver = cmp.Or(f.Waiver, waiver)
			}
		}
	}
}

func (a *audit) eachExamined(yield func(Examined) bool) {
	for _, cluster := range a.clusters {
		book := newPhrasebook()
		for _, object := range cluster.Objects {
			s, team := cluster.Subject(object), a.Policy.team(cluster, object)
			if !isExamined(s) || !a.Filter.takesObject(object, team) {
				continue
			}
			examined := Examined{Context: cluster.Label, Team: team, Object: book.objectOf(object)}
			if len(s.Claims) > 0 {
				examined.Applier = book.applierOf(s.Claims[0].Applier)
			}
			for _, entry := range object.Entries {
				examined.Managers = union(examined.Managers, []string{entry.Manager})
			}
			if !yield(examined) {
				return
			}
		}
		releaseIndex(cluster)
	}
}
