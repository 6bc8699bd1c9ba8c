package advice

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// StringCache remembers how paths, types and appliers are written, since findings repeat them. One goroutine uses it.
type StringCache struct {
	// paths holds each name as a list of one, which is what most findings need.
	paths       map[snapshot.Path][]string
	resources   map[*snapshot.Type]string
	apiVersions map[*snapshot.Type]string
	appliers    map[*snapshot.Object]*model.Applier
	stalls      map[*snapshot.Object]*reconcile.Stall
	needs       map[model.Need]string
	// phrases are the latest, by their hash.
	phrases      [2048]string
	draft        []byte
	lastTime     time.Time
	lastTimeText string
}

// mostPaths bounds the cache. Past it are the keys of large maps, which no other object repeats.
const mostPaths = 4096

// NewStringCache returns an empty cache.
func NewStringCache() *StringCache {
	return &StringCache{
		paths:       map[snapshot.Path][]string{},
		resources:   map[*snapshot.Type]string{},
		apiVersions: map[*snapshot.Type]string{},
		appliers:    map[*snapshot.Object]*model.Applier{},
		stalls:      map[*snapshot.Object]*reconcile.Stall{},
		needs:       map[model.Need]string{},
	}
}

// Phrase joins the parts. The rules that fire most use it in place of +, since it allocates only a text that is new.
func (c *StringCache) Phrase(parts ...string) string {
	draft := c.draft[:0]
	for _, part := range parts {
		draft = append(draft, part...)
	}
	phrase := &c.phrases[maphash.Bytes(phraseSeed, draft)%uint64(len(c.phrases))]
	if *phrase != string(draft) {
		*phrase, c.draft = string(draft), draft
	}
	return *phrase
}

var phraseSeed = maphash.MakeSeed()

// ObjectOf names an object for a finding.
func (c *StringCache) ObjectOf(object *snapshot.Object) model.Object {
	apiVersion, known := c.apiVersions[object.Type]
	if !known {
		apiVersion = object.APIVersion()
		c.apiVersions[object.Type] = apiVersion
	}
	return model.Object{APIVersion: apiVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

// FieldNames returns a list that may be shared.
func (c *StringCache) FieldNames(fields []snapshot.Path) []string {
	if len(fields) == 1 {
		return c.alone(fields[0])
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = c.FieldName(field)
	}
	return names
}

// FieldName returns the text of a path.
func (c *StringCache) FieldName(field snapshot.Path) string { return c.alone(field)[0] }

func (c *StringCache) alone(field snapshot.Path) []string {
	list, known := c.paths[field]
	if !known {
		list = []string{field.String()}
		if len(c.paths) < mostPaths {
			c.paths[field] = list
		}
	}
	return list
}

// TypeAndName names an object as kubectl takes it.
func (c *StringCache) TypeAndName(object *snapshot.Object) string {
	resource, known := c.resources[object.Type]
	if !known {
		resource = strings.TrimSuffix(strings.ToLower(object.Kind)+"."+object.Group, ".")
		c.resources[object.Type] = resource
	}
	return resource + "/" + object.Name
}

// FieldList names a few of the fields, for a sentence.
func (c *StringCache) FieldList(fields []snapshot.Path) string {
	return c.some(fields, 3)
}

// Briefly names the fields for a summary: one in full, or what several have in common.
func (c *StringCache) Briefly(fields []snapshot.Path) string {
	common := fields[0]
	for _, field := range fields[1:] {
		for !field.Within(common) {
			common = common.Parent()
		}
	}
	if common.Parent().IsRoot() && len(fields) > 1 {
		return c.some(fields, 1)
	}
	return words.Clip(c.FieldName(common))
}

// Clipped shortens each name that is too long for a sentence.
func Clipped(names []string) []string {
	if !slices.ContainsFunc(names, func(name string) bool { return words.Clip(name) != name }) {
		return names
	}
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = words.Clip(name)
	}
	return short
}

// ApplierOf names an applier, which may be nil, for a finding.
func (c *StringCache) ApplierOf(applier *verdict.Applier) *model.Applier {
	if applier == nil {
		return nil
	}
	if c.appliers[applier.Object] == nil {
		c.appliers[applier.Object] = &model.Applier{
			Context: applier.Cluster.Label, Kind: applier.Kind, Namespace: applier.Namespace, Name: applier.Name,
			Path: applier.Spec.Path, Revision: applier.Spec.Revision,
		}
	}
	return c.appliers[applier.Object]
}

// some is words.Some, and writes only the names that it shows.
func (c *StringCache) some(fields []snapshot.Path, few int) string {
	if len(fields) <= few+1 {
		return words.List(Clipped(c.FieldNames(fields)))
	}
	return words.List(append(slices.Clip(Clipped(c.FieldNames(fields[:few]))), strconv.Itoa(len(fields)-few)+" more"))
}

// Time is words.Time.
func (c *StringCache) Time(t time.Time) string {
	if minute := t.Truncate(time.Minute); !minute.Equal(c.lastTime) || c.lastTimeText == "" {
		c.lastTime, c.lastTimeText = minute, words.Time(t)
	}
	return c.lastTimeText
}
