package workbook

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func TestPagesReadBackAsABufferDoes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var got pages
	var want bytes.Buffer
	for _, size := range []int64{0, 1, pageSize - 1, pageSize, 3*pageSize + 7, 100} {
		_, _ = io.CopyN(io.MultiWriter(&got, &want), source, size) // It takes every write.
	}
	for range 200 {
		at, size := random.Int64N(got.size+10), 1+random.IntN(2*pageSize)
		ours, theirs := make([]byte, size), make([]byte, size)
		n, err := got.ReadAt(ours, at)
		wantN, wantErr := bytes.NewReader(want.Bytes()).ReadAt(theirs, at)
		if n != wantN || (err == nil) != (wantErr == nil) || !bytes.Equal(ours, theirs) {
			t.Fatalf("%d bytes at %d gave %d and %v, want %d and %v", size, at, n, err, wantN, wantErr)
		}
	}
}

func BenchmarkPages(b *testing.B) {
	const writes = 20_000
	chunk := make([]byte, 4096)
	fill := func(w io.Writer) (err error) {
		for range writes {
			_, err = w.Write(chunk)
		}
		return err
	}
	testbed.Compare(b, writes*len(chunk), map[string]func() error{
		"pages": func() error { return fill(new(pages)) }, "bytes.Buffer": func() error { return fill(new(bytes.Buffer)) },
	})
}
