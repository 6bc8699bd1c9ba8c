package audit

import (
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// countIn counts an object by who is behind it.
func countIn(population *model.Population, s *verdict.Subject) {
	switch {
	case s.Missing:
		population.Missing++
	case len(s.Claims) > 0:
		population.Applied++
	default:
		switch maker, _ := s.Cluster.Fleet.Catalogue.MakerOf(s.Object); maker {
		case catalogue.ByController:
			population.ByControllers++
		case catalogue.ByPerson:
			population.ByPeople++
		case catalogue.ByOther:
			population.ByOthers++
		}
	}
}

// populationOf adds the objects that were judged to those that were only counted, and those that were not read.
func populationOf(cluster *verdict.Cluster, results []*findings.ChunkResult) *model.Population {
	population, omitted := new(model.Population), cluster.Omitted
	model.AddPopulation(population, model.Population{
		ByControllers: omitted.ByControllers, ByPeople: omitted.ByPeople, ByOthers: omitted.ByOthers, NotRead: cluster.NotRead(nil),
	})
	for _, result := range results {
		model.AddPopulation(population, result.Population)
	}
	return population
}
