package register

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
)

// Of returns the register of a period.
func Of(recorded *ledger.Ledger, query ledger.RegisterQuery) *ledger.Register {
	r := &ledger.Register{Scope: scopeOf(query), Changes: []*ledger.Row{}}
	waivers := policy.New(&api.Options{Policy: query.Policy}, query.Now)
	var span model.Period
	var evidence []*evidence
	for _, name := range ledger.LedgerContexts(recorded) {
		kept := ledger.ClusterOf(recorded, name)
		if len(query.Contexts) > 0 && !model.NamesOneOf(query.Contexts, append(kept.FormerNames, kept.Context, kept.Label)) {
			continue
		}
		rows, used := rowsOf(kept)
		for _, row := range rows {
			if overlaps(query, cmp.Or(row.After, row.Time), row.Time) && takes(query, row) {
				approve(row, kept, waivers, query.Now)
				r.Changes = append(r.Changes, row)
				widen(&span, row.Time)
			}
		}
		e := evidenceOf(kept, query, used)
		for _, covered := range e.covered {
			widen(&span, covered.From, covered.To)
		}
		evidence = append(evidence, e)
	}
	r.Since, r.Until = cmp.Or(query.Since, span.From), cmp.Or(query.Until, span.To)
	for _, e := range evidence {
		r.Coverage = append(r.Coverage, e.coverage(periodAsked(query, r.Until)))
	}
	slices.SortFunc(r.Changes, func(a, b *ledger.Row) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Context, b.Context), strings.Compare(a.Object.Namespace, b.Object.Namespace),
			strings.Compare(a.Object.Name, b.Object.Name), strings.Compare(a.ID, b.ID))
	})
	return r
}

// periodAsked is what the evidence must cover. With no start it has no end either, so that a cluster may have joined or left.
func periodAsked(query ledger.RegisterQuery, end time.Time) model.Period {
	switch {
	case query.Since.IsZero() && query.Until.IsZero():
		return model.Period{}
	case !query.Now.IsZero() && end.After(query.Now):
		end = query.Now
	}
	return model.Period{From: query.Since, To: end}
}

func widen(p *model.Period, times ...time.Time) {
	for _, at := range times {
		if p.From.IsZero() || at.Before(p.From) {
			p.From = at
		}
		if at.After(p.To) {
			p.To = at
		}
	}
}

func overlaps(query ledger.RegisterQuery, from, to time.Time) bool {
	return !to.Before(query.Since) && (query.Until.IsZero() || !from.Truncate(time.Second).After(query.Until))
}

func takes(query ledger.RegisterQuery, row *ledger.Row) bool {
	return (len(query.Namespaces) == 0 || slices.Contains(query.Namespaces, row.Object.Namespace)) &&
		(len(query.Statuses) == 0 || slices.Contains(query.Statuses, row.Status)) &&
		(len(query.Users) == 0 || model.NamesOneOf(query.Users, row.Users))
}

func scopeOf(query ledger.RegisterQuery) string {
	var parts []string
	for _, part := range [][2]string{
		{"contexts", model.Joined(query.Contexts)}, {"namespaces", model.Joined(query.Namespaces)}, {"users", model.Joined(query.Users)},
		{"statuses", model.Joined(query.Statuses)},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.Join(parts, "; ")
}
