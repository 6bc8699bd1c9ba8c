package reconcile_test

import (
	"compress/gzip"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

// troubledAppliers was recorded with appliers that fail, retry, are forbidden or are not watched, just before one edit to each object.
func troubledAppliers(t *testing.T) *snapshot.Snapshot {
	file := Must(os.Open("testdata/troubled-appliers.json.gz"))
	t.Cleanup(func() { Must(0, file.Close()) })
	return FleetOf(DumpFrom("prod", string(Must(io.ReadAll(Must(gzip.NewReader(file)))))))
}

func TestEveryRecordedEditUnderATroubledApplierIsForeseen(t *testing.T) {
	snap, edits := troubledAppliers(t), strings.Split(strings.TrimSpace(string(Must(os.ReadFile("testdata/troubled-appliers.tsv")))), "\n")[1:]
	for _, edit := range edits {
		cells := strings.Split(edit, "\t")
		question := report.Question{Kind: cells[0], Name: cells[1], Field: Must(snapshot.ParsePath(cells[2])), As: cells[3]}
		if got := report.Explain(snap, question, report.Options{}).Answers[0]; !slices.Contains(strings.Split(cells[4], "|"), string(got.Verdict)) {
			t.Errorf("%s: said %s: %q", edit, got.Verdict, got.Evidence)
		}
	}
}

func TestTheRecordedAppliersThatDoNotApplyAreReported(t *testing.T) {
	found := Findings(troubledAppliers(t), report.Options{}, "not-applying")
	for names, want := range map[string]bool{
		"harbor-c3c3 juniper-4bfc onyx-2b81 sage-728a fjord-5bf0 juniper-7ddf onyx-e818": true,
		"pine-08ce reef-6d0a amber-e409 birch-f652 iris-7fc6 nova-3333":                  true,
		"iris-6e2d harbor-5161 quartz-a26d cedar-2723 iris-6b0d quartz-c958":             false,
	} {
		for name := range strings.FieldsSeq(names) {
			if slices.ContainsFunc(found, func(f report.Finding) bool { return f.Object.Name == name }) != want {
				t.Errorf("%s: reported should be %v", name, want)
			}
		}
	}
}
