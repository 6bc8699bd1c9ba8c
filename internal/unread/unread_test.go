package unread

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestAFleetsGapsAreFewLinesThatNameEveryCluster(t *testing.T) {
	denied := func(resources ...string) (gaps []report.Gap) {
		for _, resource := range resources {
			gaps = append(gaps, report.Gap{Resource: resource, Reason: "denied; " + inputs.AddRule + resource, Denial: "denied"})
		}
		return gaps
	}
	coverage := []report.Coverage{
		{Context: "edge", Gaps: append(denied("a", "b", "c", "d"), report.Gap{Resource: "releases", Reason: "denied; " + inputs.SecretsRule})},
		{Context: "east", Gaps: denied("sealedsecrets")}, {Context: "prod"}, {Context: "west", Gaps: denied("sealedsecrets")},
	}
	for n := range namesInAGap + 1 {
		coverage = append(coverage, report.Coverage{Context: strconv.Itoa(n), Gaps: []report.Gap{{Reason: "it timed out"}}})
	}
	want := []string{
		"0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, and 11: it timed out", "12: it timed out",
		"edge: a, b, c, and d: denied; an administrator can print the role to add with `fluxaudit rbac`",
		"edge: releases: denied; " + inputs.SecretsRule,
		"east and west: sealedsecrets: denied; add the RBAC rule sealedsecrets",
	}
	if got := GapLines(coverage); !slices.Equal(got, want) {
		t.Error(strings.Join(got, "\n"))
	}
}

func TestTheStepThatHelpsMostOfAFleetIsNamed(t *testing.T) {
	state := func(step string, helped int) report.Coverage {
		return report.Coverage{DesiredState: report.DesiredState{Known: 1, Unknown: 3, Step: step, Helped: helped}}
	}
	got := DesiredLine([]report.Coverage{state("give a", 3), state("give b", 2), state("give b", 2), state("", 0)})
	if got != "The desired state of 4 of 16 appliers is known. For 4 more, give b." {
		t.Error(got)
	}
}
