package notify

import (
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

// newsOfCheck is newsOf for a light check. Every check finds the same things new, since all compare with the same run.
func newsOfCheck(check Run, least report.Severity, told *state.Told) *news {
	all, earlier := &news{Run: check, byUser: map[string]int{}}, told.Checked.ForCheck(check.Sequence)
	once := append(all.addGaps(slices.Concat(told.Gaps, earlier.Once)), earlier.Once...)
	lasting := unseen(check, earlier.Lasting)
	for f := range check.newFindings(least) {
		facts := factsOf(&f)
		switch {
		case hasAll(earlier.Lasting[f.Context], facts) || told.HasFinding(check.Sequence, findingDigest(&f)):
		case !isAct(&f) && hasAll(earlier.Once, facts):
			continue // It has come back. If it lasts, the next run tells.
		default:
			all.add(f)
		}
		lasting[f.Context] = append(lasting[f.Context], facts...)
		if !isAct(&f) {
			once = append(once, facts...)
		}
	}
	for context, facts := range lasting {
		lasting[context] = setOf(facts)
	}
	told.Checked = state.Checked{Sequence: check.Sequence, Lasting: lasting, Once: setOf(once)}
	return all
}

// unseen returns the facts of the contexts that a check did not read, and so did not see end.
func unseen(check Run, lasting map[string][]uint32) map[string][]uint32 {
	kept := map[string][]uint32{}
	for context, facts := range lasting {
		wasRead := slices.ContainsFunc(check.Coverage, func(c report.Coverage) bool { return c.Context == context && c.Read })
		if check.Report == nil || !wasRead {
			kept[context] = slices.Clone(facts)
		}
	}
	return kept
}

// isAct reports whether someone did it. A suspension has a manager, and an applier that fails has none.
func isAct(f *report.Finding) bool {
	return f.Category.IsChange() || f.Category == report.Stopped && len(f.Managers) > 0
}

// factsOf returns digests of what makes a finding news. A verdict does not, nor does the time of a state: they move from check to check.
// A name does, because an audit log may arrive after the check that saw the change.
func factsOf(f *report.Finding) []uint32 {
	facts := []uint32{digestOf(f.ID, string(f.Severity))}
	for _, field := range f.Fields {
		facts = append(facts, digestOf(f.ID, "field", field))
	}
	if !isAct(f) {
		return facts
	}
	for _, user := range f.Users {
		facts = append(facts, digestOf(f.ID, "user", user))
	}
	if !f.Time.IsZero() {
		return append(facts, digestOf(f.ID, "time", fmt.Sprint(f.Time.Unix())))
	}
	for _, value := range f.Values {
		facts = append(facts, digestOf(f.ID, "value", value.Field, value.Live))
	}
	return facts
}

func setOf(digests []uint32) []uint32 {
	slices.Sort(digests)
	return slices.Compact(digests)
}

func hasAll(set, digests []uint32) bool {
	return !slices.ContainsFunc(digests, func(digest uint32) bool {
		_, found := slices.BinarySearch(set, digest)
		return !found
	})
}
