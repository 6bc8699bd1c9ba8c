package cli

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

// pastedExplain returns the arguments that a shell makes of the command with which a report ends.
func pastedExplain(t *testing.T, table string) []string {
	t.Helper()
	_, line, found := strings.Cut(table, "  fluxaudit explain ")
	if !found {
		t.Fatalf("no command in:\n%s", table)
	}
	words := must(exec.Command("sh", "-c", `printf '%s\n' explain `+line).Output())
	return strings.Split(strings.TrimSpace(string(words)), "\n")
}

func TestThePrintedExplainCommandAgreesWithTheReport(t *testing.T) {
	night := func(name string) string { return "prod=" + recorded("four-nights/"+name) }
	archive, config := t.TempDir(), writeFile(t, "it's.yaml", "aliases: {prod: Production}\n")
	for _, name := range []string{"night0.json", "night1.json", "night2.json"} {
		expect(t, 0, "run", "--archive", archive, "--whole-cluster", "-f", night(name), "--config", config)
	}
	hubLog := "hub=" + recorded("incidents/hub-audit.jsonl")
	both := kubeconfigOf(t, contexts{"hub": hub(t).Config, "spoke": spoke(t).Config, "dead": deadServer()})
	for name, args := range map[string][]string{
		"every input": {
			"-f", night("night1.json"), "-f", night("releases1.json"), "--whole-cluster", "--audit-log", night("audit1.jsonl"),
			"--baseline", night("night0.json"), "--source", recorded("four-nights/source"), "--config", config, "--show-values",
		},
		"one object in two clusters": {"-f", night("night1.json"), "-f", "a=" + recorded("four-nights/night0.json"), "--whole-cluster"},
		"an archived run":            {"-f", filepath.Join(archive, "latest")},
		"live":                       {both, "--context", "hub", "--context", "spoke", "--audit-log", hubLog},
	} {
		t.Run(name, func(t *testing.T) {
			args = append([]string{"report", "--rule", "out-of-band-change"}, args...)
			expectAgreement(t, jsonOf(t, 0, args...).Findings, pastedExplain(t, expect(t, 0, args...).stdout))
		})
	}
}

func expectAgreement(t *testing.T, findings []report.Finding, explain []string) {
	t.Helper()
	compared := 0
	for _, answer := range jsonOf(t, 0, explain...).Answers {
		for _, f := range findings {
			if f.Object != answer.Object || !slices.Contains(f.Fields, answer.Field) || answer.As == report.AnyOtherManager {
				continue
			}
			compared++
			if f.Context != answer.Context || f.Verdict != answer.Verdict {
				t.Errorf("%q says %s in %s, and the report %s in %s", explain, answer.Verdict, answer.Context, f.Verdict, f.Context)
			}
		}
	}
	if compared == 0 {
		t.Errorf("%q says nothing of a field in the report", explain)
	}
}

func TestThePrintedExplainCommandKeepsEveryInputAndNoSecret(t *testing.T) {
	source, log := recorded("four-nights/source"), "prod="+recorded("four-nights/audit1.jsonl")
	kept := []string{
		"-f", "prod=" + recorded("four-nights/night1.json"), "--whole-cluster", "--audit-log", log, "--source", source, "--max-age", "9999d",
		"--remote", "git@example.com:a/b?ref=v1=" + source,
	}
	table := expect(t, 0, slices.Concat([]string{"report", "--severity", "warning"}, kept, []string{
		"--var", "region=canary", "--remote", "https://bob:canary@example.com/a=" + source, "--s3-endpoint", "http://bob:canary@127.0.0.1:1",
	})...).stdout
	pasted := pastedExplain(t, table)
	want := append(kept, "--remote", "https://example.com/a="+source, "--var", "region", "--s3-endpoint", "http://127.0.0.1:1")
	if !slices.Equal(pasted[4:], want) || strings.Contains(table, "canary") {
		t.Errorf("got  %q\nwant %q", pasted, want)
	}
	contains(t, expect(t, 0, pasted...).stderr, "$region")

	piped := invocation{stdin: readFile(recorded("four-nights/night1.json"))}.expect(t, 0, "report", "-f", "-").stdout
	if strings.Contains(piped, "fluxaudit explain") {
		t.Error("a command is offered that would wait for standard input")
	}
}
