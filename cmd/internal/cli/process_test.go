package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestTheInstalledBinaryWorksAnywhereAndAsAPlugin(t *testing.T) {
	dir := t.TempDir()
	for link, usage := range map[string]string{
		"fluxaudit": "fluxaudit report [flags]", "kubectl-fluxaudit": "kubectl fluxaudit report [flags]", "flux-audit": "flux audit report [flags]",
	} {
		check(os.Symlink(binary(t), filepath.Join(dir, link)))
		run := func(args ...string) string {
			command := exec.Command(filepath.Join(dir, link), args...)
			command.Dir, command.Env = dir, []string{}
			return string(must(command.Output()))
		}
		contains(t, run("report", "--help"), usage, "Examples:")
		contains(t, run("report", "--demo"), "3 of 3 clusters read", "recording")
		contains(t, run("version")+run("completion", "bash")+run("__complete", "report", "--rule", ""),
			fmt.Sprint("snapshot format ", snapshot.FormatVersion), "complete",
			"stale-applier")
	}
}

func TestCtrlCLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	command := exec.Command(binary(t), "report", "-f", "-", "-o", dir+"/audit.csv")
	stdin := must(command.StdinPipe())
	check(command.Start())
	// More than a pipe holds, so the program is reading by the time this returns.
	must(stdin.Write([]byte(readFile(recorded("verdicts/after.json"))[:1<<20])))
	check(command.Process.Signal(os.Interrupt))
	_ = command.Wait()
	if command.ProcessState.ExitCode() != exitInterrupted || len(namesIn(dir)) > 0 {
		t.Errorf("%s, leaving %v", command.ProcessState, namesIn(dir))
	}
}

func TestCtrlCWhileAWorkbookIsWrittenLeavesNoFile(t *testing.T) {
	dir, temporary, inputs := t.TempDir(), t.TempDir(), []string(nil)
	for i := range 100 {
		inputs = append(inputs, dumpAs(fmt.Sprint("cluster-", i), "verdicts/after.json"))
	}
	command := exec.Command(binary(t), append([]string{"report", "-o", dir + "/audit.xlsx"}, inputs...)...)
	command.Env = []string{"TMPDIR=" + temporary}
	check(command.Start())
	eventually(t, "the first rows are written", func() bool {
		return slices.ContainsFunc(namesIn(dir), func(name string) bool { return readFile(filepath.Join(dir, name)) != "" })
	})
	check(command.Process.Signal(os.Interrupt))
	_ = command.Wait()
	if command.ProcessState.ExitCode() != exitInterrupted || len(namesIn(dir))+len(namesIn(temporary)) > 0 {
		t.Errorf("%s, leaving %v and %v", command.ProcessState, namesIn(dir), namesIn(temporary))
	}
}

func TestAClosedPipeIsQuietAndCostsNoFile(t *testing.T) {
	dir, stderr := t.TempDir(), &bytes.Buffer{}
	command := exec.Command(binary(t), "report", "-f", recorded("verdicts/after.json"), "-o", "csv", "-o", dir+"/audit.json")
	command.Stderr = stderr
	check(must(command.StdoutPipe()).Close())
	_ = command.Run()
	if command.ProcessState.ExitCode() != exitFailure || stderr.Len() > 0 || !slices.Equal(namesIn(dir), []string{"audit.json"}) {
		t.Errorf("%s, saying %q and leaving %v", command.ProcessState, stderr, namesIn(dir))
	}
}

// withLittleRoom runs the program where a write past some kilobytes fails, as on a full disk.
func withLittleRoom(t *testing.T, args ...string) (int, string) {
	command := exec.Command("sh", append([]string{"-c", `ulimit -f 8; exec "$@"`, "sh", binary(t)}, args...)...)
	output, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(output)
}

func TestAFullDiskLeavesWhatWasThere(t *testing.T) {
	earlier := writeFile(t, "audit.csv", "earlier")
	code, output := withLittleRoom(t, "report", "--demo", "-o", earlier)
	contains(t, output, "cannot write "+earlier)
	if code != exitFailure || readFile(earlier) != "earlier" || len(namesIn(filepath.Dir(earlier))) != 1 {
		t.Errorf("exit %d, leaving %v", code, namesIn(filepath.Dir(earlier)))
	}
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, "--demo")
	before := n.file("latest/report.csv")
	if code, output := withLittleRoom(t, "run", "--demo", "--archive", n.location); code != exitFailure || len(namesIn(n.location)) != 2 ||
		n.file("latest/report.csv") != before {
		t.Errorf("exit %d, leaving %v: %s", code, namesIn(n.location), output)
	}
}

func TestARunKilledAtAnyMomentLeavesTheArchiveReadable(t *testing.T) {
	dir := t.TempDir()
	args := []string{"run", "--archive", dir, "--demo", "--keep=2"}
	began := time.Now()
	check(exec.Command(binary(t), args...).Run())
	whole := time.Since(began)
	for step := range 20 {
		command := exec.Command(binary(t), args...)
		check(command.Start())
		time.Sleep(whole * time.Duration(step) / 18)
		_ = command.Process.Kill() // It may have finished.
		_ = command.Wait()
		if len(parsed(readFile(dir, "latest/report.json")).Findings) == 0 {
			t.Fatal("the latest report is empty")
		}
	}
	if logs := expect(t, 0, args...).stderr; strings.Contains(logs, "WARN") || !strings.Contains(logs, `"new":0`) {
		t.Error(logs)
	}
}

func TestAScheduleOutlivesAFailedRunAndStopsOnSIGTERM(t *testing.T) {
	dump := t.TempDir() + "/prod.json"
	command := exec.Command(binary(t), "run", "--archive", t.TempDir(), "-f", dump, "--schedule", "@every 1s", "--time-zone", "Asia/Tokyo",
		"--fail-on=info")
	logs := bufio.NewScanner(must(command.StderrPipe()))
	check(command.Start())
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()
	await := func(text string) {
		for logs.Scan() && !strings.Contains(logs.Text(), text) {
			if !jsontext.Value(logs.Bytes()).IsValid() {
				t.Errorf("a log line is not JSON: %s", logs.Text())
			}
		}
		contains(t, logs.Text(), text)
	}
	await("+09:00")
	await("the run failed")
	check(os.Symlink(recorded("incidents/spoke.json"), dump))
	await("run archived")
	await("run archived")
	check(command.Process.Signal(syscall.SIGTERM))
	await("stopped")
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}
