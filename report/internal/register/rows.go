package register

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// joiner makes the rows of one object from what runs saw of it and what the logs show.
type joiner struct {
	page   *model.Page
	writes []*model.KeptWrite
	// usedBy names, for each write that is in a row, the run that saw its change.
	usedBy map[*model.KeptWrite]string
	rows   []*model.Row
}

// rowsOf returns a page's rows, and the writes that are in one.
func rowsOf(page *model.Page) ([]*model.Row, map[*model.KeptWrite]string) {
	seen, writes := map[snapshot.Ref][]*model.SeenChange{}, map[snapshot.Ref][]*model.KeptWrite{}
	for _, change := range page.Seen {
		seen[change.Ref()] = append(seen[change.Ref()], change)
	}
	for _, w := range page.Writes {
		writes[w.Object] = append(writes[w.Object], w)
	}
	j := &joiner{page: page, usedBy: map[*model.KeptWrite]string{}}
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
func (j *joiner) writesBehind(c *model.SeenChange) (writes []*model.KeptWrite, doubtful bool) {
	free := slices.DeleteFunc(slices.Clone(j.writes), func(w *model.KeptWrite) bool {
		run, used := j.usedBy[w]
		return used && run != c.SeenBy
	})
	between := func(fits func(*model.KeptWrite) bool) []*model.KeptWrite {
		return blame.WritesBetween(free, func(w *model.KeptWrite) time.Time { return w.Time }, c.From, c.To, fits)
	}
	switch {
	case c.Writer == nil:
		return blame.Remover(j.removalOf(c), free, func(w *model.KeptWrite) snapshot.LoggedWrite { return w.LoggedWrite })
	case c.Action == snapshot.Created:
		return between(func(w *model.KeptWrite) bool {
			return w.Action != snapshot.Deleted && w.Time.Sub(c.Time).Abs() < 2*time.Second && (w.Action == snapshot.Created || w.WroteAs(*c.Writer))
		}), false
	case c.Writer.Subresource == "scale":
		writes = between(func(w *model.KeptWrite) bool { return w.WroteAs(*c.Writer) })
		return writes[max(0, len(writes)-1):], false
	}
	writes = between(func(w *model.KeptWrite) bool {
		return w.WroteAs(*c.Writer) && (c.Undated || w.Time.Before(c.Time.Add(2*time.Second)))
	})
	if len(writes) > 0 && !c.Undated && c.Time.Sub(writes[len(writes)-1].Time) > time.Second {
		return nil, false // The entry's latest write is in no log.
	}
	return writes, false
}

func (j *joiner) removalOf(c *model.SeenChange) blame.Removal {
	removal := blame.Removal{
		Deleted: c.Action == snapshot.Deleted, OnlyReplicas: slices.Equal(c.Fields, []string{ownership.Replicas.String()}),
		From: c.From, To: c.To, LastRun: c.LastRun.UTC(),
		Logged: (!c.Unbounded || j.isLoggedFrom(c.From)) &&
			!slices.ContainsFunc(j.page.LogGaps, func(gap snapshot.LogGap) bool { return gap.Overlaps(c.From, c.To) }),
	}
	if hours := j.page.Hours; len(hours) > 0 {
		removal.LogEnd = hours[len(hours)-1].To
	}
	return removal
}

func (j *joiner) isLoggedFrom(at time.Time) bool {
	return len(j.page.Hours) > 0 && !j.page.Hours[0].From.After(at)
}

func usersOf(writes []*model.KeptWrite) (users []string) {
	for _, w := range writes {
		if !slices.Contains(users, w.User) {
			users = append(users, w.User)
		}
	}
	return users
}

func (j *joiner) addSeen(c *model.SeenChange) {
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
		row := j.rowOf(c, slices.DeleteFunc(slices.Clone(writes), func(w *model.KeptWrite) bool { return w.User != user }))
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

func doubtFields(row *model.Row) {
	row.Fields, row.Values, row.PossibleFields = nil, nil, slices.Concat(row.Fields, row.PossibleFields)
}

// rowOf adds the row of a change that these writes made.
func (j *joiner) rowOf(c *model.SeenChange, writes []*model.KeptWrite) *model.Row {
	row := c.Row
	row.Context = j.page.Label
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
	if row.Status == model.StatusReverted && j.anyoneWrote(c.To.Add(time.Second), row.ClosedAt, writes) {
		row.Status = model.StatusClosed
	}
	j.rows = append(j.rows, &row)
	return &row
}

// anyoneWrote reports whether the logs show a person's write after one time and up to another, other than these.
func (j *joiner) anyoneWrote(after, until time.Time, except []*model.KeptWrite) bool {
	return slices.ContainsFunc(j.writes, func(w *model.KeptWrite) bool {
		return !w.ByProgram && w.LeftOut == "" && w.Time.After(after) && w.Time.Before(until.Add(time.Second)) && !slices.Contains(except, w)
	})
}

// addUnseen makes rows of the writes whose changes no run saw: one for each person and action between two runs.
func (j *joiner) addUnseen(seen []*model.SeenChange) {
	type key struct {
		user    string
		action  snapshot.Action
		reading int
	}
	groups := map[key][]*model.KeptWrite{}
	for _, w := range j.writes {
		if _, used := j.usedBy[w]; !used && !w.ByProgram && w.LeftOut == "" {
			next := slices.IndexFunc(j.page.Readings, func(r model.Reading) bool { return r.Read && w.Time.Before(r.At.Add(time.Second)) })
			groups[key{w.User, w.Action, next}] = append(groups[key{w.User, w.Action, next}], w)
		}
	}
	for k, writes := range groups {
		j.rows = append(j.rows, j.unseenRow(writes, k.reading, seen))
	}
}

// unseenRow makes one row of the writes. reading is the index of the next one after them, or -1.
func (j *joiner) unseenRow(writes []*model.KeptWrite, reading int, seen []*model.SeenChange) *model.Row {
	first, w := writes[0], writes[len(writes)-1]
	row := &model.Row{
		ID:   idOf(j.page.Context, w.Object.InventoryID(), w.User, string(w.Action), first.Time.String()),
		Time: w.Time.Truncate(time.Second), Context: j.page.Label, Team: w.Team, Object: objectOf(w), Action: w.Action, Users: []string{w.User},
		Writes: len(writes), Applier: w.Applier, Waiver: w.Waiver, Status: cmp.Or(w.Status, model.StatusUnknown), ClosedBy: w.ClosedBy,
		ClosedAt: w.ClosedAt, Outage: w.Action == snapshot.Deleted && w.Applier != nil,
	}
	for _, each := range writes {
		j.usedBy[each], row.Managers = "", check.SortedOnce(append(row.Managers, managersOf(each)...))
	}
	if w.Subresource == "scale" && len(row.Managers) == 1 {
		row.Fields = []string{ownership.Replicas.String()}
	}
	if row.Status == model.StatusReverted && j.anyoneWrote(w.Time, w.ClosedAt, writes) {
		row.Status = model.StatusClosed
	}
	if reading >= 0 && row.ClosedBy != "" && first.Status != model.StatusOpen && row.Status == model.StatusReverted {
		row.ClosedBy, row.ClosedAt = j.page.Readings[reading].Run, j.page.Readings[reading].At // A log may be read long after.
	}
	for _, c := range seen {
		// It may be the write behind a removal that names no one.
		if c.Writer == nil && c.Action == w.Action && len(c.Users) == 0 && !w.Time.Before(c.From) && w.Time.Before(c.To.Add(time.Second)) {
			row.PossibleFields, row.Status, row.ClosedBy, row.ClosedAt = c.Fields, model.StatusUnknown, "", time.Time{}
		}
	}
	return row
}
