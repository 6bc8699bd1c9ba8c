package report

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// phrasebook remembers how paths, types and appliers are written, since findings repeat them. One goroutine uses it.
type phrasebook struct {
	// paths holds each name as a list of one, which is what most findings need.
	paths       map[snapshot.Path][]string
	resources   map[*snapshot.Type]string
	apiVersions map[*snapshot.Type]string
	appliers    map[*snapshot.Object]*Applier
	sources     map[*snapshot.Object]string
	phrases     map[string]string
	draft       []byte
}

func newPhrasebook() *phrasebook {
	return &phrasebook{
		paths:       map[snapshot.Path][]string{},
		resources:   map[*snapshot.Type]string{},
		apiVersions: map[*snapshot.Type]string{},
		appliers:    map[*snapshot.Object]*Applier{},
		sources:     map[*snapshot.Object]string{},
		phrases:     make(map[string]string, 1024),
	}
}

// phrase joins the parts. The rules that fire most use it in place of +, since it allocates only a text that is new.
func (b *phrasebook) phrase(parts ...string) string {
	b.draft = b.draft[:0]
	for _, part := range parts {
		b.draft = append(b.draft, part...)
	}
	text, known := b.phrases[string(b.draft)]
	if !known {
		text = string(b.draft)
		b.phrases[text] = text
	}
	return text
}

func (b *phrasebook) objectOf(object *snapshot.Object) Object {
	apiVersion, known := b.apiVersions[object.Type]
	if !known {
		apiVersion = object.APIVersion()
		b.apiVersions[object.Type] = apiVersion
	}
	return Object{apiVersion, object.Kind, object.Namespace, object.Name}
}

// names returns a list that may be shared.
func (b *phrasebook) names(fields []snapshot.Path) []string {
	if len(fields) == 1 {
		return b.alone(fields[0])
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = b.name(field)
	}
	return names
}

func (b *phrasebook) name(field snapshot.Path) string { return b.alone(field)[0] }

func (b *phrasebook) alone(field snapshot.Path) []string {
	list, known := b.paths[field]
	if !known {
		list = []string{field.String()}
		b.paths[field] = list
	}
	return list
}

// typeAndName names an object as kubectl takes it.
func (b *phrasebook) typeAndName(object *snapshot.Object) string {
	resource, known := b.resources[object.Type]
	if !known {
		resource = strings.TrimSuffix(strings.ToLower(object.Kind)+"."+object.Group, ".")
		b.resources[object.Type] = resource
	}
	return resource + "/" + object.Name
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
	return words.Clip(b.name(common))
}

func clipped(names []string) []string {
	if !slices.ContainsFunc(names, func(name string) bool { return words.Clip(name) != name }) {
		return names
	}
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
		b.appliers[applier.Object] = &Applier{
			applier.Cluster.Label, applier.Kind, applier.Namespace, applier.Name, applier.Spec.Path, applier.Spec.Revision,
		}
	}
	return b.appliers[applier.Object]
}
