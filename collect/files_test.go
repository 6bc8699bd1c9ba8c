package collect_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestAFileThatIsPassedOverLeavesItsContextIncomplete(t *testing.T) {
	list := ListOf(ConfigMap("a"), ConfigMap("b"))
	whole := Stored(Must(Load(list)))
	cutDump := FileOf("prod.json", list[:len(list)-60])
	cutSnapshot := FileOf("prod.snapshot", whole[:len(whole)-20])
	for name, files := range map[string][]collect.File{
		"a dump": {cutDump}, "one of two dumps": {FileOf("prod.yaml", AsYAML(list)), cutDump}, "a snapshot": {cutSnapshot},
		"a snapshot beside a dump":       {cutSnapshot, FileOf("prod.json", list)},
		"a snapshot beside an older one": {cutSnapshot, FileOf("old.snapshot", whole)},
	} {
		got := Must(collect.Files(t.Context(), append(files, FileOf("test.json", list)),
			collect.FileOptions{PassOver: true, WholeCluster: true})).Contexts
		if len(got) != 2 || !strings.Contains(fmt.Sprint(got[0].Failure, got[0].Unread), "cut off") || len(got[1].Objects) != 2 ||
			got[1].Unread != nil {
			t.Errorf("%s gave %+v and %+v", name, got[0], got[len(got)-1])
		}
	}
}

func TestOfOverlappingDumpsTheNewerCopyWins(t *testing.T) {
	version := func(number string) string {
		return strings.Replace(ConfigMap("a"), `"name"`, `"labels":{"v":"`+number+`"},"resourceVersion":"`+number+`","name"`, 1)
	}
	for _, order := range [][]string{{version("9"), version("10")}, {version("10"), version("9")}} {
		if got := Must(Load(order...)).Contexts[0]; got.Name != "prod" || len(got.Objects) != 1 || got.Objects[0].Labels.Get("v") != "10" {
			t.Errorf("%s has %v", got.Name, got.Objects[0].Labels)
		}
	}
}

func TestShardsMergeAndWhatIsMissingOrOldIsAFailure(t *testing.T) {
	now := time.Date(2026, 12, 25, 2, 0, 0, 0, time.UTC)
	fleet := []string{"a", "b", "c", "d"}
	shard := func(index int, age time.Duration) collect.File {
		snap := &snapshot.Snapshot{TakenAt: now.Add(-age), Shard: &snapshot.Shard{Index: index, Count: 3, Fleet: fleet}}
		for i := index; i < len(fleet); i += 3 {
			snap.Contexts = append(snap.Contexts, &snapshot.Context{Name: fleet[i]})
		}
		return FileOf("shard", Stored(snap))
	}
	failures := func(options collect.FileOptions, files ...collect.File) (got string) {
		for _, c := range Must(collect.Files(t.Context(), files, options)).Contexts {
			got += fmt.Sprintf("%s:%.9s ", c.Name, c.Failure)
		}
		return got
	}
	for want, got := range map[string]string{
		"a: b: c: d: ":          failures(collect.FileOptions{}, shard(2, 0), shard(0, 0), shard(1, 0)),
		"a: b:shard 1/3 c: d: ": failures(collect.FileOptions{}, shard(0, 0), shard(2, 0)),
		"a: b: c:shard 2/3 d: ": failures(collect.FileOptions{}, shard(0, 0), shard(1, 0), shard(2, 24*time.Hour)),
		"a: b: c:its newes d: ": failures(collect.FileOptions{NotBefore: now.Add(-time.Hour)}, shard(0, 0), shard(1, 0), shard(2, 2*time.Hour)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
