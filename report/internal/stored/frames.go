package stored

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"
)

// Frames are the parts of a compressed stream. They are joined only to be written, when the objects have been let go.
type Frames [][]byte

// Reader reads them in order.
func (f Frames) Reader() io.Reader {
	readers := make([]io.Reader, len(f))
	for i, frame := range f {
		readers[i] = bytes.NewReader(frame)
	}
	return io.MultiReader(readers...)
}

// AppendText writes the stream in base64.
func (f Frames) AppendText(text []byte) ([]byte, error) {
	return base64.StdEncoding.AppendEncode(text, slices.Concat(f...)), nil
}

// UnmarshalText reads the stream as one part.
func (f *Frames) UnmarshalText(text []byte) error {
	stream, err := base64.StdEncoding.AppendDecode(nil, text)
	*f = Frames{stream}
	return err
}
