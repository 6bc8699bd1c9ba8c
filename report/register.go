package report

import (
	"io"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
)

// `go doc ./report/internal/ledger` describes their fields.
type (
	// Ledger is the evidence behind a register, which each archived run takes over from the last and adds to.
	Ledger = ledger.Ledger
	// Register lists the changes that were made outside the source in a period.
	Register = ledger.Register
	// RegisterQuery chooses a register's rows.
	RegisterQuery = ledger.RegisterQuery
	// RegisterCoverage is the evidence of one cluster in a register's period.
	RegisterCoverage = ledger.RegisterCoverage
	// Row is one person's change to one object.
	Row = ledger.Row
	// Status is what has become of a change.
	Status = ledger.Status
)

// The statuses of a row.
const (
	StatusOpen     = ledger.StatusOpen
	StatusReverted = ledger.StatusReverted
	StatusAdopted  = ledger.StatusAdopted
	StatusClosed   = ledger.StatusClosed
	StatusUnknown  = ledger.StatusUnknown
)

// Statuses lists the statuses of a row.
func Statuses() []Status { return ledger.Statuses() }

// ReadLedger reads what Ledger.Write wrote.
func ReadLedger(r io.Reader) (*Ledger, error) { return ledger.ReadLedger(r) }

// AddLogs returns the options' Ledger with the audit logs of a snapshot, which is the last one that it recorded or holds no objects.
func AddLogs(snap *snapshot.Snapshot, options Options) *Ledger {
	return register.AddLogs(snap, options)
}

// RegisterOf lists the changes in a ledger that a query chooses.
func RegisterOf(ledger *Ledger, query RegisterQuery) *Register { return register.Of(ledger, query) }

// LongestPause is how long may pass with neither a run nor a logged event before a register calls that a gap.
const LongestPause = register.LongestPause
