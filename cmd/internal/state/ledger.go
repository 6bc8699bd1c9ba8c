package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/attribution"
	"github.com/fluxaudit/fluxaudit/report"
)

// loss is a run that is missing or damaged. held is set if the ledger has its rows all the same.
type loss struct {
	run           string
	missing, held bool
}

func (l loss) recordIn(ledger *report.Ledger) {
	fault, effect := "is damaged", ", and what only it saw may not be here"
	if l.missing {
		fault = "is missing"
	}
	if l.held {
		effect = "; a copy has its rows"
	}
	ledger.Lose(l.run, archive.TimeOf(l.run), "the run "+l.run+" "+fault+effect)
}

// mergedLedgers is the evidence of all of an archive's runs.
type mergedLedgers struct {
	ledger *report.Ledger
	// sources are the runs that were read for it. held are all whose rows it has, or would have forgotten.
	sources, held map[string]bool
	lost          []loss
}

// mergeLedgers reads the newest run's ledger, and then that of each run which it lacks, such as one that overlapped.
// The rows of a run with no sound ledger are made from its snapshot, with those options.
func mergeLedgers(ctx context.Context, files *archive.Reader, runs archive.Runs, keepRows time.Duration,
	options report.Options) (mergedLedgers, error) {
	m := mergedLedgers{ledger: new(report.Ledger), sources: map[string]bool{}, held: map[string]bool{}}
	var without archive.Runs
	for _, run := range runs {
		forgotten := len(m.sources) > 0 && keepRows > 0 && archive.TimeOf(runs[0].ID).Sub(archive.TimeOf(run.ID)) > keepRows
		if forgotten || m.ledger.Holds(run.ID) {
			m.held[run.ID] = true
		} else if sound, err := m.merge(ctx, files, run); err != nil {
			return m, err
		} else if !sound && !m.ledger.Lost(run.ID) {
			without = append(without, run)
		}
	}
	if err := m.rebuild(ctx, files, without, options); err != nil {
		return m, err
	}
	_, missing := runs.Absent()
	for _, id := range missing {
		if !m.ledger.Holds(id) && !m.held[id] {
			m.lost = append(m.lost, loss{run: id, missing: true})
		}
	}
	return m, nil
}

// hasNoLedger tells a run of a format that kept none from one that has lost it.
func hasNoLedger(run archive.Run) bool {
	return run.Format > 0 && run.SHA256[archive.RegisterFile] == ""
}

func (m *mergedLedgers) merge(ctx context.Context, files *archive.Reader, run archive.Run) (sound bool, err error) {
	if hasNoLedger(run) {
		return false, nil
	}
	ledger, err := read(ctx, files, run, archive.RegisterFile, parseLedger)
	if ledger != nil {
		m.ledger.Merge(ledger)
		m.sources[run.ID], m.held[run.ID] = true, true
	}
	return ledger != nil, err
}

// rebuild audits the snapshots of runs again, oldest first, for the rows that they give.
func (m *mergedLedgers) rebuild(ctx context.Context, files *archive.Reader, runs archive.Runs, options report.Options) error {
	options.Ledger, options.History, options.SkipExamined = new(report.Ledger), new(report.History), true
	for _, run := range slices.Backward(runs) {
		snap, err := readSnapshot(ctx, files, run, archive.SnapshotFile, new(snapshot.Pool))
		if err != nil {
			return err
		}
		if snap != nil && hasNoLedger(run) {
			m.sources[run.ID], m.held[run.ID] = true, true
		} else {
			m.lost = append(m.lost, loss{run: run.ID, missing: run.OnlyInLatest})
		}
		if snap == nil {
			continue
		}
		attribution.Inherit(snap, options.Baseline)
		options.Run = run.ID
		r, err := report.BuildContext(ctx, snap, options)
		if err != nil {
			return err
		}
		options.Ledger, options.History, options.Baseline = r.Ledger, r.History, snap
	}
	if len(runs) > 0 {
		m.ledger.Merge(options.Ledger)
	}
	return nil
}

// Register is the evidence that an archive has for a register.
type Register struct {
	// Ledger has a gap for each run that is missing, or was found damaged.
	Ledger  *report.Ledger
	Damaged []archive.Damage
	Newest  archive.Run
}

// LoadRegister reads the ledgers, and nothing else unless a run lacks one. The options then shape that run's rows.
func LoadRegister(ctx context.Context, files archive.Archive, now time.Time, options report.Options) (r Register, err error) {
	err = files.Steadily(ctx, now, func(runs archive.Runs) (bool, error) {
		if len(runs) == 0 {
			return false, nil
		}
		reader := &archive.Reader{Archive: files}
		m, err := mergeLedgers(ctx, reader, runs, time.Duration(runs[0].KeepRowsFor)*time.Second, options)
		_, missing := runs.Absent()
		for _, id := range missing {
			m.lost = append(m.lost, loss{run: id, missing: true, held: true})
		}
		for _, damage := range reader.Damaged {
			m.lost = append(m.lost, loss{run: damage.Run, held: true})
		}
		for _, run := range m.lost {
			run.recordIn(m.ledger) // Only the first word on a run counts.
		}
		r = Register{m.ledger, reader.Damaged, runs[0]}
		return len(m.lost) == 0, err
	})
	if err == nil && r.Ledger == nil {
		err = fmt.Errorf("%s: %w", files.Locate(""), archive.ErrEmpty)
	}
	return r, err
}

// Snapshot reads the newest run's snapshot.
func (r Register) Snapshot(ctx context.Context, files archive.Archive) (*snapshot.Snapshot, error) {
	reader := &archive.Reader{Archive: files}
	snap, err := readSnapshot(ctx, reader, r.Newest, archive.SnapshotFile, new(snapshot.Pool))
	if snap == nil && err == nil {
		err = reader.Damaged[0].Err
	}
	return snap, err
}

// Archived tells the logged writes that a ledger already has, or would forget at once, and that so need no room in a run.
func Archived(ledger *report.Ledger, keepRows time.Duration) func(*snapshot.Context) func(snapshot.LoggedWrite) bool {
	return func(context *snapshot.Context) func(snapshot.LoggedWrite) bool {
		kept := ledger.Kept(context.Name)
		return func(write snapshot.LoggedWrite) bool {
			return keepRows > 0 && context.ReadAt.Sub(write.Time) > keepRows || kept(write)
		}
	}
}
