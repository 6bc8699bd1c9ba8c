package register_test

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
}

const day = 24 * time.Hour

// recorded is what a run leaves. Its zero value is an empty archive.
type recorded struct {
	options report.Options
	policy  report.Policy
}

// then records a reading of one cluster, that long after noon, under each of the names.
func (before recorded) then(after time.Duration, reading *snapshot.Snapshot, names ...string) recorded {
	snap := &snapshot.Snapshot{TakenAt: Noon.Add(after)}
	for _, name := range names {
		context := *reading.Contexts[0]
		context.Name, context.ClusterUID, context.ReadAt = name, "1", snap.TakenAt
		snap.Contexts = append(snap.Contexts, &context)
	}
	options := before.options
	if options.Ledger == nil {
		options.History, options.Ledger = &report.History{}, &report.Ledger{}
	}
	options.Run, options.Policy = fmt.Sprint("run ", after), before.policy
	r := report.Build(snap, options)
	return recorded{report.Options{Baseline: snap, History: r.History, Ledger: r.Ledger}, before.policy}
}

func (r recorded) register(query report.RegisterQuery) *report.Register {
	return report.RegisterOf(r.options.Ledger, query)
}

var (
	untouched = Applied(Apps, Web, Replicas)
	edited    = Applied(Apps, Web.Entry("kubectl-edit Update +1h", Replicas))
)

func TestEachContextOfAClusterKeepsItsOwnRows(t *testing.T) {
	first := recorded{}.then(day, edited, "prod").then(2*day, untouched, "prod")
	for name, r := range map[string]recorded{
		"a second context":   first.then(3*day, untouched, "admin", "prod"),
		"another name":       first.then(3*day, untouched, "admin"),
		"both, and then one": first.then(3*day, untouched, "admin", "prod").then(4*day, untouched, "admin").then(5*day, untouched, "prod"),
	} {
		all, own := r.register(report.RegisterQuery{}), r.register(report.RegisterQuery{Contexts: []report.Pattern{"prod"}})
		if len(all.Changes) != 1 || len(own.Changes) != 1 {
			t.Errorf("%s: %d rows, of which prod has %d", name, len(all.Changes), len(own.Changes))
		}
	}
}

func TestOverADayAndAHalfWithNoEvidenceIsAGap(t *testing.T) {
	r := recorded{}.then(day, untouched, "prod").then(2*day, untouched, "prod").then(5*day, untouched, "prod")
	at := Noon.Add
	for name, c := range map[string]struct {
		query report.RegisterQuery
		gaps  int
	}{
		"nightly runs":           {report.RegisterQuery{Since: at(0), Until: at(3 * day)}, 0},
		"three days between two": {report.RegisterQuery{}, 1},
		"before the first":       {report.RegisterQuery{Since: at(-day), Until: at(3 * day)}, 1},
		"after the last":         {report.RegisterQuery{Since: at(4 * day), Until: at(7 * day)}, 1},
		"still to come":          {report.RegisterQuery{Since: at(4 * day), Until: at(70 * day), Now: at(6 * day)}, 0},
	} {
		if got := r.register(c.query); len(got.Coverage[0].Gaps) != c.gaps || got.Complete() != (c.gaps == 0) {
			t.Errorf("%s: %+v", name, got.Coverage[0].Gaps)
		}
	}
}

func TestAGapInALogLastsUntilAnotherLogFillsIt(t *testing.T) {
	logged := func(to time.Duration, gaps ...snapshot.LogGap) *snapshot.Snapshot {
		snap := Applied(Apps, Web, Replicas)
		snap.Contexts[0].AuditLog = &snapshot.AuditLog{From: Noon, To: Noon.Add(to), Events: 1, Gaps: gaps}
		return snap
	}
	cut := recorded{}.then(day, logged(time.Hour, snapshot.LogGap{From: Noon.Add(time.Hour), Reason: "audit.gz is cut off"}), "prod")
	afterwards := report.RegisterQuery{Since: Noon.Add(day + time.Hour)}
	if r := cut.then(2*day, untouched, "prod"); r.register(report.RegisterQuery{}).Complete() || !r.register(afterwards).Complete() {
		t.Errorf("%+v", r.register(report.RegisterQuery{}).Coverage)
	}
	if got := cut.then(2*day, logged(2*day), "prod").register(report.RegisterQuery{}); !got.Complete() {
		t.Errorf("%+v", got.Coverage)
	}
}

func TestARowIsWaivedOnlyIfItsWaiverHeldAsLongAsTheChange(t *testing.T) {
	until := func(expires time.Duration) report.Policy {
		return report.Policy{Waivers: []*report.Waiver{{Name: "web", Reason: "Incident", Expires: Noon.Add(expires)}}}
	}
	first := recorded{policy: until(day + time.Hour)}.then(day, edited, "prod")
	outlasted := first.then(2*day, edited, "prod")
	for name, c := range map[string]struct {
		recorded
		query report.RegisterQuery
		want  string
	}{
		"it holds":                  {first, report.RegisterQuery{}, "waived"},
		"the change ended in time":  {first.then(2*day, untouched, "prod"), report.RegisterQuery{Now: Noon.Add(9 * day)}, "waived"},
		"a run saw it afterwards":   {outlasted, report.RegisterQuery{}, "expired"},
		"and then it ended":         {outlasted.then(3*day, untouched, "prod"), report.RegisterQuery{}, "expired"},
		"no run has seen it end":    {first, report.RegisterQuery{Now: Noon.Add(2 * day)}, "expired"},
		"it was renewed":            {recorded{first.options, until(9 * day)}.then(2*day, edited, "prod"), report.RegisterQuery{}, "waived"},
		"the register is given one": {outlasted, report.RegisterQuery{Policy: until(9 * day)}, "waived afterwards"},
		"a later run has a first one": {recorded{recorded{}.then(day, edited, "prod").options, until(9 * day)}.then(2*day, edited, "prod"),
			report.RegisterQuery{}, "waived afterwards"},
	} {
		row, got := c.register(c.query).Changes[0], []string{}
		for word, holds := range map[string]bool{"waived": row.Waiver != nil, "expired": row.ExpiredWaiver != nil} {
			if holds {
				got = append(got, word)
			}
		}
		if row.ApprovedAfterwards {
			got = append(got, "afterwards")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestRowsOfAnOlderFormatShedValuesThatMayBeSecret(t *testing.T) {
	const kept = `{%s"context":"prod","label":"prod","seen":[{"id":"ch1","action":"update","status":"open","to":"2026-12-25T12:00:00Z","values":[` +
		`{"field":"spec.replicas","declared":"2","live":"5"},{"field":"data.dsn","declared":"postgres://app:ZQ7@db","live":"x"}]}]}`
	for format, want := range map[string]int{"": 1, `"format":3,`: 2} {
		ledger := Must(report.ReadLedger(strings.NewReader(fmt.Sprintf(kept, format))))
		var stored bytes.Buffer
		Must(0, ledger.Write(&stored))
		values := report.RegisterOf(ledger, report.RegisterQuery{}).Changes[0].Values
		if len(values) != want || values[0].Live != "5" || strings.Contains(stored.String(), "ZQ7") != (want == 2) {
			t.Errorf("with %q: %+v", format, values)
		}
	}
}

func TestMergingLosesNoRowAndDoublesNone(t *testing.T) {
	states := []*snapshot.Snapshot{untouched, edited, Applied(Apps, Web), Applied(Apps, Web.Entry("k9s Update +2h", "spec.paused"), Replicas)}
	merged := func(of ...recorded) (rows []string) {
		ledger := new(report.Ledger)
		for _, r := range of {
			ledger.Merge(r.options.Ledger)
		}
		for _, row := range report.RegisterOf(ledger, report.RegisterQuery{}).Changes {
			rows = append(rows, fmt.Sprint(row.Managers, row.Fields, row.Time, row.Status))
		}
		slices.Sort(rows)
		return rows
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string) *snapshot.Snapshot { return states[rapid.IntRange(0, len(states)-1).Draw(t, label)] }
		parent := recorded{}.then(day, untouched, "prod").then(2*day, draw("before"), "prod")
		state := draw("now")
		a, twin, b := parent.then(3*day, state, "prod"), parent.then(3*day+time.Minute, state, "prod"), parent.then(4*day, draw("later"), "prod")
		if want := merged(a); !slices.Equal(merged(a, parent), want) || !slices.Equal(merged(a, a), want) || !slices.Equal(merged(twin, a), want) {
			t.Fatalf("%q became %q with its parent, and %q with its twin", want, merged(a, parent), merged(twin, a))
		}
		if got := merged(b, a); !slices.Equal(got, merged(a, b)) || len(got) < max(len(merged(a)), len(merged(b))) {
			t.Fatalf("%q and %q gave %q, and the other way round %q", merged(a), merged(b), got, merged(a, b))
		}
	})
}
