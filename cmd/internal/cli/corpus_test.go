package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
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

// edit is one manual change, with what the real controllers made of it.
type edit struct {
	Object                                report.Object
	Field, Editor, Applier, Marker, Needs string
	Observed                              report.Verdict
	Overridden                            bool
}

// evidence returns the arguments that read a recording, through a snapshot if it takes a build.
func evidence(t *testing.T, dump string, withSource bool) []string {
	args := []string{"-f", recorded("verdicts/" + dump), "--whole-cluster"}
	if !withSource {
		return args
	}
	stored := t.TempDir() + "/built.snapshot"
	expect(t, 0, append([]string{"snapshot", "-o", stored, "--source", recorded("verdicts/source")}, args...)...)
	return []string{"-f", stored}
}

func TestEveryRecordedEditIsForeseen(t *testing.T) {
	for _, withSource := range []bool{false, true} {
		input := evidence(t, "before.json", withSource)
		answers := map[[2]string][]report.Answer{}
		for _, e := range linesOf[edit]("verdicts/cases.jsonl") {
			asked := [2]string{e.Field, e.Editor}
			if answers[asked] == nil {
				answers[asked] = jsonOf(t, 0, append([]string{"explain", "--field", e.Field, "--as", e.Editor}, input...)...).Answers
			}
			got := answers[asked][slices.IndexFunc(answers[asked], func(a report.Answer) bool { return a.Object == e.Object })].Verdict
			if got != e.Observed && (e.Needs != "source" || withSource) && (e.Needs != "helm-release" || got != report.Unknown) {
				t.Errorf("said %s of %+v", got, e)
			}
		}
	}
}

func TestEveryRecordedEditIsReportedWithNoWrongVerdict(t *testing.T) {
	edits := linesOf[edit]("verdicts/cases.jsonl")
	takenOver := func(e edit) bool { return strings.HasPrefix(e.Editor, "kubectl") || e.Overridden }
	sameEitherWay := func(e edit) bool {
		return !strings.Contains(e.Applier, "client-side") && !slices.ContainsFunc(edits, func(other edit) bool {
			return other.Applier == e.Applier && other.Marker == e.Marker && takenOver(other) == takenOver(e) && other.Observed != e.Observed
		})
	}
	const rule = "--rule=out-of-band-change"
	reported := func(dump string, withSource bool, more ...string) []report.Finding {
		return jsonOf(t, 0, slices.Concat([]string{"report", rule}, evidence(t, dump, withSource), more)...).Findings
	}
	nights := archiveAt(t, t.TempDir(), nil)
	for _, dump := range []string{"before.json", "after.json", "settled.json", "settled.json"} {
		nights.night(0, dumpAs("prod", "verdicts/"+dump), "--whole-cluster", rule)
	}
	always := func(edit) bool { return true }
	for name, part := range map[string]struct {
		dump       string
		withSource bool
		found      []report.Finding
		decided    func(edit) bool
	}{
		"after":    {"after.json", false, reported("after.json", false), func(edit) bool { return false }},
		"baseline": {"after.json", false, reported("after.json", false, "--baseline", recorded("verdicts/before.json")), always},
		"settled": {"settled.json", false, reported("settled.json", false), func(e edit) bool {
			return e.Applier == "kustomization" || e.Applier == "resourceset"
		}},
		"archived": {"settled.json", false, nights.latest().Findings, always},
		"source": {"after.json", true, reported("after.json", true), func(e edit) bool {
			return strings.HasPrefix(e.Applier, "kustomization") && e.Applier != "kustomization-failing"
		}},
	} {
		writers, judged := map[[2]string]bool{}, 0
		for _, object := range must(testbed.ReadList(recorded("verdicts/" + part.dump))) {
			for _, entry := range object.GetManagedFields() {
				writers[[2]string{
					report.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}.String(), entry.Manager,
				}] = true
			}
		}
		for _, e := range edits {
			byFlux := slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool {
				return strings.HasPrefix(e.Applier, strings.ToLower(k.Kind))
			})
			if !byFlux || strings.HasSuffix(e.Applier, "deleted") || strings.HasSuffix(e.Applier, "dropped-object") ||
				e.Needs == "source" && !part.withSource || !writers[[2]string{e.Object.String(), e.Editor}] {
				continue
			}
			judged++
			got := slices.DeleteFunc(slices.Clone(part.found), func(f report.Finding) bool { return f.Object != e.Object })
			open := e.Needs == "helm-release" || !part.decided(e) && !sameEitherWay(e)
			if len(got) != 1 || !slices.Equal(got[0].Fields, []string{e.Field}) ||
				got[0].Verdict != e.Observed && (!open || got[0].Verdict != report.Unknown) {
				t.Errorf("%s: said %v of %+v", name, gist(got), e)
			}
		}
		if judged < 350 {
			t.Errorf("%s: only %d edits were judged", name, judged)
		}
	}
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
	_, taken := snapshotAt(t, append(incidents(), "--source", recorded("incidents/source"))...)
	compared := 0
	for _, object := range taken.Contexts[0].Objects {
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
