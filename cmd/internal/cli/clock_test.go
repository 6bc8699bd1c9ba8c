package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestARunDatedInTheFutureIsNotTheLatestForEver(t *testing.T) {
	n, today := archiveAt(t, t.TempDir(), nil), time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)
	n.night(0, incidents()...)
	n.now = today.AddDate(70, 0, 0)
	n.night(0, incidents()...)
	n.now = today
	for nights := 3; nights < 6; nights++ {
		n.night(0, append(incidents(), "--keep=2")...)
		if got := n.latest(); len(got.Trend) != nights || len(n.runs()) != 2 {
			t.Fatalf("night %d has a trend of %d, and the runs %v", nights, len(got.Trend), n.runs())
		}
	}
	if newest := slices.Max(n.runs()); !strings.HasPrefix(newest, "2027") {
		t.Errorf("%s is still kept", newest)
	}
}

func TestOneTimeInTheFutureDatesNothing(t *testing.T) {
	dump := readFile(recorded("incidents/hub.json"))
	wrong := regexp.MustCompile(`("subresource": ?"status", ?"time": ?")20\d\d`).FindStringSubmatchIndex(dump)
	future := "--from=hub=" + writeFile(t, "hub.json", dump[:wrong[3]]+"2099"+dump[wrong[1]:])
	config := "--config=" + writeFile(t, "config.yaml", "waivers: [{rule: suspended, reason: Known., expires: 2030-01-01}]")
	today := invocation{now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	got := today.expect(t, 0, "report", future, config, "-o", "json")
	contains(t, got.stdout, `"takenAt": "2026-12-25`, "is in the future")
	if got.stderr != "" {
		t.Error(got.stderr)
	}
	sameFindings(t, parsed(got.stdout).Findings, jsonOf(t, 0, "report", dumpAs("hub", "incidents/hub.json")).Findings)
}

func TestAnOlderDumpAfterANewerOneResolvesNothing(t *testing.T) {
	n, older, newer := archiveAt(t, t.TempDir(), nil), dumpAs("prod", "verdicts/before.json"), dumpAs("prod", "verdicts/after.json")
	other := dumpAs("other", "incidents/spoke.json")
	n.night(0, newer, other)
	contains(t, n.night(4, older, other).stderr, "is older than the archived one")
	if len(n.latest().Resolved) > 0 {
		t.Errorf("it resolved %d findings", len(n.latest().Resolved))
	}
	n.night(0, newer, other)
	if slices.ContainsFunc(n.latest().Findings, func(f report.Finding) bool { return f.Change != report.Unchanged }) {
		t.Error("the newer dump's findings are new again")
	}
	if got := jsonOf(t, 0, "report", older, "--baseline=prod="+recorded("verdicts/after.json")); len(got.Resolved) > 0 {
		t.Errorf("against a newer baseline, it resolved %d findings", len(got.Resolved))
	}
}
