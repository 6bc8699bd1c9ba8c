package register

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// present is a change that is on an object now. entry is nil for a removal or a deletion, and finding may be nil.
type present struct {
	action  snapshot.Action
	entry   *snapshot.Entry
	fields  []snapshot.Path
	finding *check.Found
}

// presentOn lists the changes on the pass's object. Nothing applies a root source or an unmanaged object, so there each write by hand is one.
func presentOn(p *check.Pass, found []check.Found) (all []present) {
	if len(p.Claims) > 0 {
		for i := range found {
			if f := &found[i]; f.Category.IsChange() && p.Missing {
				all = append(all, present{action: snapshot.Deleted, finding: f})
			} else if f.Category.IsChange() && len(f.Paths) > 0 { // A Helm command has the rows of the objects that it changed.
				all = append(all, present{snapshot.Updated, f.Entry, f.Paths, f})
			}
		}
		return all
	}
	creator := p.UnmanagedCreator()
	if creator == nil && !p.IsFlux() || creator != nil && ownership.IsBootstrap(creator) && !p.IsFlux() {
		return nil
	}
	if creator == nil {
		creator = rootCreator(p)
	}
	for _, entry := range p.EntriesWhere(p.IsByHand) {
		change := present{action: snapshot.Updated, entry: entry, fields: check.SubstantialFields(entry, nil)}
		if entry == creator {
			change.action = snapshot.Created
		}
		if i := slices.IndexFunc(found, func(f check.Found) bool { return slices.Contains(f.Managers, entry.Manager) }); i >= 0 {
			change.finding = &found[i]
		}
		all = append(all, change)
	}
	return all
}

// rootCreator returns the entry that made a Flux object which is no unmanaged one, or nil if a later write has renewed it.
func rootCreator(p *check.Pass) *snapshot.Entry {
	if _, first := p.Cluster.Fleet.Catalogue.MakerOf(p.Object); first != nil && first.Time <= p.Created+1 {
		return first
	}
	return nil
}

func isOf(change *ledger.SeenChange, entry *snapshot.Entry) bool {
	return change.Writer == nil && entry == nil || change.Writer != nil && entry != nil && change.Writer.Manager == entry.Manager &&
		change.Writer.Operation == entry.Operation && change.Writer.Subresource == entry.Subresource
}

// observe returns the changes on the pass's object that are not among the open ones.
func (r *Recorder) observe(p *check.Pass, found []check.Found, team string, open []*ledger.SeenChange) (seen []*ledger.SeenChange) {
	all := presentOn(p, found)
	for i, first := range all {
		isOfOther := func(other present) bool { return other.entry != first.entry }
		if slices.IndexFunc(all, func(other present) bool { return !isOfOther(other) }) < i {
			continue
		}
		ofEntry := all
		if slices.ContainsFunc(all, isOfOther) {
			ofEntry = slices.DeleteFunc(slices.Clone(all), isOfOther)
		}
		earlier := slices.DeleteFunc(slices.Clone(open), func(c *ledger.SeenChange) bool { return !isOf(c, first.entry) })
		seen = append(seen, r.observeEntry(p, ofEntry, earlier)...)
	}
	for _, change := range seen {
		change.Team = team
		r.waive(change)
	}
	return seen
}

// observeEntry compares one entry's changes with those that earlier runs saw of it.
func (r *Recorder) observeEntry(p *check.Pass, now []present, earlier []*ledger.SeenChange) (seen []*ledger.SeenChange) {
	holder, entry := map[snapshot.Path]*ledger.SeenChange{}, now[0].entry
	var written, lastKnown snapshot.Time
	if entry != nil {
		written = writtenAt(p.Adviser, entry)
	}
	for _, change := range earlier {
		for _, field := range change.Held {
			holder[field] = change
		}
		lastKnown, change.Written = max(lastKnown, change.Written), max(written, change.Written)
	}
	var fields []snapshot.Path
	for _, change := range now {
		fields = append(fields, change.fields...)
		fresh := slices.DeleteFunc(slices.Clone(change.fields), func(field snapshot.Path) bool {
			return holder[field] != nil && !hasOtherValue(p, change, holder[field], field)
		})
		if len(earlier) > 0 && change.action == snapshot.Created {
			change.action = snapshot.Updated
		}
		if len(fresh) > 0 || len(earlier) == 0 {
			seen = append(seen, r.seenChange(p, change, fresh))
		}
	}
	renewed := entry != nil && len(seen) == 0 && (lastKnown != 0 || written.UTC().After(r.previous)) && written > lastKnown &&
		!ownership.HasBookkeeping(entry) && !lostAField(p, entry)
	if renewed {
		// A value was set again, and only with a single field is it known which.
		now[0].action = snapshot.Updated
		again := r.seenChange(p, now[0], fields)
		if len(fields) > 1 {
			again.Fields, again.PossibleFields, again.Values = nil, again.Fields, nil
			return append(seen, again)
		}
		seen = append(seen, again)
	}
	r.closeReplaced(seen, holder)
	return seen
}

// closeReplaced takes from the earlier changes the fields that the new ones have set again.
func (r *Recorder) closeReplaced(seen []*ledger.SeenChange, holder map[snapshot.Path]*ledger.SeenChange) {
	for _, change := range seen {
		for _, field := range change.Held {
			if replaced := holder[field]; replaced != nil && replaced.Action != snapshot.Created {
				r.drop(replaced, field, ledger.StatusClosed)
			}
		}
	}
}

func writtenAt(a advice.Adviser, entry *snapshot.Entry) snapshot.Time {
	if at := a.TimeOf(entry); !at.IsZero() {
		return snapshot.Time(at.Unix())
	}
	return 0
}

func liveValue(values []model.Value, field string) (live string, known bool) {
	if i := slices.IndexFunc(values, func(v model.Value) bool { return v.Field == field }); i >= 0 {
		return values[i].Live, true
	}
	return "", false
}

func hasOtherValue(p *check.Pass, now present, then *ledger.SeenChange, field snapshot.Path) bool {
	if now.finding == nil {
		return false
	}
	is, known := liveValue(now.finding.Values, p.FieldName(field))
	was, wasKnown := liveValue(then.Values, p.FieldName(field))
	return known && wasKnown && is != was
}

// lostAField reports whether the entry had a field in the baseline that no one has now, which would explain a later time.
func lostAField(p *check.Pass, entry *snapshot.Entry) bool {
	return p.Before != nil && slices.ContainsFunc(p.Before.Entries, func(then snapshot.Entry) bool {
		return *then.Writer == *entry.Writer && len(check.SubstantialFields(&then, func(field snapshot.Path) bool {
			return len(ownership.Owners(p.Object, field)) == 0
		})) > 0
	})
}

func (r *Recorder) seenChange(p *check.Pass, now present, fields []snapshot.Path) *ledger.SeenChange {
	c := &ledger.SeenChange{Group: p.Group, Held: fields, To: r.cluster.ReadAt, Undated: true}
	c.Row = ledger.Row{Object: p.ObjectOf(p.Object), Action: now.action, Time: c.To, Status: ledger.StatusOpen, SeenBy: r.policy.Run}
	if now.action != snapshot.Created {
		c.Fields = p.FieldNames(fields)
	}
	if f := now.finding; f != nil {
		c.Finding, c.Rule, c.Severity, c.Verdict, c.Applier, c.Outage = f.ID, f.Rule, f.Severity, f.Verdict, f.Applier, f.Category == model.Outage
		c.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v model.Value) bool {
			return !slices.ContainsFunc(c.Fields, func(field string) bool { return strings.HasPrefix(v.Field, field) })
		})
		if now.entry == nil && len(f.Users) > 0 {
			c.Users, c.Time, c.Undated = f.Users[len(f.Users)-1:], f.Time, false
		}
	}
	if now.entry == nil {
		c.LastRun = p.LastRun()
	} else {
		c.Writer, c.Managers, c.Written = now.entry.Writer, []string{now.entry.Manager}, writtenAt(p.Adviser, now.entry)
		for _, by := range p.Details().Attributions {
			if &p.Entries[by.Entry] == now.entry && !by.Earlier && (now.action != snapshot.Created || c.Written <= p.Created+1) {
				c.Users = append(c.Users, by.User)
			}
		}
		if at := c.Written; at != 0 {
			if now.action == snapshot.Created {
				at = cmp.Or(p.Created, at)
			}
			c.Time, c.Undated = at.UTC(), false
		}
	}
	r.bound(p, c)
	c.ID = idOf(slices.Concat([]string{r.cluster.Name, p.Ref().InventoryID(), string(c.Action), c.Time.String()}, c.Managers, c.Fields)...)
	return c
}

// bound says after when the change was made, and whether the applier declared its fields before.
func (r *Recorder) bound(p *check.Pass, c *ledger.SeenChange) {
	before := p.Before
	if p.Missing && r.cluster.Baseline != nil {
		before = r.cluster.Baseline.Find(p.Ref())
	}
	// More evidence can show a change that the baseline had too.
	wasThere := before == nil && (p.Missing || p.Created.UTC().Before(r.previous)) || before != nil && (before.Is(snapshot.Carried) ||
		slices.ContainsFunc(c.Held, func(field snapshot.Path) bool {
			owners := ownership.Owners(before, field)
			return c.Writer == nil && len(owners) == 0 || slices.ContainsFunc(owners, func(e *snapshot.Entry) bool {
				return isOf(c, e) && e.Time.UTC().Equal(c.Time)
			})
		}))
	c.From, c.Unbounded = r.previous, r.previous.IsZero() || wasThere
	if c.Unbounded {
		c.From = p.Created.UTC()
	}
	// An applier that would have undone it bounds it too.
	if applied := ownership.LastApplied(p.Object).UTC(); c.Verdict == model.Reverted && applied.After(c.From) && !applied.After(c.Time) {
		c.From = applied
	}
	c.Undeclared = len(p.Claims) > 0 && !slices.ContainsFunc(c.Held, func(field snapshot.Path) bool {
		if manifest := p.Claims[0].Manifest; manifest != nil {
			return manifest.Fields.Touches(field)
		}
		return c.Unbounded || before == nil || len(ownership.Owners(before, field)) > 0
	})
}
