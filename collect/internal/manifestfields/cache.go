package manifestfields

import (
	"hash/maphash"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// SetCache remembers paths and field sets, since the objects of a chart repeat in each of its releases. A nil one remembers nothing.
type SetCache struct {
	sets   map[[2]uint64]*snapshot.FieldSet
	fields map[step]snapshot.Path
	items  map[step]snapshot.Path
	keys   map[snapshot.Path]map[string]jsontext.Value
}

type step struct {
	parent snapshot.Path
	name   string
}

// mostRemembered bounds each map.
const mostRemembered = 1 << 14

func remember[K comparable, V any](known *map[K]V, key K, value V) V {
	if *known == nil || len(*known) == mostRemembered {
		*known = map[K]V{}
	}
	(*known)[key] = value
	return value
}

var seed = maphash.MakeSeed()

func (c *SetCache) setOf(members []snapshot.Path) *snapshot.FieldSet {
	if c == nil {
		return snapshot.NewFieldSet(members...)
	}
	var key [2]uint64 // It does not depend on the order, which is a map's.
	for _, member := range members {
		hash := maphash.Comparable(seed, member)
		key[0], key[1] = key[0]+hash, key[1]+hash*(hash>>32|1)
	}
	if set := c.sets[key]; set != nil {
		return set
	}
	return remember(&c.sets, key, snapshot.NewFieldSet(members...))
}

func (c *SetCache) field(parent snapshot.Path, name string) snapshot.Path {
	if c == nil {
		return parent.Field(name)
	}
	if path, found := c.fields[step{parent, name}]; found {
		return path
	}
	return remember(&c.fields, step{parent, strings.Clone(name)}, parent.Field(name))
}

func (c *SetCache) keysOf(item snapshot.Path) map[string]jsontext.Value {
	if c == nil {
		return item.ItemKeys()
	}
	if keys, found := c.keys[item]; found {
		return keys
	}
	return remember(&c.keys, item, item.ItemKeys())
}

// item returns the path of a list's item. Nearly all are keyed by name alone.
func (c *SetCache) item(list snapshot.Path, item map[string]any, known map[string]jsontext.Value) (snapshot.Path, error) {
	name, named := item["name"].(string)
	if c == nil || !named || len(known) != 1 || known["name"] == nil {
		return list.Item(keysOf(item, known))
	}
	if path, found := c.items[step{list, name}]; found {
		return path, nil
	}
	path, err := list.Item(keysOf(item, known))
	if err == nil {
		remember(&c.items, step{list, strings.Clone(name)}, path)
	}
	return path, err
}
