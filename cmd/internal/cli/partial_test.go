package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/report"
)

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAPreviewAgainstNothingSaysThatItCannotSeeDeletions(t *testing.T) {
	file := writeFile(t, "cluster/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}")
	got := unwrapped(expect(t, 0, "preview", "--source", filepath.Dir(filepath.Dir(file)), "--root", "cluster").stdout)
	contains(t, got, "what is deleted or wiped was not examined")
	if strings.Contains(got, "Nothing is deleted") {
		t.Error(got)
	}
}

func TestEachLoggedWriteIsInOneRowOfTheRegister(t *testing.T) {
	var register struct {
		Coverage []report.RegisterCoverage `json:"coverage"`
		Changes  []report.Row              `json:"changes"`
	}
	check(json.Unmarshal([]byte(expect(t, 0, "register", "--demo", "-o", "json").stdout), &register))
	writes := 0
	for _, row := range register.Changes {
		writes += row.Writes
	}
	if writes == 0 || writes != register.Coverage[0].Writes.InRows {
		t.Errorf("the rows have %d writes, of %+v", writes, register.Coverage[0].Writes)
	}
}

func TestADamagedNewestRunIsAGapInTheRegister(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, nightDump(1))
	n.night(0, nightDump(2))
	n.put(n.runs()[1]+"/register.jsonl.gz", "cut")
	contains(t, unwrapped(expect(t, exitIncomplete, "register", "--archive", n.location).stdout), "The evidence is not complete.", n.runs()[1])
}

func TestVerifyNoticesThatTheNewestRunWentWithItsCopy(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, nightDump(1))
	n.night(0, nightDump(2))
	check(errors.Join(os.RemoveAll(n.Locate(n.runs()[1])), os.RemoveAll(n.Locate("latest"))))
	got := expect(t, exitFailure, "verify", "--archive", n.location)
	contains(t, unwrapped(got.stdout+got.stderr), "is missing, so nothing shows that")
}

func TestTheRegisterSaysWhatItCouldNotReadOfALog(t *testing.T) {
	cut := writeFile(t, "cut.jsonl", `{"kind":"Event","verb":"pat`+"\n"+readFile(scratch, "four-nights/audit1.jsonl"))
	contains(t, unwrapped(expect(t, 0, "register", "--audit-log", "prod="+cut).stdout), "audit log: 1 record from", "could not be read")
	empty := writeFile(t, "empty.jsonl", "")
	contains(t, expect(t, exitFailure, "register", "--audit-log", "prod="+empty).stderr, empty, "no audit event")
}
