package history

import (
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

const (
	// ownerChangeLife is how long a field must stay with one holder for its past to be forgotten.
	ownerChangeLife = 14 * 24 * time.Hour
	mostOwners      = 8
)

// advanceOwnerChanges extends an object's owner changes with what has changed since the baseline.
func advanceOwnerChanges(p *check.Pass, earlier []stored.OwnerChange) []stored.OwnerChange {
	ownerChanges := slices.DeleteFunc(slices.Clone(earlier), func(s stored.OwnerChange) bool { return p.Now.Sub(s.Changed) > ownerChangeLife })
	eachHandover(p, func(field snapshot.Path, from, to string) {
		i := slices.IndexFunc(ownerChanges, func(s stored.OwnerChange) bool { return s.Field == field })
		if i < 0 && from == "" && snapshot.IsApplierManager(to) {
			return // The source has a new field.
		} else if i < 0 {
			i = len(ownerChanges)
			ownerChanges = append(ownerChanges, stored.OwnerChange{Field: field, Holders: []string{from}})
		}
		if holders := ownerChanges[i].Holders; len(holders) > 0 && holders[len(holders)-1] != to {
			ownerChanges[i].Holders = append(slices.Clone(holders[max(0, len(holders)+1-mostOwners):]), to)
			ownerChanges[i].Changed = p.Now
		}
	})
	return ownerChanges
}

func eachHandover(p *check.Pass, found func(field snapshot.Path, from, to string)) {
	if p.Before == nil || !p.IsAudited() || p.Is(snapshot.Damaged) || p.Before.Is(snapshot.Damaged) {
		return
	}
	for _, role := range snapshot.ApplierKinds {
		then, wasNamed := role.NamedBy(p.Before.Labels)
		if now, isNamed := role.NamedBy(p.Labels); wasNamed && isNamed && then != now {
			found(ownership.Labels.Field(role.NameLabel), then.String(), now.String())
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
			func(field snapshot.Path) bool { return !seen[field] && !ownership.IsOwnerLabel(field) }) {
			seen[field] = true
			if from, to := handoverOf(p, field); from != to {
				found(field, from, to)
			}
		}
	}
}

// handoverOf returns who held a field and who holds it now, or the same twice if no one took it.
func handoverOf(p *check.Pass, field snapshot.Path) (from, to string) {
	then, now := ownership.Owners(p.Before, field), ownership.Owners(p.Object, field)
	if slices.EqualFunc(then, now, func(a, b *snapshot.Entry) bool { return a.Manager == b.Manager }) {
		return "", ""
	}
	from, to = strings.Join(check.ManagersOf(then), stored.HolderSeparator), strings.Join(check.ManagersOf(now), stored.HolderSeparator)
	if to == "" && snapshot.IsApplierManager(from) &&
		!slices.ContainsFunc(p.Entries, func(e snapshot.Entry) bool { return *e.Writer == *then[0].Writer && e.Time == then[0].Time }) {
		return "", "" // An applier that has written since dropped the field itself.
	}
	return from, to
}
