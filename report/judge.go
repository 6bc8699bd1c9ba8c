package report

import (
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// largestChunk bounds how many objects one goroutine judges into one harvest.
const largestChunk = 2560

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
