package history

import (
	"maps"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// declarations are stored apart from the records, since a verdict on one object may need those of another.
type declarations map[snapshot.Ref][]stored.Declaration

func (all declarations) packed() stored.Parts {
	var packer stored.Packer
	var texts stored.Texts
	for _, object := range slices.SortedFunc(maps.Keys(all), snapshot.Ref.Compare) {
		if own := all[object]; len(own) > 0 {
			packer.Add(object, [][]byte{stored.Encode(&texts, &own, stored.DeclarationsLayout)})
			texts.Reset()
		}
	}
	return packer.Finish()
}

func declarationsIn(texts [][]byte) (own []stored.Declaration) {
	for _, text := range texts {
		stored.DeclarationsLayout(stored.Reading(text), &own)
	}
	return own
}

func priorDeclarations(parts stored.Parts) map[snapshot.Ref][]verdict.PriorDeclaration {
	prior := map[snapshot.Ref][]verdict.PriorDeclaration{}
	for object, texts := range parts.Within(stored.Range{}).Before(nil) {
		var own []verdict.PriorDeclaration
		for _, d := range declarationsIn(texts) {
			own = append(own, verdict.PriorDeclaration{Field: d.Field, Manager: d.Manager, Applied: d.Applied, Declared: d.Declared})
		}
		prior[object] = own
	}
	return prior
}
