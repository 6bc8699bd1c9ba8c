package atomicfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestALongCopyIsWholeOrLeavesTheOldFile(t *testing.T) {
	for _, size := range []int{0, 1, copyStep, copyStep + 1} {
		dir, content := t.TempDir(), bytes.Repeat([]byte{'a'}, size)
		name := filepath.Join(dir, "copy")
		copyOf := func(text []byte) func(io.Writer) error {
			return func(w io.Writer) error {
				_, err := io.Copy(w, struct{ io.Reader }{bytes.NewReader(text)})
				return err
			}
		}
		ended, end := context.WithCancel(t.Context())
		end()
		first, second := Write(t.Context(), name, copyOf(content)), Write(ended, name, copyOf([]byte("other")))
		got, _ := os.ReadFile(name)
		if left, _ := os.ReadDir(dir); first != nil || !errors.Is(second, context.Canceled) || !bytes.Equal(got, content) || len(left) != 1 {
			t.Errorf("%d bytes gave %d in %d files: %v, %v", size, len(got), len(left), first, second)
		}
	}
}
