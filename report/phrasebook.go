package report

import (
	"hash/maphash"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/words"
)

// phrasebook lets neighbouring findings share the texts that they repeat. One goroutine uses it.
type phrasebook struct {
	texts    map[string]string
	lists    map[uint64][]string
	paths    map[snapshot.Path]string
	appliers map[*snapshot.Object]*Applier
	hash     maphash.Hash
}

func newPhrasebook() *phrasebook {
	return &phrasebook{texts: map[string]string{}, lists: map[uint64][]string{}, paths: map[snapshot.Path]string{}, appliers: map[*snapshot.Object]*Applier{}}
}

func (b *phrasebook) share(text string) string {
	shared, found := b.texts[text]
	if !found {
		b.texts[text] = text
		return text
	}
	return shared
}

func (b *phrasebook) shareAll(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	b.hash.Reset()
	for _, text := range texts {
		b.hash.WriteString(text)
	}
	key := b.hash.Sum64()
	if !slices.Equal(b.lists[key], texts) {
		list := make([]string, len(texts))
		for i, text := range texts {
			list[i] = b.share(text)
		}
		b.lists[key] = list
	}
	return b.lists[key]
}

func (b *phrasebook) names(fields []snapshot.Path) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = b.paths[field]; names[i] == "" {
			names[i] = field.String()
			b.paths[field] = names[i]
		}
	}
	return names
}

// fieldList names a few of the fields, for a sentence.
func (b *phrasebook) fieldList(fields []snapshot.Path) string {
	return words.Some(clipped(b.names(fields)), 3)
}

// briefly names the fields for a summary: one in full, or what several have in common.
func (b *phrasebook) briefly(fields []snapshot.Path) string {
	common := fields[0]
	for _, field := range fields[1:] {
		for !field.Within(common) {
			common = common.Parent()
		}
	}
	if common.Parent().IsRoot() && len(fields) > 1 {
		return words.Some(clipped(b.names(fields)), 1)
	}
	return words.Clip(b.names([]snapshot.Path{common})[0])
}

func clipped(names []string) []string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = words.Clip(name)
	}
	return short
}

func (b *phrasebook) applierOf(applier *verdict.Applier) *Applier {
	if applier == nil {
		return nil
	}
	if b.appliers[applier.Object] == nil {
		b.appliers[applier.Object] = &Applier{applier.Cluster.Label, applier.Kind, applier.Namespace, applier.Name, applier.Spec.Path, applier.Spec.Revision}
	}
	return b.appliers[applier.Object]
}
