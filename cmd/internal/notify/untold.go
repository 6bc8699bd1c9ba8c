package notify

import (
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

func digestOf(parts ...string) uint32 { return crc32.ChecksumIEEE([]byte(strings.Join(parts, "\x00"))) }

// newsOf leaves out what has been told, and adds the rest to that.
func newsOf(run Run, least report.Severity, told *state.Told) *news {
	if run.IsCheck {
		return newsOfCheck(run, least, told)
	}
	all, checked := &news{Run: run, byUser: map[string]int{}}, told.Checked.ForRun(run.Sequence)
	told.Gaps = all.addGaps(told.Gaps)
	if run.Report == nil {
		return all
	}
	var findings []uint32
	for f := range run.newFindings(least) {
		digest := findingDigest(&f)
		if !told.HasFinding(run.Sequence, digest) && !hasAll(checked.Lasting[f.Context], factsOf(&f)) {
			all.add(f)
		}
		findings = append(findings, digest)
	}
	told.AddFindings(run.Sequence, findings)
	return all
}

func findingDigest(f *report.Finding) uint32 {
	return digestOf(f.ID, string(f.Verdict), f.Time.String(), fmt.Sprint(f.Fields, f.Values))
}

// newFindings yields those that the last run did not have, and that people want to hear of.
func (run Run) newFindings(least report.Severity) iter.Seq[report.Finding] {
	return func(yield func(report.Finding) bool) {
		if run.Report == nil {
			return
		}
		for f := range run.Report.Findings {
			if f.Change != report.Unchanged && f.Waiver == nil && f.Severity.AtLeast(least) && !yield(f) {
				return
			}
		}
	}
}

// addGaps adds those that have not been told, and returns the digests of all.
func (n *news) addGaps(told []uint32) (all []uint32) {
	for _, c := range n.Coverage {
		for _, gap := range c.Gaps {
			digest := digestOf(c.Context, gap.Resource)
			all = append(all, digest)
			if slices.Contains(told, digest) {
				continue
			}
			reason := gap.Reason
			if needsRole(c, gap) {
				n.denied, reason = true, gap.Denial // The role has the rule.
			}
			n.gaps = append(n.gaps, strings.TrimSpace(c.Context+" "+gap.Resource)+": "+reason)
		}
	}
	return all
}
