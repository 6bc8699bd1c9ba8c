package cli

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/report"
)

var pin = flag.Bool("pin", false, "store this checkout's columns and JSON keys as the released ones")

// released holds what the last release offered, and files that it wrote.
const released = "testdata/released/"

// keysOf returns each key's path, with the JSON type of its value.
func keysOf(command, document string) (lines []string) {
	decoder := jsontext.NewDecoder(strings.NewReader(document))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if in, read := decoder.StackIndex(decoder.StackDepth()); in != '{' || read%2 == 0 || token.Kind() != '"' {
			continue
		}
		steps := slices.DeleteFunc(slices.Collect(decoder.StackPointer().Tokens()), func(step string) bool { return step[0] <= '9' })
		if kind := strings.Replace(string(decoder.PeekKind()), "f", "t", 1); kind != "n" {
			lines = append(lines, "json "+command+" "+strings.Join(steps, ".")+" "+kind)
		}
	}
	return lines
}

func columnsOf(table string, header []string) (lines []string) {
	for i, name := range header {
		lines = append(lines, fmt.Sprintf("column %s %02d %s", table, i+1, name))
	}
	return lines
}

func outputsOffered(t *testing.T) (lines []string) {
	fleet := []string{"-f", released + "fleet.snapshot", "--config", released + "config.yaml"}
	output := func(args ...string) string { return expect(t, 0, slices.Concat(args, fleet)...).stdout }
	header, _, _ := strings.Cut(strings.TrimPrefix(output("report", "-o", "csv"), "\ufeff"), "\r\n")
	lines = columnsOf("csv", strings.Split(header, ","))
	workbook := must(excelize.OpenReader(bytes.NewReader([]byte(output("report", "-o", "xlsx")))))
	for _, sheet := range workbook.GetSheetList()[1:] {
		lines = append(lines, columnsOf("xlsx:"+sheet, must(workbook.GetRows(sheet))[0])...)
	}
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, fleet...)
	n.night(0, fleet...)
	return slices.Concat(lines,
		keysOf("run", n.file("latest/report.json")),
		keysOf("explain", output("explain", "--field", "spec.suspend", "-o", "json")),
		keysOf("preview", output("preview", "hotfix-by-kubectl", "--context", "hub", "--source", recorded("incidents/source"),
			"--fail-on", "none", "-o", "json")),
		keysOf("rules", expect(t, 0, "rules", "-o", "json").stdout))
}

func TestTheReleasedColumnsAndKeysAreStillThere(t *testing.T) {
	offered := outputsOffered(t)
	for _, id := range idsOf(slices.Concat(report.Rules(), report.Effects())) {
		offered = append(offered, "rule "+id)
	}
	offered = append(offered, fmt.Sprint("exit codes ", []int{exitFailure, exitUsage, exitFindings, exitIncomplete, exitInterrupted}))
	if *pin {
		slices.Sort(offered)
		check(os.WriteFile(released+"offered.txt", []byte(strings.Join(slices.Compact(offered), "\n")+"\n"), 0o644))
	}
	for line := range strings.Lines(readFile(released, "offered.txt")) {
		if !slices.Contains(offered, strings.TrimSuffix(line, "\n")) {
			t.Errorf("the release had, and this lacks: %s", line)
		}
	}
}

func TestASnapshotOfTheReleaseGivesItsFindingsUnderTheirIDs(t *testing.T) {
	var found []string
	for _, f := range jsonOf(t, 0, "report", "-f", released+"fleet.snapshot", "--config", released+"config.yaml").Findings {
		found = append(found, strings.TrimSpace(f.ID+" "+f.Rule+" "+strings.Join(f.Users, ",")))
	}
	for line := range strings.Lines(readFile(released, "findings.txt")) {
		if !slices.Contains(found, strings.TrimSpace(line)) {
			t.Errorf("the release found, and this does not: %s", line)
		}
	}
}

func TestAnArchiveOfTheReleaseGoesOnWithItsAgesAndItsCarriedCluster(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	check(os.CopyFS(n.location, os.DirFS(released+"archive")))
	n.now = time.Now().AddDate(1, 0, 0)
	if logs := n.night(0, "-f", released+"fleet.snapshot").stderr; strings.Contains(logs, "WARN") {
		t.Error(logs)
	}
	got := n.latest()
	if len(got.Trend) != 3 || slices.ContainsFunc(got.Findings, isNewSinceVersion1) {
		t.Errorf("a trend of %d, and %v", len(got.Trend), gist(got.Findings))
	}
	contains(t, unwrapped(n.expect(t, 0, "verify", "--archive", n.location).stdout), "no digests", n.runs()[0])
}

// isNewSinceVersion1 leaves out a scaling to zero, which a snapshot of version 1 cannot show.
func isNewSinceVersion1(f report.Finding) bool {
	return f.Change != report.Unchanged && f.Summary != "someone scaled it to zero"
}
