package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/report"
)

func linesOf[T any](name string) (values []T) {
	for line := range strings.Lines(readFile(recorded(name))) {
		var value T
		check(json.Unmarshal([]byte(line), &value, json.MatchCaseInsensitiveNames(true)))
		values = append(values, value)
	}
	return values
}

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

func incidents() []string {
	return []string{"-f", recorded("incidents/hub.json"), "-f", recorded("incidents/spoke.json"), "--whole-cluster"}
}

func TestEveryRecordedIncidentIsFoundAndNothingElse(t *testing.T) {
	expectations := linesOf[expectation]("incidents/expected.jsonl")
	for given, flags := range map[string][]string{
		"": nil, "source": {"--source", recorded("incidents/source")}, "audit-log": {"--audit-log", "hub=" + recorded("incidents/hub-audit.jsonl")},
	} {
		found := jsonOf(t, 0, slices.Concat([]string{"report"}, incidents(), flags)...).Findings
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
	_, snap := snapshotAt(t, append(incidents(), "--source", recorded("incidents/source"))...)
	compared := 0
	for _, object := range snap.Contexts[0].Objects {
		if applier := object.Details().Applier; applier != nil && applier.Build != nil && len(applier.History) > 0 {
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
