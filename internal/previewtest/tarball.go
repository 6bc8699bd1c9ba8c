package previewtest

import (
	"os"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// Tarball returns a file that holds others.
func Tarball(t testing.TB, path string, files ...File) File {
	packed, err := testbed.Tarball(os.DirFS(Checkout(t, files...)))
	Check(t, err)
	return File{path, string(packed)}
}
