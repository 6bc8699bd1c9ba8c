// Package ledger defines the register: its rows, and the evidence that runs hand on for it.
package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Ledger is the evidence behind a register, which each archived run takes over from the last and adds to.
// The zero value is empty. Its text is part of the archive's format: a JSON line for each context.
type Ledger struct {
	clusters map[string]packedCluster
}

// ledgerFormat is that of the archive in which a register's lines last changed their meaning. Before it, a value may have been a secret.
const ledgerFormat = 3

// ClusterRegister is the part of a ledger about one context.
type ClusterRegister struct {
	Format  int    `json:"format,omitzero"`
	Context string `json:"context"`
	// Label is the name that the latest run showed, and FormerNames are those that the context had before it was renamed.
	Label       string                `json:"label"`
	FormerNames []string              `json:"formerNames,omitempty"`
	Readings    []Reading             `json:"readings,omitempty"`
	Hours       []snapshot.LoggedHour `json:"hours,omitempty"`
	Seen        []*SeenChange         `json:"seen,omitempty"`
	// Packed has the JSON of the changes, in place of Seen.
	Packed stored.Parts `json:"-"`
	// Writes are ordered as snapshot.LoggedWrite.Compare orders them.
	Writes []*KeptWrite `json:"writes,omitempty"`
	// Flawed are the logs with records that could not be read, and LogGaps the times of which a log may lack writes.
	Flawed  []FlawedLog       `json:"flawed,omitempty"`
	LogGaps []snapshot.LogGap `json:"logGaps,omitempty"`
}

// FlawedLog counts the records of a log that were no audit events.
type FlawedLog struct {
	model.Period `json:",inline"`
	Unreadable   int `json:"unreadable"`
}

// SeenChange is a change that a run saw. Its Row lacks what only the logs tell.
type SeenChange struct {
	Row   `json:",inline"`
	Group string `json:"group,omitempty"`
	// Writer is that of its entry, and is nil for a removal or a deletion. Written is the entry's latest time.
	Writer  *snapshot.Writer `json:"writer,omitzero"`
	Written snapshot.Time    `json:"written,omitzero"`
	// LastRun is when an applier last ran before the reading. It is kept for a removal or a deletion.
	LastRun snapshot.Time `json:"lastRun,omitzero"`
	// From and To bound when it was made. From is zero if there was no earlier reading, and nothing else bounds it.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to"`
	// Undated is set if no entry gives its time, and Unbounded if it may be older than any log.
	Undated   bool `json:"undated,omitzero"`
	Unbounded bool `json:"unbounded,omitzero"`
	// Held are its fields that are still there. Undeclared is set if the applier declared none of them.
	Held       []snapshot.Path `json:"held,omitempty"`
	Undeclared bool            `json:"undeclared,omitzero"`

	text     []byte
	asInText progress
}

// Ref returns the identity of the change's object.
func (c *SeenChange) Ref() snapshot.Ref {
	return snapshot.Ref{GroupKind: snapshot.GroupKind{Group: c.Group, Kind: c.Object.Kind}, Namespace: c.Object.Namespace, Name: c.Object.Name}
}

// KeptWrite is a logged write, with what the reading after it showed.
type KeptWrite struct {
	snapshot.LoggedWrite `json:",inline"`
	// LeftOut is why it makes no row of its own.
	LeftOut    string         `json:"leftOut,omitempty"`
	APIVersion string         `json:"apiVersion,omitempty"`
	Team       string         `json:"team,omitempty"`
	Applier    *model.Applier `json:"applier,omitzero"`
	Waiver     *model.Waiver  `json:"waiver,omitzero"`
	Status     Status         `json:"status,omitempty"`
	ClosedBy   string         `json:"closedBy,omitempty"`
	ClosedAt   time.Time      `json:"closedAt,omitzero"`
}

// LedgerContexts returns the names of the ledger's contexts, in order.
func LedgerContexts(l *Ledger) []string { return slices.Sorted(maps.Keys(l.clusters)) }

// HasCluster reports whether the ledger, which may be nil, has a context.
func HasCluster(l *Ledger, context string) bool { return l != nil && l.clusters[context].rest != nil }

// CopyLedger returns a ledger that can be changed without changing this one.
func CopyLedger(l *Ledger) *Ledger { return &Ledger{maps.Clone(l.clusters)} }

// lostRuns has each run of which the register has a reading.
func (p *ClusterRegister) lostRuns() map[string]bool {
	isLost := make(map[string]bool, len(p.Readings))
	for _, reading := range p.Readings {
		isLost[reading.Run] = reading.Lost
	}
	return isLost
}

// Kept returns a test of whether a context's register has a logged write.
func (l *Ledger) Kept(context string) func(snapshot.LoggedWrite) bool {
	writes := PackedClusterOf(l, context).Writes
	return func(write snapshot.LoggedWrite) bool {
		_, found := slices.BinarySearchFunc(writes, write, (*KeptWrite).Compare)
		return found
	}
}
