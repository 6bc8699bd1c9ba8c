package snapshot

import "slices"

// Counterparts says, for each context of one reading, which context of an earlier reading is the same cluster.
// No earlier context is given to two, and contexts whose cluster UIDs differ are never paired.
func Counterparts(now, earlier []*Context) map[*Context]*Context {
	pairs, unpaired := map[*Context]*Context{}, slices.Clone(earlier)
	for _, fits := range []func(a, b *Context) bool{
		// A context that could not be read has only its name, and a second context for its cluster must not take its place.
		func(a, b *Context) bool { return a.Name == b.Name && (a.isSameCluster(b) || a.Failure != "") },
		func(a, b *Context) bool { return a.isSameCluster(b) && a.Failure == "" && b.Failure == "" },
		func(a, b *Context) bool { return a.Name == b.Name },
		// A dump is named after its file, often by date, so a lone one pairs whatever its name.
		func(a, b *Context) bool {
			return len(now) == 1 && len(earlier) == 1 && (a.Origin == Dump || b.Origin == Dump)
		},
	} {
		for _, context := range now {
			if pairs[context] != nil {
				continue
			}
			if i := slices.IndexFunc(unpaired, func(then *Context) bool { return !context.isOtherCluster(then) && fits(context, then) }); i >= 0 {
				pairs[context] = unpaired[i]
				unpaired = slices.Delete(unpaired, i, i+1)
			}
		}
	}
	return pairs
}

// isSameCluster reports whether both contexts are known to have read one cluster.
func (c *Context) isSameCluster(other *Context) bool {
	if c.ClusterUID != "" && other.ClusterUID != "" {
		return c.ClusterUID == other.ClusterUID
	}
	return c.Server != "" && c.Server == other.Server
}

func (c *Context) isOtherCluster(other *Context) bool {
	return c.ClusterUID != "" && other.ClusterUID != "" && c.ClusterUID != other.ClusterUID
}
