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

// largestChunk bounds how many objects one goroutine judges into one harvest.
const largestChunk = 2560

// audit is one run of the rules over a fleet.
type audit struct {
	Options
	now      time.Time
	clusters []*verdict.Cluster
	memory   *memory
}

// Build runs every rule over the snapshot. The report does not refer to the snapshot, so the memory of
// a context that the caller no longer holds is freed as soon as it has been judged.
func Build(taken *snapshot.Snapshot, options Options) *Report {
	a := &audit{Options: options, now: taken.TakenAt, memory: recall(options.History)}
	fleet := newFleet(taken, &options)
	a.clusters = options.Filter.clusters(fleet)
	if a.memory != nil {
		a.memory.remind(fleet)
	}
	r := &Report{
		Title: "Flux field ownership audit", TakenAt: taken.TakenAt, Scope: options.Filter.String(), Coverage: make([]Coverage, len(a.clusters)),
		Compared: options.Baseline != nil, HasTeams: options.Policy.TeamLabel != "",
	}
	totals := newTotals(r, &options)
	for i, cluster := range a.clusters {
		r.Coverage[i] = coverageOf(cluster)
		totals.add(cluster, &r.Coverage[i], a.judge(cluster))
		r.Resolved = append(r.Resolved, a.vanished(cluster)...)
		cluster.Release()
		if a.memory == nil {
			cluster.Forget()
		}
	}
	totals.finish()
	if a.memory != nil {
		r.History = new(totals.history)
		a.carry(r.History)
		r.History.Trend = a.memory.trendWith(r)
	}
	return r
}

// judge runs the rules on a cluster's objects, on every core, and returns the results in the objects' order.
func (a *audit) judge(cluster *verdict.Cluster) []*harvest {
	workers := runtime.GOMAXPROCS(0)
	// Equal chunks, as many for each worker, so that none waits for another.
	count := workers * (len(cluster.Objects)/(workers*largestChunk) + 1)
	chunks := slices.Collect(slices.Chunk(cluster.Objects, len(cluster.Objects)/count+1))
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
		if !a.SkipExamined {
			h.listExamined(p, team)
		}
	}
	if a.memory != nil {
		p.swings = p.advanceSwings(a.memory.swings[place{formerName(p.Cluster), p.Ref()}])
		h.history.Swings = append(h.history.Swings, p.swings...)
		h.history.Declarations = append(h.history.Declarations, p.declarations()...)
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
		a.applyPolicy(f.Finding, p.Cluster, team, h.waived)
		if a.Filter.takesFinding(f.Finding) {
			h.keep(f)
		}
	}
}

func (a *audit) applyPolicy(f *Finding, cluster *verdict.Cluster, team string, waived map[*Waiver]int) {
	f.Team, f.Severity = team, a.Policy.severity(f)
	for _, waiver := range a.Policy.Waivers {
		if waiver.matches(f, cluster.Name) {
			waived[waiver]++
			if !waiver.expiredAt(a.now) {
				f.Waiver = cmp.Or(f.Waiver, waiver)
			}
		}
	}
}
