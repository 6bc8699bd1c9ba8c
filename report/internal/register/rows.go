package register

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// joiner makes the rows of one object from what runs saw of it and what the logs show.
type joiner struct {
	kept   *ledger.ClusterRegister
	writes []*ledger.KeptWrite
	// usedBy names, for each write that is in a row, the run that saw its change.
	usedBy map[*ledger.KeptWrite]string
	rows   []*ledger.Row
}

// rowsOf returns a register's rows, and the writes that are in one.
func rowsOf(kept *ledger.ClusterRegister) ([]*ledger.Row, map[*ledger.KeptWrite]string) {
	seen, writes := map[snapshot.Ref][]*ledger.SeenChange{}, map[snapshot.Ref][]*ledger.KeptWrite{}
	for _, change := range kept.Seen {
		seen[change.Ref()] = append(seen[change.Ref()], change)
	}
	for _, w := range kept.Writes {
		writes[w.Object] = append(writes[w.Object], w)
	}
	j := &joiner{kept: kept, usedBy: map[*ledger.KeptWrite]string{}}
	for ref, changes := range seen {
		j.writes = writes[ref]
		first := len(j.rows)
		for _, change := range changes {
			j.addSeen(change)
		}
		j.rows = append(j.rows[:first], merged(j.rows[first:])...)
	}
	for ref := range writes {
		j.writes = writes[ref]
		j.addUnseen(seen[ref])
	}
	return j.rows, j.usedBy
}

// writesBehind returns the writes that made a change. doubtful is set if the logs cannot tell whose it was.
func (j *joiner) writesBehind(c *ledger.SeenChange) (writes []*ledger.KeptWrite, doubtful bool) {
	free := slices.DeleteFunc(slices.Clone(j.writes), func(w *ledger.KeptWrite) bool {
		run, used := j.usedBy[w]
		return used && run != c.SeenBy
	})
	between := func(fits func(*ledger.KeptWrite) bool) []*ledger.KeptWrite {
		return blame.WritesBetween(free, func(w *ledger.KeptWrite) time.Time { return w.Time }, c.From, c.To, fits)
	}
	switch {
	case c.Writer == nil:
		return blame.Remover(j.removalOf(c), free, func(w *ledger.KeptWrite) snapshot.LoggedWrite { return w.LoggedWrite })
	case c.Action == snapshot.Created:
		return between(func(w *ledger.KeptWrite) bool {
			return w.Action != snapshot.Deleted && w.Time.Sub(c.Time).Abs() < 2*time.Second && (w.Action == snapshot.Created || w.WroteAs(*c.Writer))
		}), false
	case c.Writer.Subresource == "scale":
		writes = between(func(w *ledger.KeptWrite) bool { return w.WroteAs(*c.Writer) })
		return writes[max(0, len(writes)-1):], false
	}
	writes = between(func(w *ledger.KeptWrite) bool {
		return w.WroteAs(*c.Writer) && (c.Undated || w.Time.Before(c.Time.Add(2*time.Second)))
	})
	if len(writes) > 0 && !c.Undated && c.Time.Sub(writes[len(writes)-1].Time) > time.Second {
		return nil, false // The entry's latest write is in no log.
	}
	return writes, false
}

func (j *joiner) removalOf(c *ledger.SeenChange) blame.Removal {
	removal := blame.Removal{
		Deleted: c.Action == snapshot.Deleted, OnlyReplicas: slices.Equal(c.Fields, []string{ownership.Replicas.String()}),
		From: c.From, To: c.To, LastRun: c.LastRun.UTC(),
		Logged: (!c.Unbounded || j.isLoggedFrom(c.From)) &&
			!slices.ContainsFunc(j.kept.LogGaps, func(gap snapshot.LogGap) bool { return gap.Overlaps(c.From, c.To) }),
	}
	if hours := j.kept.Hours; len(hours) > 0 {
		removal.LogEnd = hours[len(hours)-1].To
	}
	return removal
}

func (j *joiner) isLoggedFrom(at time.Time) bool {
	return len(j.kept.Hours) > 0 && !j.kept.Hours[0].From.After(at)
}

func usersOf(writes []*ledger.KeptWrite) (users []string) {
	for _, w := range writes {
		if !slices.Contains(users, w.User) {
			users = append(users, w.User)
		}
	}
	return users
}

func (j *joiner) addSeen(c *ledger.SeenChange) {
	writes, doubtful := j.writesBehind(c)
	if doubtful {
		c.Users = nil
	}
	users := usersOf(writes)
	if len(users) == 0 {
		row := j.rowOf(c, nil)
		if len(c.Users) > 1 {
			row.Users = nil
		} else if c.Unbounded && len(c.Users) == 1 && len(row.Fields) > 1 && c.Writer != nil {
			doubtFields(row)
		}
		return
	}
	for _, user := range users {
		row := j.rowOf(c, slices.DeleteFunc(slices.Clone(writes), func(w *ledger.KeptWrite) bool { return w.User != user }))
		row.Users = []string{user}
		isLast := user == writes[len(writes)-1].User
		if !isLast {
			row.ID = idOf(row.ID, user)
		}
		if row.Waiver != nil && row.Waiver.User != "" && !model.NamesOneOf([]model.Pattern{row.Waiver.User}, row.Users) {
			row.Waiver = nil
		}
		// An entry's latest write changed it, so a lone field is that writer's.
		mayBeOthers := len(users) > 1 || c.Unbounded && !j.isLoggedFrom(c.From)
		if mayBeOthers && c.Writer != nil && (!isLast || len(row.Fields) > 1) {
			doubtFields(row)
		}
	}
}

func doubtFields(row *ledger.Row) {
	row.Fields, row.Values, row.PossibleFields = nil, nil, slices.Concat(row.Fields, row.PossibleFields)
}

// rowOf adds the row of a change that these writes made.
func (j *joiner) rowOf(c *ledger.SeenChange, writes []*ledger.KeptWrite) *ledger.Row {
	row := c.Row
	row.Context = j.kept.Label
	if c.Undated && len(writes) == 0 {
		row.After = cmp.Or(c.From, time.Unix(0, 0).UTC())
	}
	for _, w := range writes {
		j.usedBy[w], row.Time = c.SeenBy, w.Time.Truncate(time.Second)
		if !w.ByProgram {
			row.Writes++
		}
		if c.Writer == nil {
			row.Managers = managersOf(w)
		}
	}
	if row.Status == ledger.StatusReverted && j.anyoneWrote(c.To.Add(time.Second), row.ClosedAt, writes) {
		row.Status = ledger.StatusClosed
	}
	j.rows = append(j.rows, &row)
	return &row
}

// anyoneWrote reports whether the logs show a person's write after one time and up to another, other than these.
func (j *joiner) anyoneWrote(after, until time.Time, except []*ledger.KeptWrite) bool {
	return slices.ContainsFunc(j.writes, func(w *ledger.KeptWrite) bool {
		return !w.ByProgram && w.LeftOut == "" && w.Time.After(after) && w.Time.Before(until.Add(time.Second)) && !slices.Contains(except, w)
	})
}

// addUnseen makes rows of the writes whose changes no run saw: one for each person and action between two runs.
func (j *joiner) addUnseen(seen []*ledger.SeenChange) {
	type key struct {
		user    string
		action  snapshot.Action
		reading int
	}
	groups := map[key][]*ledger.KeptWrite{}
	for _, w := range j.writes {
		if _, used := j.usedBy[w]; !used && !w.ByProgram && w.LeftOut == "" {
			next := slices.IndexFunc(j.kept.Readings, func(r ledger.Reading) bool { return r.Read && w.Time.Before(r.At.Add(time.Second)) })
			groups[key{w.User, w.Action, next}] = append(groups[key{w.User, w.Action, next}], w)
		}
	}
	for k, writes := range groups {
		j.rows = append(j.rows, j.unseenRow(writes, k.reading, seen))
	}
}

// unseenRow makes one row of the writes. reading is the index of the next one after them, or -1.
func (j *joiner) unseenRow(writes []*ledger.KeptWrite, reading int, seen []*ledger.SeenChange) *ledger.Row {
	first, w := writes[0], writes[len(writes)-1]
	row := &ledger.Row{
		ID:   idOf(j.kept.Context, w.Object.InventoryID(), w.User, string(w.Action), first.Time.String()),
		Time: w.Time.Truncate(time.Second), Context: j.kept.Label, Team: w.Team, Object: objectOf(w), Action: w.Action, Users: []string{w.User},
		Writes: len(writes), Applier: w.Applier, Waiver: w.Waiver, Status: cmp.Or(w.Status, ledger.StatusUnknown), ClosedBy: w.ClosedBy,
		ClosedAt: w.ClosedAt, Outage: w.Action == snapshot.Deleted && w.Applier != nil,
	}
	for _, each := range writes {
		j.usedBy[each], row.Managers = "", check.SortedOnce(append(row.Managers, managersOf(each)...))
	}
	if w.Subresource == "scale" && len(row.Managers) == 1 {
		row.Fields = []string{ownership.Replicas.String()}
	}
	if row.Status == ledger.StatusReverted && j.anyoneWrote(w.Time, w.ClosedAt, writes) {
		row.Status = ledger.StatusClosed
	}
	if reading >= 0 && row.ClosedBy != "" && first.Status != ledger.StatusOpen && row.Status == ledger.StatusReverted {
		row.ClosedBy, row.ClosedAt = j.kept.Readings[reading].Run, j.kept.Readings[reading].At // A log may be read long after.
	}
	for _, c := range seen {
		// It may be the write behind a removal that names no one.
		if c.Writer == nil && c.Action == w.Action && len(c.Users) == 0 && !w.Time.Before(c.From) && w.Time.Before(c.To.Add(time.Second)) {
			row.PossibleFields, row.Status, row.ClosedBy, row.ClosedAt = c.Fields, ledger.StatusUnknown, "", time.Time{}
		}
	}
	return row
}
