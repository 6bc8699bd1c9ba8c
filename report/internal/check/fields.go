package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// EntriesWhere returns the object's entries that pass the test.
func (p *Pass) EntriesWhere(test func(*snapshot.Entry) bool) (entries []*snapshot.Entry) {
	for i := range p.Entries {
		if test(&p.Entries[i]) {
			entries = append(entries, &p.Entries[i])
		}
	}
	return entries
}

// ManagersOf returns the entries' managers, once each, in alphabetical order.
func ManagersOf(entries []*snapshot.Entry) []string {
	managers := make([]string, len(entries))
	for i, entry := range entries {
		managers[i] = entry.Manager
	}
	return SortedOnce(managers)
}

// SortedOnce sorts names without regard to case, and drops repeats.
func SortedOnce(names []string) []string {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	})
	return slices.Compact(names)
}

// SubstantialFields returns what an entry owns beyond bookkeeping, and the test accepts.
func SubstantialFields(entry *snapshot.Entry, test func(snapshot.Path) bool) (fields []snapshot.Path) {
	for field := range ownership.Substantial(entry) {
		if test == nil || test(field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// Group is some fields that share a verdict.
type Group struct {
	Fields []snapshot.Path
	verdict.Outcome
}

// ByVerdict groups fields.
type ByVerdict []Group

// Add puts a field in the group of its verdict.
func (groups *ByVerdict) Add(field snapshot.Path, outcome verdict.Outcome) {
	i := slices.IndexFunc(*groups, func(g Group) bool { return g.Verdict == outcome.Verdict })
	if i < 0 {
		*groups = append(*groups, Group{[]snapshot.Path{field}, outcome})
		return
	}
	group := &(*groups)[i]
	group.Fields = append(group.Fields, field)
	group.Evidence = union(group.Evidence, outcome.Evidence)
	group.Assumptions = union(group.Assumptions, outcome.Assumptions)
}

// EmptyGroups returns groups that are valid until it is called again, and so make no garbage.
func (p *Pass) EmptyGroups() *ByVerdict {
	p.groups = p.groups[:0]
	return &p.groups
}
