// Package api defines what goes into an audit and what comes out of it.
package api

import (
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Options shape a report. The zero value reports everything.
type Options struct {
	// Baseline is an earlier snapshot.
	Baseline *snapshot.Snapshot
	// History is what the last archived run left; for a first run, an empty one.
	History *stored.History
	// Ledger, if set, makes the audit record changes in Report.Ledger. It is what the last run left; for a first run, an empty one.
	Ledger *ledger.Ledger
	// Retries is set if the last run did not finish telling of its findings. What was new in it is then still new.
	Retries bool
	// Run names this run in the ledger.
	Run string
	// LedgerLife is how long the ledger keeps a change that has ended. Zero is for ever.
	LedgerLife time.Duration
	Filter     model.Filter
	Policy     config.Policy
	// ShowValues shows every value that the snapshot holds, and not only images, replicas, quantities, ports and switches.
	ShowValues bool
	// SkipExamined leaves Report.Examined empty, which saves some time and memory.
	SkipExamined bool
	// ByContext prepares the report for ByContext.
	ByContext bool
	// Reword, if set, rewrites the sentences that ask for more input, so that a program can add how it takes that input.
	Reword *strings.Replacer
}
