package history

import (
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

const (
	// swingMemory is how long a field must stay with one holder for its past to be forgotten.
	swingMemory  = 14 * 24 * time.Hour
	longestSwing = 8
)

// advanceSwings extends an object's swings with what has changed since the baseline.
func advanceSwings(p *check.Pass, earlier []model.Swing) []model.Swing {
	swings := slices.DeleteFunc(slices.Clone(earlier), func(s model.Swing) bool { return p.Now.Sub(s.Changed) > swingMemory })
	eachHandover(p, func(field snapshot.Path, from, to string) {
		i := slices.IndexFunc(swings, func(s model.Swing) bool { return s.Field == field })
		if i < 0 && from == "" && snapshot.IsApplierManager(to) {
			return // The source has a new field.
		} else if i < 0 {
			i = len(swings)
			swings = append(swings, model.Swing{Object: p.Ref(), Field: field, Holders: []string{from}})
		}
		if holders := swings[i].Holders; len(holders) > 0 && holders[len(holders)-1] != to {
			swings[i].Holders = append(slices.Clone(holders[max(0, len(holders)+1-longestSwing):]), to)
			swings[i].Changed = p.Now
		}
	})
	return swings
}

func eachHandover(p *check.Pass, found func(field snapshot.Path, from, to string)) {
	if p.Before == nil || !p.IsAudited() || p.Is(snapshot.Damaged) || p.Before.Is(snapshot.Damaged) {
		return
	}
	for _, role := range snapshot.ApplierKinds {
		then, wasNamed := role.NamedBy(p.Before.Labels)
		if now, isNamed := role.NamedBy(p.Labels); wasNamed && isNamed && then != now {
			found(verdict.Labels.Field(role.NameLabel), then.String(), now.String())
		}
	}
	if slices.EqualFunc(p.Entries, p.Before.Entries, func(a, b snapshot.Entry) bool { return a.Manager == b.Manager && a.Fields.Equal(b.Fields) }) {
		return
	}
	seen := map[snapshot.Path]bool{}
	for _, entry := range slices.Concat(p.Before.Entries, p.Entries) {
		if p.Class(&entry).IsRoutine() {
			continue // Controllers pass fields among themselves.
		}
		for _, field := range check.SubstantialFields(&entry,
			func(field snapshot.Path) bool { return !seen[field] && !verdict.IsOwnerLabel(field) }) {
			seen[field] = true
			then, now := verdict.Owners(p.Before, field), verdict.Owners(p.Object, field)
			from := strings.Join(check.ManagersOf(then), model.HolderSeparator)
			to := strings.Join(check.ManagersOf(now), model.HolderSeparator)
			// An applier that has written since dropped the field itself.
			dropped := to == "" && snapshot.IsApplierManager(from) &&
				!slices.ContainsFunc(p.Entries, func(e snapshot.Entry) bool { return *e.Writer == *then[0].Writer && e.Time == then[0].Time })
			if from != to && !dropped {
				found(field, from, to)
			}
		}
	}
}
