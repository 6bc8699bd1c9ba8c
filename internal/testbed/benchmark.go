package testbed

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Recording returns one file of the recordings, such as verdicts/after.json.
func Recording(t testing.TB, name string) []byte {
	t.Helper()
	dir := t.TempDir()
	err := UnpackCorpus(dir)
	text, readErr := os.ReadFile(filepath.Join(dir, name))
	if err := cmp.Or(err, readErr); err != nil {
		t.Fatal(err)
	}
	return text
}

// Compare runs each way of doing one job as a benchmark, in the order of their names.
func Compare(b *testing.B, bytes int, ways map[string]func() error) {
	for _, name := range slices.Sorted(maps.Keys(ways)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(bytes))
			for b.Loop() {
				if err := ways[name](); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
