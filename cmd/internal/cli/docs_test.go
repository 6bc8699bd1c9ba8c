package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/fluxaudit/fluxaudit/cmd/internal/demo"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

const repository = "../../../"

func generated(t *testing.T, path, want string) {
	if *update {
		check(os.WriteFile(repository+path, []byte(want), 0o644))
	} else if readFile(repository, path) != want {
		t.Errorf("%s is out of date: run `make docs`", path)
	}
}

func TestDocsOnRulesAreTheRulesOwnText(t *testing.T) {
	generated(t, "docs/rules.md", expect(t, 0, "rules", "-o", "markdown").stdout)
}

func TestDocsShowTheRealDemo(t *testing.T) {
	snap := must(collect.Files(t.Context(), demo.Files(), collect.FileOptions{}))
	var screen strings.Builder
	check(render.Report(&screen, render.Table, report.Build(snap, report.Options{}), render.Options{Width: 100, Height: 20, Reword: withFlags}))
	shown := "```text\n" + screen.String() + "```"
	generated(t, "README.md", regexp.MustCompile("(?s)```text\n.*?```").ReplaceAllLiteralString(readFile(repository, "README.md"), shown))
}

func TestDocsNameEveryFlagAndEffect(t *testing.T) {
	var manual string
	for _, page := range must(filepath.Glob(repository + "docs/*.md")) {
		if filepath.Base(page) != "changelog.md" {
			manual += readFile(page)
		}
	}
	for _, command := range (&app{Env: Env{Args: []string{"fluxaudit"}}}).rootCommand().Commands() {
		if command.Example == "" {
			t.Errorf("%s has no example", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(manual, "--"+flag.Name) {
				t.Errorf("no page names --%s", flag.Name)
			}
		})
	}
	contains(t, readFile(repository, "docs/preview.md"), idsOf(report.Effects())...)
}

func TestDocsConfigurationExampleIsValid(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(repository, "docs/configuration.md"))[1]
	got := expect(t, exitIncomplete, withIncidents("report", "--config", writeFile(t, "example.yaml", example))...)
	contains(t, got.stdout, "waived", "edge-1: the configuration expects it")
}
