// Package input turns a file, however it was compressed or encoded, into UTF-8 text.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize bounds what one compressed file may expand to.
	MaxSize = 16 << 30
	// MaxRatio bounds the expansion once it passes ratioFreeSize. Real dumps stay under 200 to 1.
	MaxRatio      = 1000
	ratioFreeSize = 64 << 20

	bufferSize    = 64 << 10
	largestWindow = 128 << 20
)

// ErrCutOff reports a compressed stream that ends early.
var ErrCutOff = errors.New("the file is cut off: its compressed data ends early")

// Text is a file's content as UTF-8, without a byte order mark.
type Text struct {
	*bufio.Reader
	release func()
}

// Close frees the decompressor. It does not close the file.
func (t *Text) Close() { t.release() }

// zstdReaders are used again, since each has a window of some megabytes. They start no goroutine, and so need no closing.
var zstdReaders = sync.Pool{New: func() any {
	reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow)) // The options are valid.
	return reader
}}

// Open undoes gzip or zstd. A byte order mark tells UTF-16, and is dropped.
func Open(r io.Reader) (*Text, error) {
	text := &Text{bufio.NewReaderSize(r, bufferSize), func() {}}
	start, _ := text.Peek(4) // A short file is the caller's to judge, and a read error comes again.
	packed := &counter{Reader: text.Reader}
	switch {
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return nil, describe(err)
		}
		text.Reader = bufio.NewReaderSize(&guard{counter{Reader: unpacked}, packed}, bufferSize)
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		unpacked, _ := zstdReaders.Get().(*zstd.Decoder)
		if err := unpacked.Reset(packed); err != nil {
			return nil, describe(err)
		}
		text.Reader, text.release = bufio.NewReaderSize(&guard{counter{Reader: unpacked}, packed}, bufferSize), func() {
			_ = unpacked.Reset(nil) // It only lets go of the file.
			zstdReaders.Put(unpacked)
		}
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive or a workbook; unpack it and pass the files inside")
	}
	const tarMagicAt, tarMagic = 257, "ustar"
	if header, _ := text.Peek(tarMagicAt + len(tarMagic)); bytes.HasSuffix(header, []byte("\x00"+tarMagic)) {
		text.Close()
		return nil, errors.New("this is a tar archive; unpack it and pass its folder")
	}
	text.Reader = bufio.NewReaderSize(transform.NewReader(text.Reader, unicode.BOMOverride(transform.Nop)), bufferSize)
	return text, nil
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// guard stops a decompression bomb.
type guard struct {
	unpacked counter
	packed   *counter
}

func (g *guard) Read(p []byte) (int, error) {
	switch size := g.unpacked.bytes; {
	case size > MaxSize:
		return 0, fmt.Errorf("the file decompresses to more than the limit of %d GiB", MaxSize>>30)
	case size > ratioFreeSize && size > MaxRatio*g.packed.bytes:
		return 0, fmt.Errorf("the file decompresses to more than the limit of %d times its size", MaxRatio)
	}
	n, err := g.unpacked.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = describe(err)
	}
	return n, err
}

func describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrCutOff
	}
	return fmt.Errorf("the compressed data is damaged: %w", err)
}
