package history

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Resolved is a finding that has ended, with its object.
type Resolved struct {
	*model.Finding
	Ref snapshot.Ref
}

// findingLines are a context's open findings, each as an id, a space and JSON, so that only those that have ended are parsed.
// They are compressed in frames, which may be joined.
type findingLines struct {
	frames  stored.Frames
	pending bytes.Buffer
	// encoder writes finding to pending, whose type it must not see: it would take the buffer for its own.
	encoder *jsontext.Encoder
	finding model.Finding
}

func (l *findingLines) add(id string, text []byte) {
	l.pending.WriteString(id + " ")
	l.pending.Write(text)
	l.pending.WriteByte('\n')
	l.finishIfFull()
}

// addFinding leaves out what a resolved finding gets again.
func (l *findingLines) addFinding(found *model.Finding) {
	if l.encoder == nil {
		l.encoder = jsontext.NewEncoder(struct{ io.Writer }{&l.pending}, unchecked, json.OmitZeroStructFields(true))
	}
	f := &l.finding
	*f = *found
	l.pending.WriteString(f.ID + " ")
	f.ID, f.Context, f.Message, f.Change, f.FirstSeen, f.Waiver = "", "", "", "", time.Time{}, nil
	_ = json.MarshalEncode(l.encoder, f) // Its types all encode.
	l.finishIfFull()
}

const frameSize = 256 << 10

func (l *findingLines) finishIfFull() {
	if l.pending.Len() >= frameSize {
		l.finish()
	}
}

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(frameSize),
		zstd.WithZeroFrames(true)) // The options are valid.
	return encoder
})

// finish returns the frames, of which there is at least one.
func (l *findingLines) finish() stored.Frames {
	l.frames = append(l.frames, bytes.Clone(compressor().EncodeAll(l.pending.Bytes(), l.pending.AvailableBuffer())))
	l.pending.Reset()
	return l.frames
}

// findingsIn yields each id, with text that is valid until the next.
func findingsIn(frames stored.Frames) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		reader, _ := zstd.NewReader(frames.Reader(), zstd.WithDecoderConcurrency(1)) // The options are valid.
		defer reader.Close()
		lines := bufio.NewScanner(reader)
		lines.Buffer(nil, math.MaxInt)
		for lines.Scan() {
			id, text, _ := bytes.Cut(lines.Bytes(), []byte{' '})
			if !yield(string(id), text) {
				return
			}
		}
	}
}

func resolvedFrom(id string, text []byte, last stored.FindingRecord) Resolved {
	var f model.Finding
	_ = json.Unmarshal(text, &f) // addFinding made it.
	f.ID = id
	return resolvedSince(f, last.Object, last.Last)
}

var pastVerdicts = map[model.Verdict]string{
	model.Reverted: "Flux was due to undo it", model.Deferred: "It was due to stay until a later apply",
	model.Sticks: "Flux was not going to undo it", model.Unknown: "It was not known whether Flux would undo it",
}

// resolvedSince returns a finding that was last open at that time, in the past tense. It has no advice.
func resolvedSince(f model.Finding, object snapshot.Ref, lastOpen time.Time) Resolved {
	const valuesShown = 3
	sentences := []string{"The audit of " + words.Time(lastOpen) + " found: " + f.Summary}
	for _, v := range f.Values[:min(len(f.Values), valuesShown)] {
		sentences = append(sentences, "Then "+v.Field+" was "+cmp.Or(v.Live, "not set")+", and "+cmp.Or(v.Declared, "nothing")+" was declared")
	}
	if fate := pastVerdicts[f.Verdict]; fate != "" && f.Category.IsChange() {
		if f.Within != "" {
			fate += " within " + f.Within
		}
		sentences = append(sentences, fate)
	}
	f.Steps = model.Advice{}
	f.Change, f.Message = model.Resolved, strings.Join(sentences, ". ")+"."
	return Resolved{&f, object}
}
