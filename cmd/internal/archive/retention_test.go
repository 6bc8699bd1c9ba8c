package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// flaky fails to open one file, as a bucket under load may.
type flaky struct {
	store.Store
	failing string
}

func (f flaky) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name == f.failing {
		return nil, errors.New("503 Slow Down")
	}
	return f.Store.Open(ctx, name)
}

func archiveOf(t *testing.T, manifests ...Manifest) Archive {
	t.Helper()
	files, err := store.At(t.TempDir(), store.Options{})
	for _, m := range manifests {
		err = errors.Join(err, store.WriteFile(t.Context(), files, path.Join(m.ID, ManifestFile), m.marshal()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return Archive{files}
}

func day(n string) string { return "202601" + n + "T000000.000000Z-aaaa" }

func TestRetentionSparesARunThatItCannotJudgeOrWhoseRowsAreNowhereElse(t *testing.T) {
	expired, lastGood, newer, overlapped := day("01"), day("02"), day("03"), day("04")
	a := archiveOf(t, Manifest{Format: 1, ID: expired}, Manifest{Format: 1, ID: lastGood, Complete: true},
		Manifest{Format: formatVersion + 1, ID: newer, Files: []string{"of-a-later-format"}}, Manifest{Format: formatVersion, ID: overlapped})
	w := Archive{flaky{a, path.Join(lastGood, ManifestFile)}}.Begin(Plan{
		At: TimeOf(day("09")), Keep: Retention{Count: 1}, Lineage: Lineage{Supersedes: map[string]bool{expired: true, lastGood: true, newer: true}},
	})
	if err := w.Commit(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	if removed, err := w.Prune(t.Context()); err != nil || !slices.Equal(removed, []string{expired}) {
		t.Errorf("removed %v: %v", removed, err)
	}
}

func TestARunThatIsGoneIsMissingUnlessRetentionAccountsForIt(t *testing.T) {
	run := func(n string, sequence, keep int, follows ...Link) Run {
		return Run{Manifest: Manifest{ID: day(n), Sequence: sequence, Keep: keep, Follows: follows}}
	}
	first, second := Link{ID: day("01"), Sequence: 1}, Link{ID: day("02"), Sequence: 1}
	for name, c := range map[string]struct {
		runs    Runs
		missing bool
	}{
		"the oldest of too many":     {Runs{run("03", 3, 2), run("02", 2, 2, first)}, false},
		"one of few":                 {Runs{run("03", 3, 30), run("02", 2, 30, first)}, true},
		"all are kept":               {Runs{run("02", 2, 0, first)}, true},
		"the older of two at a time": {Runs{run("03", 2, 2, second, first), run("02", 1, 2)}, false},
	} {
		removed, missing := c.runs.Absent()
		if !slices.Equal(slices.Concat(removed, missing), []string{first.ID}) || len(missing) > 0 != c.missing {
			t.Errorf("%s: removed %v, missing %v", name, removed, missing)
		}
	}
}
