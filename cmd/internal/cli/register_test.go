package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/report"
)

// registerDocument is the JSON of a register.
type registerDocument struct {
	Coverage []report.RegisterCoverage `json:"coverage"`
	Changes  []report.Row              `json:"changes"`
}

// registerNight returns the arguments that read one of the four nights. Each night's log holds the earlier ones too.
func registerNight(night int, more ...string) []string {
	return append([]string{dumpAs("prod", fmt.Sprintf("four-nights/night%d.json", night)), "--whole-cluster"}, more...)
}

func registerLog(night int) string {
	return "--audit-log=prod=" + recorded(fmt.Sprintf("four-nights/audit%d.jsonl", night))
}

var registerFourNights = shared(func() (string, error) {
	dir := recorded("four-nights-archive")
	for night := range 4 {
		at := invocation{now: time.Date(2026, 12, 26+night, 2, 0, 0, 0, time.UTC)}
		got := at.run(context.Background(), append([]string{"run", "--archive", dir}, registerNight(night, registerLog(night))...)...)
		if got.code != 0 {
			return "", fmt.Errorf("night %d exited %d: %s", night, got.code, got.stderr)
		}
	}
	return dir, nil
})

// registerArchive returns the test's own copy of the four nights' archive.
func registerArchive(t *testing.T) *nightly {
	n := archiveAt(t, t.TempDir(), nil)
	check(os.CopyFS(n.location, os.DirFS(registerFourNights(t))))
	n.now = n.now.AddDate(0, 0, 4)
	return n
}

func registerOf(n *nightly, args ...string) (d registerDocument) {
	n.Helper()
	check(json.Unmarshal([]byte(n.expect(n.T, 0, append([]string{"register", "--archive", n.location, "-o", "json"}, args...)...).stdout), &d))
	return d
}

// registerRows describes the rows that name a person and whose object has one of the names, or with no names all of those.
func registerRows(d registerDocument, names ...string) (lines []string) {
	for _, row := range d.Changes {
		if len(row.Users) > 0 && (len(names) == 0 || slices.Contains(names, row.Object.Name)) {
			lines = append(lines, fmt.Sprint(row.Object.Name, " ", row.Users, " ", row.Action, " ", row.Status))
		}
	}
	return lines
}

func registerSame(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func TestTheRegisterSaysWhoChangedWhatAndHowItEnded(t *testing.T) {
	t.Parallel()
	n := registerArchive(t)
	d, runs := registerOf(n), n.runs()
	for name, want := range map[string][]string{
		"healed":       {"healed [alice] update reverted"}, // Only the log shows it.
		"frozen":       {"frozen [bob] update open"},
		"twice":        {"twice [bob] update open", "twice [alice] update open"},
		"debug":        {"debug [bob] create open"},
		"break-glass":  {"break-glass [bob] create open"},
		"rolled-back":  {"rolled-back [alice] update reverted"},
		"helm-image":   {"helm-image [alice] update open"},
		"helm-probe":   {"helm-probe [bob] update open"}, // A removal leaves no entry.
		"helm-deleted": {"helm-deleted [alice] delete open"},
		"drift-env":    {"drift-env [bob] update open"},
		"drift-image":  {"drift-image [bob] update reverted"},
		"apps-scaled":  {"apps-scaled [alice] update reverted"},
		"apps-deleted": {"apps-deleted [alice] delete reverted"},
		"helm-calm":    nil,
	} {
		registerSame(t, registerRows(d, name), want...)
	}
	ids := map[string]bool{}
	for _, row := range d.Changes {
		if ids[row.ID] || (row.Status == "open") != (row.ClosedBy == "") {
			t.Errorf("a repeated id, or a status that does not fit its closing run: %+v", row)
		}
		ids[row.ID] = true
		switch fields := strings.Join(row.Fields, " "); row.Object.Name {
		case "twice":
			byBob := slices.Contains(row.Users, "bob")
			if strings.Contains(fields, "RETRIES") != byBob || strings.Contains(fields, ".image") == byBob {
				t.Errorf("%v changed %s", row.Users, fields)
			}
		case "apps-image":
			if row.SeenBy != runs[1] || row.ClosedBy != runs[2] || row.Verdict != report.Reverted || row.Severity != report.Error ||
				row.Finding == "" {
				t.Errorf("a closed row lost what its runs knew: %+v", row)
			}
		}
	}
	if !slices.IsSortedFunc(d.Changes, func(a, b report.Row) int { return a.Time.Compare(b.Time) }) {
		t.Error("the rows are not in the order of their times")
	}
	registerSame(t, slices.DeleteFunc(effectsOf(n.latest()), func(line string) bool { return !strings.HasPrefix(line, "field-flapping") }))
}

func TestTheRegisterAccountsForEachLoggedWriteOnce(t *testing.T) {
	t.Parallel()
	type event struct {
		User      struct{ Username string }       `json:"user"`
		ObjectRef struct{ Resource, Name string } `json:"objectRef"`
	}
	d := registerOf(registerArchive(t))
	logged, releases := 0, 0
	for line := range strings.Lines(readFile(recorded("four-nights/audit3.jsonl"))) {
		var e event
		check(json.Unmarshal([]byte(line), &e, json.MatchCaseInsensitiveNames(true)))
		logged++
		if e.ObjectRef.Resource == "secrets" {
			releases++
		} else if !slices.ContainsFunc(d.Changes, func(row report.Row) bool {
			return row.Object.Name == e.ObjectRef.Name && slices.Equal(row.Users, []string{e.User.Username})
		}) {
			t.Errorf("no row for %+v", e)
		}
	}
	c := d.Coverage[0]
	if w := c.Writes; w.Logged != logged || w.InRows != logged-releases || len(w.LeftOut) != 1 || w.LeftOut[0].Count != releases {
		t.Errorf("%+v, want %d writes, of which Helm's %d are left out", w, logged, releases)
	}
	if !c.Complete || len(c.Nights) != 4 || len(c.AuditLogs) != 1 {
		t.Errorf("coverage: %+v", c)
	}
}

func TestNamesOutlastARotatingLogAndRowsOutlastTheirRuns(t *testing.T) {
	t.Parallel()
	n, whole, before := archiveAt(t, t.TempDir(), nil), registerArchive(t), ""
	for night := range 4 {
		log := readFile(recorded(fmt.Sprintf("four-nights/audit%d.jsonl", night)))
		n.night(0, registerNight(night, "--keep=1", "--audit-log=prod="+writeFile(t, "audit.jsonl", strings.TrimPrefix(log, before)))...)
		before = log
	}
	registerSame(t, registerRows(registerOf(n)), registerRows(registerOf(whole))...)
	persons := func(d document) (lines []string) {
		for _, f := range d.Findings {
			lines = append(lines, fmt.Sprint(f.Rule, f.Object, f.Users))
		}
		return lines
	}
	registerSame(t, persons(n.latest()), persons(whole.latest())...)
	if len(n.runs()) != 1 {
		t.Errorf("retention kept %v", n.runs())
	}
	contains(t, n.expect(t, 0, "verify", "--archive", n.location).stdout, "of 1 run", "Retention removed")

	// A dump is as old as its newest write. After 14 months, only the rows that are still open remain.
	n.now = n.now.AddDate(0, 14, 0)
	later := strings.ReplaceAll(readFile(recorded("four-nights/night3.json")), "2026-12-25T21:27:36Z", n.now.Format(time.RFC3339))
	n.night(0, "--from=prod="+writeFile(t, "later.json", later), "--whole-cluster", "--keep=1")
	registerSame(t, registerRows(registerOf(n), "apps-image", "helm-image"), "helm-image [alice] update open")
}

func TestTheRegisterIsNarrowedByPeriodPersonAndStatus(t *testing.T) {
	t.Parallel()
	const healed, first, second = "healed [alice] update reverted", "twice [bob] update open", "twice [alice] update open"
	n := registerArchive(t)
	for flags, want := range map[string][]string{
		"--since=2026-12-25T21:27:30Z":          {second},
		"--until=2026-12-25T21:27:30Z":          {healed, first},
		"--since=2026-12-25 --until=2026-12-25": {healed, first, second},
		"--since=4d":                            {healed, first, second},
		"--user=alice":                          {healed, second},
		"--user=b*":                             {first},
		"--user=carol":                          nil,
		"--status=reverted":                     {healed},
		"--status=open --user=alice":            {second},
	} {
		if got := registerRows(registerOf(n, strings.Fields(flags)...), "healed", "twice"); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", flags, got, want)
		}
	}
	for _, flags := range []string{"--since=2026-12-26 --until=2026-12-25", "--since=soon", "--status=done", "--context=other", "-f=dump.json"} {
		n.expect(t, 2, append([]string{"register", "--archive", n.location}, strings.Fields(flags)...)...)
	}
	n.expect(t, 2, "register")
}

func TestTheRegisterIsWrittenInEveryFormat(t *testing.T) {
	t.Parallel()
	n := registerArchive(t)
	rows := registerOf(n).Changes
	for _, format := range []string{"table", "markdown", "jira", "csv", "xlsx", "html"} {
		t.Run(format, func(t *testing.T) {
			text := n.expect(t, 0, "register", "--archive", n.location, "-o", format).stdout
			if format == "xlsx" {
				book := must(excelize.OpenReader(strings.NewReader(text)))
				text = ""
				for _, sheet := range book.GetSheetList() {
					text += fmt.Sprintln(must(book.GetRows(sheet)))
				}
			}
			contains(t, text, "alice", "bob", "healed", "reverted", "57")
			if format == "csv" || format == "xlsx" {
				for _, row := range rows {
					contains(t, text, row.ID)
				}
			}
		})
	}
}

func TestTheRegisterOfLogsAloneDoesNotGuessHowAChangeEnded(t *testing.T) {
	t.Parallel()
	var d registerDocument
	check(json.Unmarshal([]byte(invocation{}.run(t.Context(), "register", registerLog(3), "-o", "json").stdout), &d))
	registerSame(t, registerRows(d, "twice", "apps-deleted"),
		"twice [bob] update unknown", "apps-deleted [alice] delete unknown", "twice [alice] update unknown")
}

func registerConfig(t *testing.T, text string) string {
	return "--config=" + writeFile(t, "config.yaml", text)
}

func TestAWaiverCoversOnePersonsChangeAndNotTheNext(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"user: bob", "changesUntil: 2026-12-25T21:27:20Z"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			n := archiveAt(t, t.TempDir(), nil)
			config := registerConfig(t, "waivers: [{name: twice, "+limit+", reason: Incident, approver: carol, ticket: OPS-1}]")
			twice := func() (found []report.Finding) {
				return slices.DeleteFunc(n.latest().Findings, func(f report.Finding) bool { return f.Object.Name != "twice" })
			}
			n.night(0, registerNight(1, registerLog(1), config)...)
			if found := twice(); len(found) != 1 || found[0].Waiver == nil {
				t.Fatalf("Bob's change is not waived: %+v", found)
			}
			n.night(3, registerNight(2, registerLog(2), config, "--only-new", "--fail-on=warning")...)
			if !slices.ContainsFunc(twice(), func(f report.Finding) bool {
				return slices.Contains(f.Users, "alice") && f.Change == report.New && f.Waiver == nil
			}) {
				t.Errorf("Alice's change is not new, or is waived: %+v", twice())
			}
			var tickets []string
			table := n.expect(t, 0, "register", "--archive", n.location, "-o=csv").stdout
			for _, row := range must(csv.NewReader(strings.NewReader(table)).ReadAll()) {
				if slices.Contains(row, "twice") {
					tickets = append(tickets, fmt.Sprint(row[2], " ", slices.Contains(row, "OPS-1") && slices.Contains(row, "carol")))
				}
			}
			registerSame(t, tickets, "bob true", "alice false")
		})
	}
}

func TestAFindingIsNewWhenItsWaiverHasJustExpired(t *testing.T) {
	t.Parallel()
	for expires, code := range map[string]int{"2026-12-25T21:27:30Z": 3, "2026-12-31": 0, "2026-12-01": 0} {
		config := registerConfig(t, "waivers: [{name: debug, reason: Incident, expires: "+expires+"}]")
		expect(t, code, append([]string{"report", "--baseline=prod=" + recorded("four-nights/night1.json")},
			registerNight(2, config, "--rule=unmanaged-object", "--only-new", "--fail-on=warning")...)...)
	}
}

func TestWaiversAreQuestionedAndHeldToTheirRequirements(t *testing.T) {
	t.Parallel()
	const strict = "requireOfWaivers: {approver: true, ticket: true, longestLife: 30d}\n"
	for _, c := range []struct {
		require, waiver string
		code            int
		says            string
	}{
		{"", `rule: "*"`, 0, "matches every finding"},
		{"", "approver: bob, rule: unmanaged-object", 0, "approved by the change's own author, bob"},
		{"", "approver: carol, author: carol, rule: unmanaged-object", 0, "approved by its own author, carol"},
		{strict, "rule: unmanaged-object, approver: carol, ticket: OPS-1, expires: 2027-01-10", 0, "2 waived"},
		{strict, "rule: unmanaged-object, approver: carol, ticket: OPS-1, expires: 2027-06-01", 3, "debug"},
		{strict, "name: debug, ticket: OPS-1, expires: 2027-01-10", 1, "line 2: this waiver has no approver"},
		{strict, "name: debug, approver: carol, expires: 2027-01-10", 1, "line 2: this waiver has no ticket"},
		{strict, "name: debug, approver: carol, ticket: OPS-1", 1, "line 2: this waiver never expires"},
	} {
		t.Run(c.waiver, func(t *testing.T) {
			config := registerConfig(t, c.require+"waivers: [{reason: Incident, "+c.waiver+"}]")
			got := expect(t, c.code, append([]string{"report"},
				registerNight(1, registerLog(1), config, "--rule=unmanaged-object", "--severity=warning", "--fail-on=warning")...)...)
			contains(t, unwrapped(got.stdout+got.stderr), c.says)
		})
	}
}

func TestAFieldCopiedFromAReportWaivesItsFinding(t *testing.T) {
	t.Parallel()
	args := append([]string{"report"}, registerNight(1, "--rule=out-of-band-change")...)
	config := "waivers:\n"
	for _, f := range jsonOf(t, 0, args...).Findings {
		config += fmt.Sprintf("- {reason: Known, name: %s, field: %q}\n", f.Object.Name, strings.Join(f.Fields, " | "))
	}
	expect(t, 3, append(args, "--fail-on=warning")...)
	expect(t, 0, append(args, "--fail-on=warning", registerConfig(t, config))...)
}

func TestASupportBundleIsOneCluster(t *testing.T) {
	t.Parallel()
	n := archiveAt(t, t.TempDir(), nil)
	n.put("cluster-resources/all/objects.json", readFile(recorded("four-nights/night1.json")))
	n.put("cluster-resources/configmaps/blog.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra, namespace: blog}\n")
	n.put("cluster-resources/groups.json", `[{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]}]`)
	n.put("logs/controller.log", "started\n")
	got, want := jsonOf(t, 0, "report", "-f", "prod="+n.location, "--whole-cluster"), jsonOf(t, 0, append([]string{"report"}, registerNight(1)...)...)
	sameFindings(t, got.Findings, want.Findings)
	if len(got.Coverage) != 1 || got.Coverage[0].Objects != want.Coverage[0].Objects+1 {
		t.Errorf("coverage: %+v", got.Coverage)
	}
}

func TestTimeWithNoEvidenceAndARemovedRunAreGapsInTheRegister(t *testing.T) {
	t.Parallel()
	says := func(n *nightly, flags ...string) string {
		return unwrapped(n.expect(t, exitIncomplete, append([]string{"register", "--archive", n.location}, flags...)...).stdout)
	}
	n := registerArchive(t)
	contains(t, says(n, "--since=2026-10-01"), "2026-10-01 00:00 UTC to 2026-12-25 21:26 UTC", "no run and no audit log")
	n.now = n.now.AddDate(0, 1, 0)
	contains(t, says(n, "--since=2026-12-25"), "2026-12-25 21:27 UTC to 2027-01-29")
	whole := registerRows(registerOf(n))
	for _, i := range []int{1, 3} {
		n := registerArchive(t)
		removed := n.runs()[i]
		check(os.RemoveAll(n.Locate(removed)))
		contains(t, says(n), removed+" is missing", "3 of 4 runs")
		n.night(0, registerNight(3)...)
		contains(t, says(n), removed+" is missing", "4 of 5 runs")
		contains(t, n.expect(t, 1, "verify", "--archive", n.location).stderr, removed)
		var d registerDocument
		check(json.Unmarshal([]byte(n.expect(t, exitIncomplete, "register", "--archive", n.location, "-o=json").stdout), &d))
		registerSame(t, registerRows(d), whole...)
	}
}

func TestTheRegisterGivesTheConfigurationsWaiversAfterwards(t *testing.T) {
	t.Parallel()
	for _, row := range registerOf(registerArchive(t), registerConfig(t, "waivers: [{user: alice, reason: Reviewed.}]")).Changes {
		if byAlice := slices.Contains(row.Users, "alice"); row.ApprovedAfterwards != byAlice || (row.Waiver != nil) != byAlice {
			t.Errorf("%+v", row)
		}
	}
}
