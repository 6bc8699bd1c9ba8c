package archive

import (
	"crypto"
	"crypto/ed25519"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKeys() *Keys {
	public, private, err := ed25519.GenerateKey(nil)
	return must(&Keys{Signer: private, public: []crypto.PublicKey{public}}, err)
}

// signedRuns stores three runs, and returns them oldest first.
func signedRuns(t *testing.T, keys *Keys) (a Archive, ids []string) {
	a = archiveOf(t)
	var follows []Link
	for sequence := 1; sequence <= 3; sequence++ {
		w := a.Begin(Plan{At: TimeOf(day(fmt.Sprint("0", sequence))), Keys: keys, Lineage: Lineage{Sequence: sequence, Follows: follows}})
		fill := func(out io.Writer) error { return second(fmt.Fprint(out, sequence)) }
		must(0, w.PutAll(t.Context(), File{SnapshotFile, fill}, File{HistoryFile, fill}))
		must(0, w.Commit(t.Context(), true))
		must(0, w.Publish(t.Context()))
		must(0, w.Finish(t.Context()))
		follows, ids = []Link{must(a.newest(t.Context(), TimeOf(day("09")))).Link()}, append(ids, w.ID())
	}
	return a, ids
}

func second(_ int, err error) error { return err }

func TestVerifyNoticesAChangeToAnyFileOfAnyRun(t *testing.T) {
	keys := newKeys()
	a, ids := signedRuns(t, keys)
	problems := func(keys *Keys) string {
		return strings.Join(must(a.Verify(t.Context(), TimeOf(day("09")), keys)).Problems, "\n")
	}
	if own, others := problems(keys), problems(newKeys()); own != "" || strings.Count(others, "another key") != len(ids) {
		t.Fatalf("with its own key: %q; with another: %q", own, others)
	}
	for _, id := range ids {
		for _, name := range []string{SnapshotFile, HistoryFile, ManifestFile, signatureFile} {
			file := a.Locate(path.Join(id, name))
			text := must(os.ReadFile(file))
			must(0, os.WriteFile(file, append(text, ' '), 0o600))
			changed := problems(keys)
			must(0, os.Remove(file))
			if removed := problems(keys); !strings.Contains(changed, id) || !strings.Contains(removed, id) {
				t.Errorf("%s changed gives %q, and removed %q", file, changed, removed)
			}
			must(0, os.WriteFile(file, text, 0o600))
		}
	}
}
