package register

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// evidence is what a register has of a period.
type evidence struct {
	ledger.RegisterCoverage
	// runs are the times of the readings. covered are those and the spans of the logs, in order.
	runs, covered []model.Period
}

// evidenceOf takes the writes that are in a row.
func evidenceOf(kept *ledger.ClusterRegister, query ledger.RegisterQuery, used map[*ledger.KeptWrite]string) *evidence {
	e := &evidence{RegisterCoverage: ledger.RegisterCoverage{Context: kept.Label}}
	for _, reading := range kept.Readings {
		if overlaps(query, reading.At, reading.At) {
			e.Nights, e.runs = append(e.Nights, reading), append(e.runs, model.Period{From: reading.At, To: reading.At})
		}
	}
	var counted snapshot.LoggedHour
	for _, hour := range kept.Hours {
		if !overlaps(query, hour.From, hour.To) {
			continue
		}
		counted.Add(hour)
		if n := len(e.AuditLogs); n > 0 && hour.From.Truncate(time.Hour).Sub(e.AuditLogs[n-1].To) <= time.Hour {
			e.AuditLogs[n-1].To = hour.To
		} else {
			e.AuditLogs = append(e.AuditLogs, model.Period{From: hour.From, To: hour.To})
		}
	}
	e.covered = slices.SortedFunc(slices.Values(slices.Concat(e.runs, e.AuditLogs)), func(a, b model.Period) int { return a.From.Compare(b.From) })
	e.Writes, e.Gaps, e.Notes = reconcile(kept, query, used, counted), gapsOf(e.Nights), narrowedRuns(e.Nights, query)
	if counted.OverLimit > 0 {
		e.Gaps = append(e.Gaps, model.Gap{Resource: "audit log", Reason: words.Count(counted.OverLimit, "write") + " by people were " + overLimit})
	}
	e.addLogFaults(kept, query)
	return e
}

func (e *evidence) addLogFaults(kept *ledger.ClusterRegister, query ledger.RegisterQuery) {
	for _, gap := range kept.LogGaps {
		resource := "audit log"
		if !gap.From.IsZero() && !gap.To.IsZero() {
			resource += " from " + wordsFor(model.Period{From: gap.From, To: gap.To})
		}
		if gap.Overlaps(query.Since, query.Until) {
			e.Gaps = append(e.Gaps, model.Gap{Resource: resource, Reason: gap.Reason})
		}
	}
	for _, log := range kept.Flawed {
		if overlaps(query, log.From, log.To) {
			reason := words.Count(log.Unreadable, "record") + " from " + wordsFor(log.Period) + " could not be read"
			e.Notes = append(e.Notes, model.Gap{Resource: "audit log", Reason: reason})
		}
	}
}

// LongestPause is how long may pass with neither a run nor a logged event. A nightly run may be half a day late.
const LongestPause = 36 * time.Hour

// coverage adds the times of a period, whose ends may be open, of which there is no evidence.
func (e *evidence) coverage(asked model.Period) ledger.RegisterCoverage {
	c := e.RegisterCoverage
	if len(e.covered) == 0 {
		c.Gaps = append(c.Gaps, model.Gap{Reason: "no run and no audit log is from this period"})
	}
	c.Uncovered = pausesIn(e.covered, asked, LongestPause)
	for _, pause := range c.Uncovered {
		c.Gaps = append(c.Gaps, model.Gap{Resource: wordsFor(pause), Reason: "no run and no audit log is from this time"})
	}
	c.Complete, c.Notes = len(c.Gaps) == 0, append(e.notes(asked, c.Uncovered), c.Notes...)
	return c
}

func reconcile(kept *ledger.ClusterRegister, query ledger.RegisterQuery, used map[*ledger.KeptWrite]string,
	counted snapshot.LoggedHour) (r ledger.Reconciliation) {
	leftOut := map[string]int{
		refused: counted.Refused, byControllers: counted.ByControllers, byPrograms: counted.ByPrograms, routine: counted.Routine,
		overLimit: counted.OverLimit,
	}
	for _, w := range kept.Writes {
		switch _, inRow := used[w]; {
		case w.ByProgram || !overlaps(query, w.Time, w.Time):
		case inRow:
			r.InRows++
		default:
			leftOut[w.LeftOut]++
		}
	}
	r.Logged = r.InRows
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		if count := leftOut[reason]; count > 0 {
			r.Logged, r.LeftOut = r.Logged+count, append(r.LeftOut, ledger.LeftOut{Reason: reason, Count: count})
		}
	}
	return r
}

// gapsOf names the nights that were not read in full. Those in a row with one cause share a gap.
func gapsOf(nights []ledger.Reading) (gaps []model.Gap) {
	for start, end := 0, 1; start < len(nights); end++ {
		if end < len(nights) && nights[end].Gap == nights[start].Gap {
			continue
		}
		if first := nights[start]; !first.Complete {
			when := "the run of " + words.Time(first.At)
			if end-start > 1 {
				when = fmt.Sprintf("%d runs from %s to %s", end-start, words.Time(first.At), words.Time(nights[end-1].At))
			}
			gaps = append(gaps, model.Gap{Resource: when, Reason: first.Gap})
		}
		start = end
	}
	return gaps
}

// narrowedRuns notes the runs that read only some of the namespaces that were asked for.
func narrowedRuns(nights []ledger.Reading, query ledger.RegisterQuery) []model.Gap {
	narrowed := slices.DeleteFunc(slices.Clone(nights), func(r ledger.Reading) bool {
		return len(r.Namespaces) == 0 ||
			len(query.Namespaces) > 0 && !slices.ContainsFunc(query.Namespaces,
				func(name string) bool { return !slices.Contains(r.Namespaces, name) })
	})
	if len(narrowed) == 0 {
		return nil
	}
	return []model.Gap{{Resource: words.Count(len(narrowed), "run"), Reason: "only some namespaces were read, such as " + narrowed[0].Namespaces[0]}}
}

// notes tell of the times that have runs and no log, or a log and no runs. uncovered are those with neither.
func (e *evidence) notes(asked model.Period, uncovered []model.Period) (notes []model.Gap) {
	note := func(resource, reason string, pauses []model.Period) {
		for _, pause := range pauses {
			if !slices.Contains(uncovered, pause) {
				notes = append(notes, model.Gap{Resource: resource, Reason: reason + wordsFor(pause)})
			}
		}
	}
	if len(e.runs) == 0 {
		notes = append(notes, model.Gap{
			Resource: "runs", Reason: "there are none, so nothing shows which objects Flux applies, or what became of a write",
		})
	}
	note("runs", "there is none from ", pausesIn(e.runs, asked, LongestPause))
	if len(e.AuditLogs) == 0 {
		return append(notes, model.Gap{
			Resource: "audit log", Reason: "there is none, so no row names a person, and a change that was undone between two runs is not here",
		})
	}
	if len(e.runs) > 0 {
		asked = model.Period{From: cmp.Or(asked.From, e.runs[0].From), To: cmp.Or(asked.To, e.runs[len(e.runs)-1].To)}
	}
	note("audit log", "it has no event from ", pausesIn(e.AuditLogs, asked, time.Hour))
	return notes
}

// pausesIn returns the stretches of a period, whose ends may be open, that none of the spans covers.
func pausesIn(spans []model.Period, whole model.Period, longerThan time.Duration) (pauses []model.Period) {
	if len(spans) == 0 {
		return nil
	}
	reached := whole.From
	for _, span := range append(slices.Clip(spans), model.Period{From: whole.To}) {
		if !reached.IsZero() && span.From.Sub(reached) > longerThan {
			pauses = append(pauses, model.Period{From: reached, To: span.From})
		}
		if span.To.After(reached) {
			reached = span.To
		}
	}
	return pauses
}

func wordsFor(p model.Period) string { return words.Time(p.From) + " to " + words.Time(p.To) }
