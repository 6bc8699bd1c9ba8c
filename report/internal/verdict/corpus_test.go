package verdict_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// edit is one manual change, with what the real controllers made of it.
type edit struct {
	Object                                report.Object
	Field, Editor, Applier, Marker, Needs string
	Observed                              report.Verdict
	Overridden                            bool
}

// recording reads a dump of the recorded edits. A build goes through a snapshot's file, which must lose nothing of it.
func recording(t *testing.T, dump string, withSource bool) *snapshot.Snapshot {
	snap := FleetOf(DumpFrom("prod", string(Must(os.ReadFile(recorded("verdicts/"+dump))))))
	if !withSource {
		return snap
	}
	var file bytes.Buffer
	Must(0, collect.AddSources(t.Context(), snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: recorded("verdicts/source")}}}))
	Must(0, snapshot.Write(&file, snap))
	return Must(snapshot.Read(&file, new(snapshot.Pool)))
}

var corpusDir string

func TestMain(m *testing.M) {
	corpusDir = Must(os.MkdirTemp("", "fluxaudit-corpus-"))
	Must(0, testbed.UnpackCorpus(corpusDir))
	code := m.Run()
	Must(0, os.RemoveAll(corpusDir))
	os.Exit(code)
}

func recorded(name string) string { return filepath.Join(corpusDir, name) }

func linesOf[T any](name string) (values []T) {
	for line := range bytes.Lines(Must(os.ReadFile(recorded(name)))) {
		var value T
		Must(0, json.Unmarshal(line, &value, json.MatchCaseInsensitiveNames(true)))
		values = append(values, value)
	}
	return values
}

func recordedEdits() []edit { return linesOf[edit]("verdicts/cases.jsonl") }

// accuracy counts verdicts against what was observed. `go test -v` prints the figures that the docs give.
type accuracy struct{ right, unknown, wrong int }

func (a *accuracy) add(said, observed report.Verdict) {
	switch said {
	case observed:
		a.right++
	case report.Unknown:
		a.unknown++
	default:
		a.wrong++
	}
}

func TestEveryRecordedEditIsForeseen(t *testing.T) {
	for _, withSource := range []bool{false, true} {
		snap, score := recording(t, "before.json", withSource), accuracy{}
		answers := map[[2]string][]report.Answer{}
		for _, e := range recordedEdits() {
			asked := [2]string{e.Field, e.Editor}
			if answers[asked] == nil {
				answers[asked] = report.Explain(snap, report.Question{Field: Must(snapshot.ParsePath(e.Field)), As: e.Editor},
					report.Options{}).Answers
			}
			got := answers[asked][slices.IndexFunc(answers[asked], func(a report.Answer) bool { return a.Object == e.Object })].Verdict
			score.add(got, e.Observed)
			if got != e.Observed && (e.Needs != "source" || withSource) && (e.Needs != "helm-release" || got != report.Unknown) {
				t.Errorf("said %s of %+v", got, e)
			}
		}
		t.Logf("with the source %v: %+v", withSource, score)
	}
}

func TestEveryRecordedEditIsReportedWithNoWrongVerdict(t *testing.T) {
	edits := recordedEdits()
	const rule = "out-of-band-change"
	before, after, settled := recording(t, "before.json", false), recording(t, "after.json", false), recording(t, "settled.json", false)
	_, fourthRun := Runs(before, after, settled, settled)
	reported := func(dump string, withSource bool) []report.Finding {
		return Findings(recording(t, dump, withSource), report.Options{}, rule)
	}
	always := func(edit) bool { return true }
	for name, part := range map[string]struct {
		dump       string
		withSource bool
		found      []report.Finding
		decided    func(edit) bool
	}{
		"after":    {"after.json", false, reported("after.json", false), func(edit) bool { return false }},
		"baseline": {"after.json", false, Findings(after, report.Options{Baseline: before}, rule), always},
		"settled": {"settled.json", false, reported("settled.json", false), func(e edit) bool {
			return e.Applier == "kustomization" || e.Applier == "resourceset"
		}},
		"archived": {"settled.json", false, Findings(settled, fourthRun, rule), always},
		"source": {"after.json", true, reported("after.json", true), func(e edit) bool {
			return strings.HasPrefix(e.Applier, "kustomization") && e.Applier != "kustomization-failing"
		}},
	} {
		score, judged := accuracy{}, editsUnderFlux(edits, part.dump, part.withSource)
		for _, e := range judged {
			got := slices.DeleteFunc(slices.Clone(part.found), func(f report.Finding) bool { return f.Object != e.Object })
			open := e.Needs == "helm-release" || !part.decided(e) && !isSameEitherWay(e, edits)
			if len(got) != 1 || !slices.Equal(got[0].Fields, []string{e.Field}) ||
				got[0].Verdict != e.Observed && (!open || got[0].Verdict != report.Unknown) {
				t.Fatalf("%s: said %v of %+v", name, got, e)
			}
			score.add(got[0].Verdict, e.Observed)
		}
		t.Logf("%s: %+v", name, score)
		if len(judged) < 350 {
			t.Errorf("%s: only %d edits were judged", name, len(judged))
		}
	}
}

func isSameEitherWay(e edit, all []edit) bool {
	takenOver := func(e edit) bool { return strings.HasPrefix(e.Editor, "kubectl") || e.Overridden }
	return !strings.Contains(e.Applier, "client-side") && !slices.ContainsFunc(all, func(other edit) bool {
		return other.Applier == e.Applier && other.Marker == e.Marker && takenOver(other) == takenOver(e) && other.Observed != e.Observed
	})
}

// editsUnderFlux returns the edits that a dump still shows, on objects that Flux applies.
func editsUnderFlux(edits []edit, dump string, withSource bool) []edit {
	writers := map[[2]string]bool{}
	for _, object := range Must(testbed.ReadList(recorded("verdicts/" + dump))) {
		name := report.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}.String()
		for _, entry := range object.GetManagedFields() {
			writers[[2]string{name, entry.Manager}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(edits), func(e edit) bool {
		byFlux := slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool {
			return strings.HasPrefix(e.Applier, strings.ToLower(k.Kind))
		})
		return !byFlux || strings.HasSuffix(e.Applier, "deleted") || strings.HasSuffix(e.Applier, "dropped-object") ||
			e.Needs == "source" && !withSource || !writers[[2]string{e.Object.String(), e.Editor}]
	})
}
