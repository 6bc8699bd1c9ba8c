package demo

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/attribution"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

var update = flag.Bool("update", false, "make the demo's files again")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// reading reads some dumps as their contexts, with a source and one context's audit log.
func reading(t *testing.T, source string, log collect.File, dumps ...collect.File) *snapshot.Snapshot {
	t.Helper()
	snap := must(collect.Files(t.Context(), dumps, collect.FileOptions{WholeCluster: true, Values: collect.ValueOptions{ForSources: true}}))
	must(0, collect.AddSources(t.Context(), snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: source}}}))
	must(0, collect.AddAuditLogs(t.Context(), snap, []collect.File{log}))
	return tell(snap)
}

func TestTheDemoIsMadeFromTheRecordings(t *testing.T) {
	dir := t.TempDir()
	must(0, testbed.UnpackCorpus(dir))
	file := func(context, name string) collect.File {
		return collect.File{Path: name, Context: context, Open: func() (io.ReadCloser, error) { return os.Open(filepath.Join(dir, name)) }}
	}
	night := func(n int) *snapshot.Snapshot {
		dumps := []collect.File{file("prod", fmt.Sprintf("four-nights/night%d.json", n))}
		if n == 1 {
			dumps = append(dumps, file("prod", "four-nights/releases1.json"))
		}
		return reading(t, dir+"/four-nights/source", file("prod", fmt.Sprintf("four-nights/audit%d.jsonl", n)), dumps...)
	}
	snap := night(1)
	snap.Contexts = append(snap.Contexts, reading(t, dir+"/incidents/source", file("hub", "incidents/hub-audit.jsonl"),
		file("hub", "incidents/hub.json"), file("spoke", "incidents/spoke.json")).Contexts...)
	options := report.Options{Ledger: &report.Ledger{}, History: &report.History{}}
	for n := range 4 {
		tonight := night(n)
		attribution.Inherit(tonight, options.Baseline)
		options.Run = fmt.Sprint("night ", n+1)
		r := report.Build(tonight, options)
		options.Ledger, options.History, options.Baseline = r.Ledger, r.History, tonight
	}
	var stored, ledger, embedded, packed bytes.Buffer
	must(0, errors.Join(snapshot.Write(&stored, snap), options.Ledger.Write(&ledger)))
	if *update {
		compressor := gzip.NewWriter(&packed)
		must(0, errors.Join(options.Ledger.Write(compressor), compressor.Close(), os.WriteFile("demo.snapshot", stored.Bytes(), 0o644),
			os.WriteFile("register.jsonl.gz", packed.Bytes(), 0o644)))
		return
	}
	must(0, must(Ledger()).Write(&embedded))
	if !bytes.Equal(stored.Bytes(), snapshotFile) || ledger.String() != embedded.String() {
		t.Error("the demo is out of date: run `make docs`")
	}
}
