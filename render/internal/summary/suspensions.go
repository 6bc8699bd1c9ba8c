package summary

import "github.com/fluxaudit/fluxaudit/report"

// suspension is the switch that stopped an applier. One that was set by hand has two findings: the stop, and the change.
type suspension struct {
	objectKey
	field string
}

// suspensions says of each whether the reader has been told.
type suspensions map[suspension]bool

func suspensionOf(f *report.Finding) (s suspension) {
	if len(f.Fields) == 1 && f.Waiver == nil && (f.Category == report.Stopped || f.Category == report.Changed) {
		s = suspension{objectKey{f.Context, f.Object}, f.Fields[0]}
	}
	return s
}

// see must be given every finding before join is.
func (all suspensions) see(f *report.Finding) {
	if s := suspensionOf(f); f.Rule == "suspended" && f.Category == report.Stopped && s.field != "" {
		all[s] = false
	}
}

// join makes both findings of a suspension a stopped applier. It reports whether this one adds nothing to the worse one, which came first.
func (all suspensions) join(f *report.Finding) (repeats bool) {
	s := suspensionOf(f)
	told, isSuspension := all[s]
	if isSuspension {
		f.Category, all[s] = report.Stopped, true
	}
	return told && f.Severity == report.Info
}
