package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamljson"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// yamlSplitter cuts block-style YAML into objects by indentation, since a parser would hold a whole List in memory.
type yamlSplitter struct {
	*reader
	// document holds the current document's lines, less the items of its list.
	document     []byte
	documentLine int
	keys         []string
	// inList is set between "items:" and the next top-level key, and in a bare sequence.
	inList, hadList bool
	inKYAMLList     bool
	listed          snapshot.Type
	item            []byte
	itemLine        int
	itemIndent      int
	// anchored holds the list's earlier items that define anchors, which later ones may use.
	anchored []byte
}

var (
	topLevelKey = regexp.MustCompile(`^["']?(\w+)["']?:(\s|$)`)
	listOpening = regexp.MustCompile(`^["']?items["']?:\s*(#.*)?$`)
	anchor      = regexp.MustCompile(`[:-] &[\w-]+\s`)
	alias       = regexp.MustCompile(`[:,\[-] ?\*[\w-]+[\s,\]]`)
)

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r *reader) splitYAML(text *bufio.Reader, number int) error {
	s := &yamlSplitter{reader: r}
	var line []byte
	for ; ; number++ {
		part, err := text.ReadSlice('\n')
		line = append(line, part...)
		if len(line)+len(s.item)+len(s.document) > decode.MaxObjectSize {
			return fmt.Errorf("line %d: an object is larger than the limit of %d MiB", number, decode.MaxObjectSize>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			number--
			continue
		}
		if ignoreEOF(err) != nil {
			return err
		}
		if err := s.take(line, number); err != nil {
			return err
		}
		if err != nil {
			return s.endDocument(len(bytes.TrimSpace(line)) > 0)
		}
		line = line[:0]
	}
}

// takeKYAML cuts the flow style of `kubectl get -o kyaml`, whose List has its items' brackets on lines of their own.
func (s *yamlSplitter) takeKYAML(line []byte, number int) (taken bool, err error) {
	switch marks := string(bytes.TrimRight(line, "\r\n")); {
	case marks == "  items: [{" && bytes.HasPrefix(s.document, []byte("{")):
		s.inKYAMLList, s.hadList, s.keys = true, true, append(s.keys, "apiVersion")
	case !s.inKYAMLList:
		return false, nil
	case marks == "  }, {" || marks == "  }],":
		s.item = append(s.item, "  }\n"...)
		err, s.inKYAMLList = s.endItem(false), marks == "  }, {"
	default:
		s.item = append(s.item, line...)
		return true, nil
	}
	if s.inKYAMLList {
		s.item, s.itemLine = append(s.item, "- {\n"...), number
	}
	return true, err
}

func (s *yamlSplitter) take(line []byte, number int) error {
	if taken, err := s.takeKYAML(line, number); taken {
		return err
	}
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	content = bytes.TrimSpace(content)
	opensItem := len(content) > 0 && content[0] == '-' && (len(content) == 1 || content[1] == ' ')
	if opensItem && indent == 0 && len(s.keys) == 0 {
		s.inList = true
	}
	switch {
	case len(content) == 0 || content[0] == '#':
	case s.inList && line[0] == '\t':
		return fmt.Errorf("line %d is indented with a tab, which YAML does not allow", number)
	case s.inList && opensItem && (len(s.item) == 0 || indent <= s.itemIndent):
		if err := s.endItem(false); err != nil {
			return err
		}
		s.item, s.itemLine, s.itemIndent = append(s.item, line...), number, indent
		return nil
	case indent == 0:
		return s.takeTopLevel(line, content, number)
	}
	if len(s.item) > 0 {
		s.item = append(s.item, line...)
	} else {
		s.document = append(s.document, line...)
	}
	return nil
}

func (s *yamlSplitter) takeTopLevel(line, content []byte, number int) error {
	if bytes.HasPrefix(content, []byte("---")) || string(content) == "..." || content[0] == '%' {
		return s.endDocument(false)
	}
	if skip, err := s.remark(line, number); skip {
		return err
	}
	err := s.endItem(false)
	s.inList = false
	if key := topLevelKey.FindSubmatch(content); key != nil {
		// Outputs that were appended to one file have no separator, but repeat their keys.
		if slices.Contains(s.keys, string(key[1])) {
			err = errors.Join(err, s.endDocument(false))
		}
		if len(s.keys) < 32 {
			s.keys = append(s.keys, string(key[1]))
		}
	}
	if s.documentLine == 0 {
		s.documentLine = number
	}
	if listOpening.Match(content) {
		s.inList, s.hadList, s.listed = true, true, s.header().itemType()
	} else {
		s.document = append(s.document, line...)
	}
	return err
}

func (s *yamlSplitter) header() (list listHeader) {
	_ = yaml.Unmarshal(s.document, &list) // A header that makes no sense has no kind, which the callers judge.
	return list
}

func (s *yamlSplitter) endItem(unterminated bool) error {
	if len(s.item) == 0 {
		return nil
	}
	text := s.item
	if len(s.anchored) > 0 && alias.Match(text) {
		text = slices.Concat(s.anchored, text)
	}
	if bytes.Contains(s.item, []byte(" &")) && anchor.Match(s.item) && len(s.anchored) < yamljson.MaxExpansion {
		s.anchored = append(s.anchored, s.item...)
	}
	err := s.emit(piece{text: text, line: s.itemLine, listed: s.listed, fromYAML: lastItemToJSON, unterminated: unterminated})
	s.item = s.item[:0]
	return err
}

func (s *yamlSplitter) endDocument(unterminated bool) error {
	err := s.endItem(unterminated)
	switch {
	case s.hadList:
		list := s.header()
		s.endList(list)
		// kubectl prints a List's kind after its items, so that a missing one shows a cut.
		if list.Kind == "" && slices.Contains(s.keys, "apiVersion") {
			err = errors.Join(err, fmt.Errorf("the file is cut off: the List that begins on line %d ends before its kind", s.documentLine))
		}
	case len(s.document) > 0:
		if slices.Contains(s.keys, "items") {
			s.lists++
		}
		err = errors.Join(err, s.emitDocument(unterminated))
	}
	*s = yamlSplitter{reader: s.reader, document: s.document[:0], item: s.item}
	return err
}

// emitDocument passes on a document that was not cut into items: an object, or a List in flow style.
func (s *yamlSplitter) emitDocument(unterminated bool) error {
	whole := piece{text: s.document, line: max(s.documentLine, 1), fromYAML: documentToJSON, unterminated: unterminated}
	if len(s.keys) > 0 && !slices.Contains(s.keys, "items") {
		return s.emit(whole)
	}
	text, err := documentToJSON(s.document)
	if err != nil || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return s.emit(whole)
	}
	return s.splitJSON(bufio.NewReader(bytes.NewReader(text)), whole.line)
}

func documentToJSON(text []byte) ([]byte, error) {
	root, err := yamljson.Parse(text)
	if root == nil {
		return nil, err
	}
	return yamljson.Convert(root, len(text))
}

func lastItemToJSON(text []byte) ([]byte, error) {
	root, err := yamljson.Parse(text)
	if root == nil || len(root.Content) == 0 {
		return nil, err
	}
	return yamljson.Convert(root.Content[len(root.Content)-1], len(text))
}
