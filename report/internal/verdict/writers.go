package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// manyAtOnce is how many objects a manager must write within one minute to look like a program.
const manyAtOnce = 20

// managerActivity is what a cluster shows of a manager that the catalogue lacks.
type managerActivity struct{ statuses, busiestMinute int }

func (c *Cluster) studyUnlisted() map[string]managerActivity {
	type minuteOf struct {
		manager string
		minute  snapshot.Time
	}
	all, perMinute := map[string]managerActivity{}, map[minuteOf]int{}
	for _, object := range c.Objects {
		for _, entry := range object.Entries {
			if c.Fleet.Catalogue.Lookup(entry.Manager).Class != catalogue.Unlisted {
				continue
			}
			h, at := all[entry.Manager], minuteOf{entry.Manager, entry.Time / 60}
			if entry.Fields.Touches(ownership.Status) {
				h.statuses++
			} else if entry.Time != 0 {
				perMinute[at]++
			}
			h.busiestMinute = max(h.busiestMinute, perMinute[at])
			all[entry.Manager] = h
		}
	}
	return all
}

// SeemsController says why an entry's manager, which the catalogue does not know, is most likely a controller. It is empty if nothing does.
func (s *Subject) SeemsController(entry *snapshot.Entry) string {
	class := s.Class(entry)
	if class != catalogue.Unlisted && class != catalogue.GenericBinary {
		return ""
	}
	if slices.ContainsFunc(s.Entries, func(e snapshot.Entry) bool { return e.Manager == entry.Manager && e.Fields.Touches(ownership.Status) }) {
		return "it writes this object's status"
	}
	// Many programs share a generic name, so what it does elsewhere tells nothing.
	switch h := s.Cluster.index().unlisted()[entry.Manager]; {
	case h.statuses > 0:
		return "it writes the status of " + words.Count(h.statuses, "object")
	case h.busiestMinute >= manyAtOnce:
		return "it wrote " + words.Count(h.busiestMinute, "object") + " within a minute"
	}
	return ""
}

// IsByHand reports whether the entry is that of a person or a script, and not of a controller or of a tool that applies a source.
func (s *Subject) IsByHand(entry *snapshot.Entry) bool {
	class := s.Class(entry)
	return !class.IsRoutine() && !class.IsApplier() && class != catalogue.Restore && !ownership.IsBootstrap(entry) &&
		ownership.IsSubstantial(entry) &&
		(class != catalogue.Synthetic || entry.Manager == "unknown") && s.SeemsController(entry) == ""
}
