package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func noise(size int) []byte {
	content := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	return content
}

func keepsFiles(t *testing.T, files Store) {
	ctx := t.Context()
	stored := map[string][]byte{"run/a b+é%.json": []byte("{}"), "run/empty": nil, "run/large.gz": noise(2*partSize + 1), "run/part/b": {0}}
	for name, content := range stored {
		check(WriteFile(ctx, files, name, content))
		if got, err := ReadFile(ctx, files, name); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s has %d of %d bytes: %v", name, len(got), len(content), err)
		}
	}
	failed := errors.New("the report failed")
	if err := files.Put(ctx, "run/half", func(w io.Writer) error { must(w.Write(noise(100))); return failed }); !errors.Is(err, failed) {
		t.Error(err)
	}
	check(errors.Join(files.Remove(ctx, "run/empty"), files.Remove(ctx, "run/absent")))
	for folder, want := range map[string]string{"": "[] [run] <nil>", "run": "[a b+é%.json large.gz] [part] <nil>", "absent": "[] [] <nil>"} {
		if got := fmt.Sprint(files.List(ctx, folder)); got != want {
			t.Errorf("%q holds %s", folder, got)
		}
	}
	if _, err := files.Open(ctx, "run/empty"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestABucketKeepsFilesAsAFolderDoes(t *testing.T) {
	t.Parallel()
	keepsFiles(t, must(At(t.TempDir(), Options{})))
	inEachCloud(t, func(t *testing.T, server *testbed.Bucket, location string) {
		keepsFiles(t, must(At(location, optionsOf(server.Variables()))))
	})
}

func TestAMissingBucketIsNoEmptyArchive(t *testing.T) {
	t.Parallel()
	inEachCloud(t, func(t *testing.T, server *testbed.Bucket, _ string) {
		_, _, err := must(At(server.URL+"-typo/runs", optionsOf(server.Variables()))).List(t.Context(), "")
		if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), server.URL+"-typo/runs: the server answered 404") {
			t.Error(err)
		}
	})
}

func TestSettingsThatCannotWorkAreNamedAndNotShown(t *testing.T) {
	const secret = "not base64 CANARY"
	for want, c := range map[string]struct {
		location  string
		variables map[string]string
	}{
		"AZURE_STORAGE_CONNECTION_STRING must hold": {"azblob://a", map[string]string{"AZURE_STORAGE_CONNECTION_STRING": "AccountKey=" + secret}},
		"set AZURE_STORAGE_ACCOUNT":                 {"azblob://a", map[string]string{"AZURE_STORAGE_KEY": secret}},
		"AZURE_STORAGE_KEY is not base64":           {"azblob://a", map[string]string{"AZURE_STORAGE_ACCOUNT": "own", "AZURE_STORAGE_KEY": secret}},
		"STORAGE_EMULATOR_HOST must be":             {"gs://a", map[string]string{"STORAGE_EMULATOR_HOST": "http://a:CANARY@127.0.0.1"}},
		"no credentials in it":                      {"azblob://a/b?sig=CANARY", nil},
	} {
		if _, err := At(c.location, optionsOf(c.variables)); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: %v", want, err)
		}
	}
}
