package verdict_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// expectation is a model-labelled claim about one object of the recorded incidents.
type expectation struct {
	Context, Rule, Never, May, Needs, User string
	Object                                 report.Object
	Verdict                                report.Verdict
	Managers, Fields                       []string
	Quiet                                  bool
}

func (want expectation) isMetBy(found []report.Finding) bool {
	lacks := func(have, wanted []string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool { return !slices.Contains(have, w) })
	}
	met := want.Rule == ""
	for _, f := range found {
		switch {
		case f.Context != want.Context || f.Object != want.Object:
		case want.Quiet && f.Severity != report.Info || f.Rule == want.Never:
			return false
		case f.Rule != want.Rule || lacks(f.Managers, want.Managers) || lacks(f.Fields, want.Fields):
		case want.Verdict != "" && f.Verdict != want.Verdict || f.Verdict == report.Reverted && f.Within != "30m" ||
			lacks(f.Users, strings.Fields(want.User)):
			return false
		default:
			met = true
		}
	}
	return met
}

// incidents reads the recorded hub and spoke, with their source, their audit log or neither.
func incidents(t *testing.T, given string) *snapshot.Snapshot {
	file := func(context, name string) collect.File {
		dump := DumpFrom(name, string(Must(os.ReadFile(recorded("incidents/"+name)))))
		dump.Context = context
		return dump
	}
	options := collect.FileOptions{WholeCluster: true, Values: collect.ValueOptions{ForSources: given == "source"}}
	snap := Must(collect.Files(t.Context(), []collect.File{file("hub", "hub.json"), file("spoke", "spoke.json")}, options))
	switch given {
	case "source":
		Must(0, collect.AddSources(t.Context(), snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: recorded("incidents/source")}}}))
	case "audit-log":
		Must(0, collect.AddAuditLogs(t.Context(), snap, []collect.File{file("hub", "hub-audit.jsonl")}))
	}
	return snap
}

func TestEveryRecordedIncidentIsFoundAndNothingElse(t *testing.T) {
	expectations := linesOf[expectation]("incidents/expected.jsonl")
	for _, given := range []string{"", "source", "audit-log"} {
		found := Findings(incidents(t, given), report.Options{}, "")
		for _, want := range expectations {
			if (want.Needs == "" || want.Needs == given || want.Needs == "no-source" && given != "source") && !want.isMetBy(found) {
				t.Errorf("with %q, unmet: %+v", given, want)
			}
		}
		for _, f := range found {
			allowed := slices.ContainsFunc(expectations, func(want expectation) bool {
				return want.Context == f.Context && want.Object == f.Object && (want.Rule == f.Rule || want.May == f.Rule)
			})
			if f.Severity != report.Info && !allowed || f.Advice == "" {
				t.Errorf("with %q, noise: %+v", given, f)
			}
		}
	}
}

func TestBuildsGiveTheManifestsThatTheRealControllerApplied(t *testing.T) {
	snap := incidents(t, "source")
	compared := 0
	for _, object := range snap.Contexts[0].Objects {
		if applier := object.Details().Applier; applier != nil && applier.Build != nil && !applier.Build.Rendered && len(applier.History) > 0 {
			compared++
			if applier.Build.Digest != applier.History[0].Digest {
				t.Errorf("%s built to %s, and the controller to %s", object.Ref(), applier.Build.Digest, applier.History[0].Digest)
			}
		}
	}
	if compared < 30 {
		t.Errorf("only %d builds were compared", compared)
	}
}
