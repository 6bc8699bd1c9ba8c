package dump

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func (r *reader) splitJSON(text *bufio.Reader, firstLine int) error {
	var listed snapshot.Type
	splitter := jsonstream.Splitter{
		Envelopes: []string{"items"}, MaxSize: decode.MaxObjectSize,
		Value: func(value []byte, line int) error { return r.emit(piece{text: value, line: line, listed: listed}) },
		Envelope: func(object []byte, whole bool) error {
			var list listHeader
			_ = json.Unmarshal(object, &list) // The items matter, and a wrapper that makes no sense types none.
			listed = list.itemType()
			if whole {
				listed = snapshot.Type{}
				r.endList(list)
			}
			return nil
		},
		Text: func(text []byte, line int) error {
			skip, err := r.remark(text, line)
			if !skip && text[0] != '#' && !bytes.HasPrefix(text, []byte("---")) {
				r.reject(piece{line: line}, nil, errors.New("it is not JSON"))
			}
			return errors.Join(err, r.stopped())
		},
	}
	r.lists++ // A bare empty array is an empty answer too.
	return splitter.Split(text, firstLine)
}

type listHeader struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Kind       string `json:"kind" yaml:"kind"`
	Metadata   struct {
		Continue string `json:"continue" yaml:"continue"`
	} `json:"metadata" yaml:"metadata"`
}

// itemType is the type of a typed list's items, which the API server does not repeat on each.
func (l listHeader) itemType() snapshot.Type {
	return snapshot.TypeOf(l.APIVersion, strings.TrimSuffix(l.Kind, "List"))
}

func (r *reader) endList(list listHeader) {
	r.lists++
	if list.Metadata.Continue != "" {
		unread := decode.Malformed(nil, r.name, "a list in it has a continue token, so its later pages may be missing")
		unread.Anything = true
		r.into.Miss(unread)
	}
}
