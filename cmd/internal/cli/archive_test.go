package cli

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

// nightly runs against one archive, a night later each time.
type nightly struct {
	*testing.T
	store.Store
	invocation
	location string
}

func archiveAt(t *testing.T, location string, env map[string]string) *nightly {
	files := must(store.At(location, store.Options{Getenv: func(name string) string { return env[name] }}))
	return &nightly{t, files, invocation{env: env, now: time.Date(2026, 12, 25, 2, 0, 0, 0, time.UTC)}, location}
}

func inEachArchive(t *testing.T, test func(*nightly)) {
	t.Run("folder", func(t *testing.T) { test(archiveAt(t, t.TempDir()+"/archive", nil)) })
	for _, cloud := range testbed.Clouds {
		t.Run(cloud, func(t *testing.T) { test(archiveIn(t, cloud)) })
	}
}

func archiveIn(t *testing.T, cloud string) *nightly {
	bucket := buckets[cloud](t)
	return archiveAt(t, bucket.URL+"/"+rand.Text(), bucket.Variables())
}

func (n *nightly) night(code int, args ...string) result {
	n.Helper()
	n.now = n.now.Add(24 * time.Hour)
	return n.expect(n.T, code, append([]string{"run", "--archive", n.location}, args...)...)
}

func (n *nightly) file(name string) string {
	body := must(n.Open(n.Context(), name))
	defer func() { check(body.Close()) }()
	return string(must(io.ReadAll(body)))
}

func (n *nightly) put(name, content string) {
	check(n.Put(n.Context(), name, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}))
}

func (n *nightly) latest() document { return parsed(n.file("latest/report.json")) }

// runs returns the folders of the committed runs, oldest first.
func (n *nightly) runs() []string {
	_, folders, err := n.List(n.Context(), "")
	check(err)
	return slices.DeleteFunc(folders, func(folder string) bool {
		files, _, err := n.List(n.Context(), folder)
		check(err)
		return folder == "latest" || !slices.Contains(files, "run.json")
	})
}

func dumpAs(name, recording string) string { return "--from=" + name + "=" + recorded(recording) }

func TestAClusterThatWasNotReadKeepsItsBaselineAndAges(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		other := dumpAs("other", "incidents/spoke.json")
		broken := "--from=prod=" + writeFile(n.T, "cut.json", `{"items":[`)
		n.night(0, dumpAs("prod", "verdicts/before.json"), other, "--keep=1", "--whole-cluster")
		first := n.latest()
		n.night(4, broken, other, "--keep=1", "--whole-cluster")
		n.night(4, broken, other, "--keep=1", "--whole-cluster")
		if len(n.latest().Resolved) != 0 || len(n.runs()) != 2 {
			n.Errorf("%d findings resolved unread, and these runs are kept: %v", len(n.latest().Resolved), n.runs())
		}
		n.night(3, dumpAs("prod", "verdicts/after.json"), other, "--keep=1", "--whole-cluster", "--fail-on=error")
		got := n.latest()
		ages := map[report.Change]map[time.Time]bool{report.New: {}, report.Unchanged: {}}
		for _, f := range got.Findings {
			ages[f.Change][f.FirstSeen] = true
		}
		if len(ages[report.Unchanged]) != 1 || !ages[report.Unchanged][first.Findings[0].FirstSeen] || len(ages[report.New]) != 1 ||
			ages[report.New][first.Findings[0].FirstSeen] {
			n.Errorf("first seen: %v", ages)
		}
		direct := jsonOf(n.T, 0, "report", dumpAs("prod", "verdicts/after.json"), other, "--baseline=prod="+recorded("verdicts/before.json"),
			"--whole-cluster")
		summary := fmt.Sprint(must(must(excelize.OpenReader(strings.NewReader(n.file("latest/report.xlsx")))).GetRows("Summary")))
		if !slices.Equal(gist(got.Findings), gist(direct.Findings)) || len(got.Trend) != 4 || len(n.runs()) != 1 ||
			!strings.Contains(summary, "Trend") {
			n.Errorf("%d findings against %d, a trend of %d, and runs %v", len(got.Findings), len(direct.Findings), len(got.Trend), n.runs())
		}
		contains(n.T, n.expect(n.T, 0, "report", "-f", n.Locate("latest")).stdout, "2 of 2 clusters read")
	})
}

func TestFieldsFlapAcrossRuns(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	again := writeFile(t, "again.json", strings.ReplaceAll(readFile(scratch, "verdicts/after.json"), "2026-12-25T10:", "2026-12-25T11:"))
	for i, state := range []string{recorded("verdicts/before.json"), recorded("verdicts/after.json"), recorded("verdicts/settled.json"), again} {
		n.night(0, "--from=prod="+state, "--rule=field-flapping")
		if got := n.latest().Findings; len(got) > 0 != (i == 3) {
			t.Errorf("%s: %d findings", state, len(got))
		}
	}
}

func TestRetentionRemovesOnlyWhatFluxauditWrote(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		input := dumpAs("prod", "incidents/spoke.json")
		n.night(0, input)
		oldest := n.runs()[0]
		const killed = "20260101T000000.000000Z-aaaa"
		foreign := []string{"notes.txt", "2020/report.csv", oldest + "/signed-off.pdf", oldest + "/report-final.csv", "latest/README"}
		for _, name := range append(foreign, killed+"/audit.snapshot", killed+"/report.csv") {
			n.put(name, "kept")
		}
		for range 3 {
			n.night(0, input, "--keep-for=36h")
		}
		if files, _, _ := n.List(n.Context(), killed); len(n.runs()) != 2 || slices.Contains(n.runs(), oldest) || len(files) > 0 {
			n.Errorf("these runs are kept: %v, and of the killed one %v", n.runs(), files)
		}
		for _, name := range foreign {
			contains(n.T, n.file(name), "kept")
		}
	})
}

func TestADamagedRunIsReportedAndPassedOver(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		input := dumpAs("prod", "incidents/spoke.json")
		n.night(0, input)
		for _, name := range []string{"audit.snapshot", "history.json.gz", "run.json"} {
			n.night(0, input)
			damaged := slices.Max(n.runs())
			text := n.file(path.Join(damaged, name))
			n.put(path.Join(damaged, name), text[:len(text)-9])
			contains(n.T, n.night(0, input).stderr, `"level":"WARN"`, damaged, name)
			if got := n.latest(); got.Findings[0].Change != report.Unchanged || !strings.Contains(got.Notice, damaged) {
				n.Errorf("after damage to %s: %+v", name, got)
			}
		}
	})
}

func TestRunsAtOnceLeaveTheNewestAsLatest(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		var runs sync.WaitGroup
		for i := range 4 {
			runs.Go(func() {
				if got := n.run(n.Context(), "run", "--archive", n.location,
					dumpAs(fmt.Sprint("cluster-", i), "incidents/spoke.json"), "--retire=*"); got.code != 0 {
					n.Error(got.stderr)
				}
			})
		}
		runs.Wait()
		for _, name := range []string{"report.json", "report.csv", "audit.snapshot"} {
			if len(n.runs()) != 4 || n.file("latest/"+name) != n.file(slices.Max(n.runs())+"/"+name) {
				n.Errorf("latest/%s is not that of the newest of %v", name, n.runs())
			}
		}
	})
}

func TestAnArchiveOfEachFormatOpens(t *testing.T) {
	for _, sample := range []string{"testdata/archive-v1", "testdata/archive-v2"} {
		n := archiveAt(t, t.TempDir(), nil)
		check(os.CopyFS(n.location, os.DirFS(sample)))
		n.now = time.Now().AddDate(10, 0, 0)
		if logs := n.night(0, incidents()...).stderr; strings.Contains(logs, "WARN") {
			t.Error(logs)
		}
		if got := n.latest(); len(got.Trend) != 3 || slices.ContainsFunc(got.Findings, isNewSinceVersion1) {
			t.Errorf("%s: a trend of %d, and %v", sample, len(got.Trend), gist(got.Findings))
		}
	}
}

func TestAStoredArchiveWithARegisterVerifiesAndKeepsItsRows(t *testing.T) {
	const sample = "testdata/archive-v2-register"
	contains(t, expect(t, 0, "verify", "--archive", sample).stdout, "Checked 14 files of 1 run")
	contains(t, unwrapped(expect(t, 0, "register", "--archive", sample).stdout), "62 changes", "34 still open", "By alice and bob")
}

func TestASignedArchiveOfVersion3VerifiesAndGoesOn(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	check(os.CopyFS(n.location, os.DirFS("testdata/archive-v3")))
	n.now = time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)
	contains(t, n.expect(t, 0, "verify", "--archive", n.location, "--key", "testdata/archive-v3.pub").stdout, "16 files", "Each run is signed")
	rows := registerRows(registerOf(n))
	if logs := n.night(0, "--demo").stderr; strings.Contains(logs, "WARN") || len(rows) != 18 {
		t.Error(len(rows), logs)
	}
	registerSame(t, registerRows(registerOf(n)), rows...)
	got := n.latest()
	if len(got.Trend) != 2 || slices.ContainsFunc(got.Findings, func(f report.Finding) bool { return f.Change != report.Unchanged }) {
		t.Errorf("a trend of %d, and %v", len(got.Trend), gist(got.Findings))
	}
}

func TestSplitReportsAreArchivedAndLeaveLatestWithTheirPart(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, "--demo", "--split-by=context")
	contains(t, n.file("latest/report-spoke.md"), "edge-cache")
	n.night(0, "--demo")
	if slices.Contains(namesIn(n.Locate("latest")), "report-spoke.md") {
		t.Error("latest holds a part of an earlier run")
	}
}

func TestMetricsTellOfFindingsCoverageAndFailures(t *testing.T) {
	var pushed bytes.Buffer
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&pushed, r.Method, r.URL.Path, string(must(io.ReadAll(r.Body))))
	}))
	defer gateway.Close()
	const hostile = "a\"} 1\n# b\\"
	n, file := archiveAt(t, t.TempDir(), nil), t.TempDir()+"/fluxaudit.prom"
	config := writeFile(t, "config.yaml", "waivers: [{rule: suspended, reason: Known.}]")
	flags := []string{"--metrics-file", file, "--pushgateway", gateway.URL, "--config", config}
	n.night(0, append(flags, dumpAs(hostile, "incidents/hub.json"))...)
	complete, parser := n.now, expfmt.NewTextParser(model.UTF8Validation)
	families := must(parser.TextToMetricFamilies(strings.NewReader(readFile(file))))
	if got := families["fluxaudit_findings"].GetMetric()[0].GetLabel()[0].GetValue(); got != hostile {
		t.Errorf("the cluster is called %q", got)
	}
	for _, word := range strings.FieldsFunc(readFile(repository, "deploy/alerts.yaml"), func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z')
	}) {
		if strings.HasPrefix(word, "fluxaudit_") && families[word] == nil {
			t.Errorf("an alert reads %s, which is not written", word)
		}
	}
	n.night(1, append(flags, kubeconfigOf(t, contexts{"prod": deadServer()}))...)
	contains(t, readFile(file), `fluxaudit_cluster_read{cluster="prod"} 0`, "fluxaudit_last_run_success 0",
		fmt.Sprint("fluxaudit_last_complete_run_timestamp_seconds ", float64(complete.Unix())))
	contains(t, pushed.String(), "PUT /metrics/job/fluxaudit", `rule="multiple-appliers",severity="error"} 2`, "POST /metrics/job/fluxaudit")
}

func TestWrongCredentialsFailWithoutBeingShown(t *testing.T) {
	const wrong = "Q0FOQVJZQ0FOQVJZ"
	for cloud, key := range map[string]string{"s3": testbed.S3Secret, "azblob": testbed.AzureKey} {
		n := archiveIn(t, cloud)
		for name, value := range n.env {
			n.env[name] = strings.ReplaceAll(value, key, wrong)
		}
		got := n.night(1, "--demo").stderr
		contains(t, got, n.location, `"level":"ERROR"`, "answered 403")
		if strings.Contains(got, wrong) {
			t.Error(got)
		}
	}
}

func TestOneDamagedFileOfTheOnlyRunCostsNothing(t *testing.T) {
	t.Parallel()
	want := registerRows(registerOf(registerArchive(t)))
	for _, name := range []string{"audit.snapshot", "register.jsonl.gz", "history.json.gz", "run.json"} {
		n := archiveAt(t, t.TempDir(), nil)
		for night := range 4 {
			n.night(0, registerNight(night, registerLog(night), "--keep=1")...)
			if file := path.Join(n.runs()[0], name); night == 2 {
				n.put(file, n.file(file)[:len(n.file(file))-5])
			}
		}
		registerSame(t, registerRows(registerOf(n)), want...)
		n.expect(t, 0, "verify", "--archive", n.location)
		if len(n.latest().Trend) != 4 || len(n.runs()) != 1 {
			t.Errorf("%s: a trend of %d, and the runs %v", name, len(n.latest().Trend), n.runs())
		}
	}
}

func TestAnExpectedClusterThatNeverArrivedIsAGap(t *testing.T) {
	config := "--config=" + writeFile(t, "config.yaml", "{expected: [production, edge, old], aliases: {prod: production}, retired: [old]}")
	n := archiveAt(t, t.TempDir(), nil)
	contains(t, n.night(exitIncomplete, registerNight(0, config)...).stderr, "edge: the configuration expects it", "1 of 2 clusters")
	contains(t, n.expect(t, exitIncomplete, "register", "--archive", n.location).stdout, "edge")
	n.expect(t, exitIncomplete, append([]string{"report"}, registerNight(0, config)...)...)
	n.expect(t, 0, append([]string{"report"}, registerNight(0, config, "--context=prod")...)...)
	n.night(0, registerNight(0)...)
}

func TestWhatAKilledWriterLeftIsRemoved(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, registerNight(0)...)
	for _, folder := range []string{"", "latest", "outbox"} {
		n.put(path.Join(folder, ".fluxaudit-pending-LEFT"), "half")
	}
	if got := n.expect(t, 0, "verify", "--archive", n.location).stdout; strings.Contains(got, "pending") {
		t.Error(got)
	}
	n.night(0, registerNight(0)...)
	for _, pattern := range []string{".flux*", "*/.flux*"} {
		if left := must(filepath.Glob(n.Locate(pattern))); len(left) > 0 {
			t.Error(left)
		}
	}
}
