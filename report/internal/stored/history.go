// Package stored defines the history that one archived run hands to the next.
package stored

import (
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// History is what one archived run hands to the next. Its JSON is part of the archive's format.
type History struct {
	// ClusterHistory holds every context's part in format 1, and is empty since.
	ClusterHistory `json:",inline"`
	Trend          []TrendPoint `json:"trend,omitempty"`
	// Packed holds each context's ClusterHistory in format 2, as JSON in an S2 stream.
	Packed map[string][]byte `json:"packed,omitempty"`
	// Contexts holds each context's part since format 3.
	Contexts map[string]ContextHistory `json:"contexts,omitempty"`
	// Counts are those that each context last added to the trend.
	Counts map[string]model.Counts `json:"counts,omitempty"`
}

// ContextHistory is what the next run must know of one context's objects.
type ContextHistory struct {
	// Objects has a text in HistoryLayout for each, and then one in FindingLayout for each record. That is empty for a record of format 1 or 2.
	Objects Parts `json:"objects,omitempty"`
	// Declarations has one text for each object, in DeclarationsLayout.
	Declarations Parts `json:"declarations,omitempty"`
	// HasFindings is set once the context has been read in format 3.
	HasFindings bool `json:"hasFindings,omitzero"`
}

// ClusterHistory is the same in formats 1 and 2.
type ClusterHistory struct {
	Records      []FindingRecord `json:"sightings,omitempty"`
	OwnerChanges []OwnerChange   `json:"swings,omitempty"`
	Declarations []Declaration   `json:"declarations,omitempty"`
}

// ObjectHistory is what the next run must know of one object.
type ObjectHistory struct {
	Records      []FindingRecord
	OwnerChanges []OwnerChange
}

// Declaration is whether an applier declared a field before someone changed it, which only the run after the change can see.
type Declaration struct {
	// Context is set only in format 1, and Object only in formats 1 and 2, here and in the other items.
	Context  string        `json:"context,omitempty"`
	Object   snapshot.Ref  `json:"object"`
	Field    snapshot.Path `json:"field"`
	Declared bool          `json:"declared"`
	// Manager is the applier's, and Applied the time of its entry. A later write by it ends the declaration's use.
	Manager string        `json:"manager"`
	Applied snapshot.Time `json:"applied"`
	// Last is when the object was last read.
	Last time.Time `json:"last"`
}

// FindingRecord is a finding that was open when its object was last read.
type FindingRecord struct {
	ID      string       `json:"id"`
	Context string       `json:"context,omitempty"`
	Object  snapshot.Ref `json:"object"`
	First   time.Time    `json:"first"`
	Last    time.Time    `json:"last"`
	// Manager is the one in the finding's id. Evidence is what a later run must read again to end the record.
	Manager  string `json:"manager,omitempty"`
	Evidence uint16 `json:"evidence,omitzero"`
	// Removed are the fields that someone removed, and ListedBy is the applier that lists an object which someone deleted.
	Removed  []snapshot.Path `json:"removed,omitempty"`
	ListedBy *model.Applier  `json:"listedBy,omitzero"`
	// State is nil in format 1.
	State *FindingState `json:"state,omitzero"`
}

// FindingState tells whether a finding with the same id is still the same one.
type FindingState struct {
	// FieldHashes has a number for each of its fields. The upper half is a hash of the field, and the lower of its value, if that was shown.
	FieldHashes []uint64 `json:"marks,omitempty"`
	// Users and Time are the finding's. Changed is when it was last new.
	Users   []string      `json:"users,omitempty"`
	Time    snapshot.Time `json:"time,omitzero"`
	Changed snapshot.Time `json:"changed,omitzero"`
	// New is set if it was new in its run. Unreported is set if a filter then left it out, so that it stays new.
	New        bool `json:"new,omitzero"`
	Unreported bool `json:"unreported,omitzero"`
}

// TrendPoint is the totals of one run.
type TrendPoint struct {
	TakenAt      time.Time    `json:"takenAt"`
	Counts       model.Counts `json:"counts"`
	Contexts     int          `json:"contexts"`
	ContextsRead int          `json:"contextsRead"`
	// Partial is set if something was not read. Such a context counts no less than it did before.
	Partial bool `json:"partial,omitzero"`
}

// OwnerChange is the succession of a field's owners over archived runs. For an owner label it is that of its values.
type OwnerChange struct {
	Context string        `json:"context,omitempty"`
	Object  snapshot.Ref  `json:"object"`
	Field   snapshot.Path `json:"field"`
	Holders []string      `json:"holders"`
	Changed time.Time     `json:"changed"`
}

// HolderSeparator joins the managers that hold a field together.
const HolderSeparator = " with "

// WithID returns the records of the findings with an id.
func WithID(all []FindingRecord, id string) (records []FindingRecord) {
	for i := range all {
		if all[i].ID == id && records == nil {
			records = all[i : i+1 : i+1] // Nearly always it is the only one.
		} else if all[i].ID == id {
			records = append(records, all[i])
		}
	}
	return records
}

// StatesOf returns the state of each record, which is empty where it has none.
func StatesOf(records []FindingRecord) []FindingState {
	states := make([]FindingState, len(records))
	for i, record := range records {
		if record.State != nil {
			states[i] = *record.State
		}
	}
	return states
}
