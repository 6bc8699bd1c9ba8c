package check

import (
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Remover returns who removed the fields or, with none, who deleted the object, and when. It names no one rather than guess.
func (p *Pass) Remover(fields []snapshot.Path) (users []string, at time.Time) {
	var earlier []stored.FindingRecord
	if len(p.Records) > 0 {
		earlier = stored.WithID(p.Records, FindingID(p.idContext, p.Rule.ID, p.Ref(), ""))
	}
	fresh := len(earlier) == 0
	var carried []string
	for _, record := range stored.StatesOf(earlier) {
		carried, at = union(carried, record.Users), record.Time.UTC()
	}
	lost := 0
	for _, field := range fields {
		if p.Before != nil && len(ownership.Owners(p.Before, field)) > 0 {
			lost++
		}
	}
	write, found := p.LoggedRemoval(fields, lost > 0)
	switch {
	case !found && (fresh || lost > 0):
		return nil, time.Time{}
	case !found || !fresh && lost == 0 && len(fields) > 0 && carried != nil:
		return carried, at
	case lost == 0 || lost == len(fields):
		return []string{write.User}, write.Time.Truncate(time.Second)
	case carried == nil:
		return nil, time.Time{} // Someone unknown removed the others.
	}
	return union(carried, []string{write.User}), write.Time.Truncate(time.Second)
}
