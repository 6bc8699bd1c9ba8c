// Package demo embeds some objects of three clusters that were recorded under the real Flux controllers. Its test chooses and renames them.
package demo

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/report"
)

// Notice tells the reader that the data is not theirs.
const Notice = "This is a recording, embedded for the demo. No cluster was contacted."

var (
	//go:embed demo.snapshot
	snapshotFile []byte
	//go:embed register.jsonl.gz
	ledgerFile []byte
)

// Files returns the snapshot, which was taken with the sources, Helm's releases and the audit logs.
func Files() []collect.File {
	return []collect.File{{Path: "demo.snapshot", Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(snapshotFile)), nil }}}
}

// Ledger returns the evidence of four nightly runs on one of the clusters.
func Ledger() (*report.Ledger, error) {
	text, err := gzip.NewReader(bytes.NewReader(ledgerFile))
	if err != nil {
		return nil, err
	}
	return report.ReadLedger(text)
}
