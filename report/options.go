package report

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Options shape a report. The zero value reports everything.
type Options struct {
	// Baseline is an earlier snapshot.
	Baseline *snapshot.Snapshot
	// History is what the last archived run left; for a first run, an empty one.
	History *History
	Filter  Filter
	Policy  Policy
	// SkipExamined leaves Report.Examined empty, which saves some time and memory.
	SkipExamined bool
	// InputArgs are the arguments that give another fluxaudit command the same input.
	InputArgs []string
}
