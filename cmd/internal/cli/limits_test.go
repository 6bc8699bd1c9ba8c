package cli

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i], e.at = e.text[e.at], (e.at+1)%len(e.text)
	}
	return len(p), nil
}

func repeating(start, filler string, times int, end string) io.Reader {
	return io.MultiReader(strings.NewReader(start), io.LimitReader(&endless{text: filler}, int64(times*len(filler))), strings.NewReader(end))
}

func TestInputPastALimitIsRefusedUnderACapOnMemoryAndTime(t *testing.T) {
	const (
		// The system ends a process that passes 768 MiB of data or 20 seconds of processor time.
		capped    = `ulimit -d 786432 && ulimit -t 20 && exec "$@"`
		forever   = 1 << 40
		configMap = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a",`
		set       = `{"apiVersion":"fluxcd.controlplane.io/v1","kind":"ResourceSet",` +
			`"metadata":{"name":"a","managedFields":[{"operation":"Apply"}]},` +
			`"spec":{"resourcesTemplate":"fluxcd.controlplane.io/reconcile: %s"}}`
	)
	aliases := "a0: &a0 [" + strings.Repeat("x", 100) + "]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d, *a%d]\n", i+1, i+1, i, i, i)
	}
	var bomb bytes.Buffer
	packer := must(zstd.NewWriter(&bomb))
	must(io.Copy(packer, repeating("[", " ", 200<<20, "")))
	check(packer.Close())
	dump := "-f -"
	auditLog := "--demo --audit-log hub=-"
	config := "--demo --config /dev/stdin"
	for name, c := range map[string]struct {
		args  string
		input io.Reader
		code  int
	}{
		"an object's size":       {dump, repeating(`{"a":"`, "x", forever, ""), exitFailure},
		"a YAML line":            {dump, repeating("a: ", "x", forever, ""), exitFailure},
		"JSON nesting":           {dump, repeating(`{"a":`, "[", forever, ""), exitFailure},
		"YAML nesting":           {dump, repeating("a: ", "[", 500_000, "\n"), exitFailure},
		"YAML aliases":           {dump, strings.NewReader(aliases), exitFailure},
		"values in YAML":         {dump, repeating("a: [", "a,", 15<<20, "a]\n"), exitFailure},
		"lines of YAML":          {dump, repeating("a:\n", "- a\n", 7<<20, ""), exitFailure},
		"values in JSON":         {dump, repeating(configMap+`"labels":{`, `"a":"",`, 4<<20, `"a":""}}}`), exitFailure},
		"an object's entries":    {dump, repeating(configMap+`"managedFields":[`, "1,", 900_000, "1]}}"), exitFailure},
		"decompressed size":      {dump, &bomb, exitFailure},
		"a template's output":    {dump, strings.NewReader(fmt.Sprintf(set, "<< range 900000 >>"+strings.Repeat("x", 1000)+"<< end >>")), 0},
		"a template's values":    {dump, strings.NewReader(fmt.Sprintf(set, "[<< range 15 >><< repeat 1000000 `a,` >><< end >>a]")), 0},
		"a template's steps":     {dump, strings.NewReader(fmt.Sprintf(set, "<< range 100000000000 >><< end >>")), 0},
		"an audit line":          {auditLog, repeating(`{"a":"`, "x", forever, ""), exitIncomplete},
		"a configuration's size": {config, repeating("", "# a comment\n", forever/16, ""), exitFailure},
	} {
		command := exec.Command("sh", append([]string{"-c", capped, "sh", binary(t), "report"}, strings.Fields(c.args)...)...)
		// Each thread's stack counts as data, and a larger machine would start more threads.
		command.Stdin, command.Env = c.input, []string{"GOMAXPROCS=2"}
		output, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != c.code || !strings.Contains(unwrapped(string(output)), "the limit of") {
			t.Errorf("%s: %s: %.500s", name, command.ProcessState, output)
		}
	}
}
