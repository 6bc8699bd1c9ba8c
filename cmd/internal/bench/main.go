// Command bench measures a fluxaudit binary beside jq, kubectl and a bare download.
//
//	bench BINARY [dump|formats|scaling|growth|source|register|preview|volume|releases|desired|places|fleet|live|unrelated]...
package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// check panics, so that deferred calls stop the servers and remove the files.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type bench struct {
	binary        string
	before, after recording
}

func main() {
	b := bench{binary: must(filepath.Abs(os.Args[1]))}
	dir := must(os.MkdirTemp("", "fluxaudit-bench-"))
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.Chdir(dir))
	check(testbed.UnpackCorpus("."))
	b.before = readRecording("verdicts/before.json")
	b.after = readRecording("verdicts/after.json")
	fmt.Printf("%d cores, %s/%s\n\n| Work | Time | Peak memory | Ratio |\n|---|--:|--:|---|\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	for _, part := range []struct {
		name string
		run  func()
	}{{"dump", b.dump}, {"formats", b.formats}, {"scaling", b.scaling}, {"growth", b.growth}, {"source", b.source},
		{"register", b.register}, {"preview", b.preview}, {"volume", b.volume},
		{"releases", b.releases}, {"desired", b.desired}, {"places", b.places},
		{"fleet", b.fleet}, {"unrelated", b.unrelated}, {"live", b.live}} {
		if len(os.Args) == 2 || slices.Contains(os.Args[2:], part.name) {
			part.run()
		}
	}
}

// cost is the median time and the highest peak of some runs.
type cost struct {
	time time.Duration
	peak int64
}

func median(runs int, once func()) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		began := time.Now()
		once()
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[runs/2]
}

func measure(runs int, program string, args ...string) (c cost) {
	c.time = median(runs, func() {
		command := exec.Command(program, args...)
		command.Stderr = os.Stderr
		// A benchmark's made-up fleet may have gaps, which is exit 4.
		if err := command.Run(); command.ProcessState.ExitCode() != 4 {
			check(err)
		}
		if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "linux" {
			c.peak = max(c.peak, usage.Maxrss>>10)
		}
	})
	return c
}

// inTurn alternates between two pieces of work, so that a machine whose speed drifts slows both alike.
func inTurn(rounds int, first, second func() cost) (a, b cost) {
	var firsts, seconds []cost
	for range rounds {
		firsts, seconds = append(firsts, first()), append(seconds, second())
	}
	middle := func(costs []cost) cost {
		peak := slices.MaxFunc(costs, func(x, y cost) int { return cmp.Compare(x.peak, y.peak) }).peak
		slices.SortFunc(costs, func(x, y cost) int { return cmp.Compare(x.time, y.time) })
		return cost{costs[rounds/2].time, peak}
	}
	return middle(firsts), middle(seconds)
}

func (b bench) report(args ...string) cost {
	return measure(1, b.binary, append([]string{"report"}, args...)...)
}

func (b bench) toCSV(args ...string) func() cost {
	return func() cost { return b.report(append([]string{"-o", "csv"}, args...)...) }
}

func row(work string, c cost, ratio string) {
	peak := ""
	if c.peak > 0 {
		peak = fmt.Sprintf("%d MiB", c.peak)
	}
	fmt.Printf("| %s | %.2f s | %s | %s |\n", work, c.time.Seconds(), peak, ratio)
}

func times(a, b cost, what string) string {
	return fmt.Sprintf("%.2f times %s", a.time.Seconds()/b.time.Seconds(), what)
}

// jqRule is the nearest that jq comes to suspend-declared.
const jqRule = `.items[] | select(any(.metadata.managedFields[]?; .operation == "Apply" and .fieldsV1["f:spec"]["f:suspend"]))
	| [.kind, .metadata.namespace, .metadata.name] | @csv`

const large = 100_000

// withoutDesiredState turns it off, for the rows whose peers do not know it either.
func withoutDesiredState(args ...string) []string {
	return append(args, "--source-artifacts=false", "--helm-releases=false")
}

func (b bench) dump() {
	dump := writeDump("fleet.json", b.after.copies(large, 0))
	peer, ours := inTurn(5, func() cost { return measure(1, "jq", "-r", jqRule, dump) },
		b.toCSV(withoutDesiredState("-f", dump, "--whole-cluster")...))
	row(fmt.Sprintf("jq, one rule, on 100,000 objects (%d MiB)", must(os.Stat(dump)).Size()>>20), peer, "")
	row("The same dump to CSV, all rules, with no desired state", ours, times(peer, ours, "as fast as jq"))
	row("The same with its ResourceSets rendered", b.toCSV("-f", dump, "--whole-cluster")(), "")
}

func (b bench) formats() {
	dump := writeDump("fleet.json", b.after.copies(large, 0))
	row("100,000 objects to XLSX", b.report("-f", dump, "--whole-cluster", "-o", "fleet.xlsx"), "")
	before := writeDump("before.json", b.before.copies(large, 0))
	row("To CSV with a baseline", b.report("-f", dump, "--baseline", before, "--whole-cluster", "-o", "csv"), "")
	row("To CSV from YAML", b.report("-f", writeDump("fleet.yaml", b.after.copies(large, 0)), "--whole-cluster", "-o", "csv"), "")
	b.archived("archive", "--whole-cluster", "-f", "fleet="+before)
	for _, work := range []string{"`run`, with a baseline and every format", "The next `run`, with every finding in its history"} {
		row(work, b.archived("archive", "--whole-cluster", "-f", "fleet="+dump), "")
	}
}

// quietly runs fluxaudit without its log.
func (b bench) quietly(args ...string) cost {
	return measure(1, "sh", append([]string{"-c", `exec "$@" 2>/dev/null`, "sh", b.binary}, args...)...)
}

func (b bench) archived(archive string, args ...string) cost {
	return b.quietly(append([]string{"run", "--archive", archive}, args...)...)
}

func (b bench) scaling() {
	small := writeDump("small.json", b.after.copies(large/10, 0))
	big := writeDump("fleet.json", b.after.copies(large, 0))
	tenfold := func(work, small, big string) {
		less, more := inTurn(7, b.toCSV("-f", small, "--whole-cluster"), b.toCSV("-f", big, "--whole-cluster"))
		row(work, more, times(more, less, "the time"))
	}
	tenfold("Ten times the objects (100,000)", small, big)
	tenfold("Ten times the objects in one inventory (100,000)", writeDump("small.json", oneInventory(large/10)),
		writeDump("big.json", oneInventory(large)))
}

func (b bench) fleet() {
	const contexts = 200
	var args []string
	for i := range contexts {
		name := fmt.Sprintf("cluster-%03d", i)
		dump := writeDump("cluster.json", b.after.copies(5000, uint64(i)))
		check(exec.Command(b.binary, "snapshot", "-f", name+"="+dump, "--whole-cluster", "-o", name+".snapshot").Run())
		args = append(args, "-f", name+".snapshot")
	}
	tenth, all := inTurn(5, b.toCSV(args[:len(args)/10]...), b.toCSV(args...))
	row("200 contexts of 5,000 objects, from snapshots, to CSV", all, times(all, tenth, "the time of 20"))
	split := func(args []string) func() cost {
		return func() cost {
			return b.report(slices.Concat(args, []string{"--split-by", "context", "-o", "part.md"})...)
		}
	}
	tenth, all = inTurn(1, split(args[:len(args)/10]), split(args))
	row("The same with `--split-by context`", all, times(all, tenth, "the time of 20"))
	row("The same to XLSX", b.report(append(args, "-o", "fleet.xlsx")...), "")
	b.archived("fleet-archive", append(args, "--rule", "dropped-field")...) // Its history is whole all the same.
	row("`run` on them, with a baseline", b.archived("fleet-archive", args...), "")
}
