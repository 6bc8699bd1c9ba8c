package state

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// carryFor is how long what is not read again keeps its baseline.
const carryFor = 90 * 24 * time.Hour

// vanished is why a cluster that the last run knew was not read.
const vanished = "it was in an earlier run and is not in this one's input; if it is gone for good, " + inputs.Retire

// Next is the part of a State that must outlast the audit. The rest is freed cluster by cluster, as the audit goes on.
type Next struct {
	// unread are the baseline's clusters that were not read again.
	unread       []*snapshot.Context
	carriedSince map[string]time.Time
	lost         []loss
}

// Reconcile sets a reading beside the baseline. A cluster that it lacks, unless retired, or shows at an earlier time, becomes a gap.
func (s *State) Reconcile(snap *snapshot.Snapshot, retired []report.Pattern, now time.Time) Next {
	next := Next{carriedSince: s.carriedSince, lost: s.lost}
	if s.Baseline == nil {
		return next
	}
	isRetired := func(name string) bool {
		return slices.ContainsFunc(retired, func(pattern report.Pattern) bool { return pattern.Matches(name) })
	}
	expected, pairs := s.unread, snapshot.Counterparts(snap.Contexts, s.Baseline.Contexts)
	for _, then := range s.Baseline.Contexts {
		if then.ReadAt.After(now.Add(24 * time.Hour)) {
			then.ReadAt = snap.TakenAt.Add(-24 * time.Hour) // Its clock was wrong, and this reading must not seem older.
		}
		i := slices.IndexFunc(snap.Contexts, func(c *snapshot.Context) bool { return pairs[c] == then })
		carried := false
		if i >= 0 {
			snap.Contexts[i] = unlessOlder(snap.Contexts[i], then)
			carried = snap.Contexts[i].Failure != ""
		} else if !hasContext(snap, then.Name) { // Otherwise another cluster has its name now.
			expected, carried = append(expected, then.Name), !isRetired(then.Name)
		}
		if carried && snap.TakenAt.Sub(then.ReadAt) < carryFor {
			next.unread = append(next.unread, then)
		}
	}
	for _, name := range expected {
		if !isRetired(name) && !hasContext(snap, name) {
			snap.Contexts = append(snap.Contexts, &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: vanished})
		}
	}
	return next
}

func hasContext(snap *snapshot.Snapshot, name string) bool {
	return slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Name == name })
}

// unlessOlder returns the reading or, if it shows its cluster at an earlier time than the archived one, a context that was not read.
func unlessOlder(now, then *snapshot.Context) *snapshot.Context {
	if !now.Predates(then) {
		return now
	}
	return &snapshot.Context{
		Name: now.Name, Origin: now.Origin,
		Failure: "this reading, of " + words.Time(now.ReadAt) + ", is older than the archived one, of " + words.Time(then.ReadAt),
	}
}

// Files returns those that store the state which an audit has left in its report. It returns the report without that state too.
func (n Next) Files(r *report.Report) ([]archive.File, *report.Report) {
	for _, run := range n.lost {
		run.recordIn(r.Ledger)
	}
	history := r.History
	files := []archive.File{gzipped(archive.HistoryFile, gzip.HuffmanOnly, func(out io.Writer) error { // Its parts are compressed.
		return json.MarshalWrite(out, history, jsontext.AllowInvalidUTF8(true))
	})}
	if carried := n.carried(r); len(carried.Contexts) > 0 {
		files = append(files, archive.File{Name: archive.CarriedFile, Fill: func(out io.Writer) error { return snapshot.Write(out, carried) }})
	}
	shown := *r
	shown.History, shown.Carried, shown.Ledger = &report.History{Trend: history.Trend}, nil, nil
	return append(files, gzipped(archive.RegisterFile, gzip.DefaultCompression, r.Ledger.Write)), &shown
}

// carried joins the clusters that were not read with the parts of the others that were not, and drops parts that are too old.
// They travel with each run, so retention cannot lose them.
func (n Next) carried(r *report.Report) *snapshot.Snapshot {
	carried := &snapshot.Snapshot{TakenAt: r.TakenAt, Contexts: n.unread}
	for _, part := range r.Carried {
		part.ReadAt = cmp.Or(n.carriedSince[part.Name], part.ReadAt)
		if r.TakenAt.Sub(part.ReadAt) < carryFor {
			carried.Contexts = append(carried.Contexts, part)
		}
	}
	return carried
}
