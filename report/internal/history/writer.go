package history

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Writer makes the next history of the objects that a Reader goes through.
type Writer struct {
	*Reader
	// judged tells the objects that the rules run on.
	judged func(snapshot.Ref) bool

	next     nextHistory
	declared declarations
	resolved []Resolved
}

// Written is the next history of a range of objects.
type Written struct {
	// Resolved are the findings that have ended, in the order of their objects.
	Resolved []Resolved
	history  stored.ContextHistory
}

// Writer returns the reader's writer. judged tells the objects that the rules run on.
func (r *Reader) Writer(judged func(snapshot.Ref) bool) *Writer {
	return &Writer{Reader: r, judged: judged, declared: declarations{}}
}

// PassOver takes the objects before one, or with nil all that are left, as having no findings. It must come before the reader enters that one.
func (w *Writer) PassOver(limit *snapshot.Ref) {
	for object, texts := range w.earlier.Before(limit) {
		w.unpack(object, texts)
		w.endObject()
	}
}

// Add records a finding, as the policy has ranked it. reported is false if a filter leaves it out.
func (w *Writer) Add(p *check.Pass, f check.Found, age Age, reported bool) {
	state := age.state
	state.New = f.Change != model.Unchanged
	state.Unreported = state.New && !reported
	record := stored.FindingRecord{
		ID: f.ID, First: f.FirstSeen, Last: p.Now, Manager: f.Manager, Evidence: uint16(f.RestsOn(p.Subject)), State: &state,
	}
	if p.Missing {
		record.ListedBy = f.Applier
	} else if f.Entry == nil && f.Category.IsChange() {
		record.Removed = f.Paths
	}
	w.next.add(record, stored.Encode(&w.next.texts, f.Finding, stored.FindingLayout))
}

// Leave ends the pass's object, and records what the next run must know of its fields.
func (w *Writer) Leave(p *check.Pass) {
	w.next.OwnerChanges = append(w.next.OwnerChanges, p.OwnerChanges...)
	for _, d := range p.PriorDeclarations() {
		w.declared[p.Ref()] = append(w.declared[p.Ref()], stored.Declaration{
			Field: d.Field, Declared: d.Declared, Manager: d.Manager, Applied: d.Applied, Last: w.past.now,
		})
	}
	w.endObject()
}

func (w *Writer) endObject() {
	w.carryRecords()
	w.carryOwnerChanges()
	w.next.pack(w.present.object)
}

// Finish goes through the rest of the range.
func (w *Writer) Finish() Written {
	w.PassOver(nil)
	w.carryDeclarations()
	return Written{w.resolved, stored.ContextHistory{Objects: w.next.packer.Finish(), Declarations: w.declared.packed()}}
}
