package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/internal/recent"
)

// A fleet's findings name the same few paths, and the key of a list item takes a JSON parser either way.
var (
	printedPaths recent.Results[Path, string]
	parsedPaths  recent.Results[string, parsedPath]
)

type parsedPath struct {
	Path
	err error
}

// String prints the path as ParsePath reads it: spec.containers[name=app].image,
// data["tls.mode"], metadata.finalizers[="x"] or spec.args[0].
func (p Path) String() string {
	return printedPaths.Of(p, func(p Path) string { return string(p.appendTo(make([]byte, 0, 128))) })
}

func (p Path) appendTo(text []byte) []byte {
	if p.IsRoot() {
		return text
	}
	text = p.Parent().appendTo(text)
	switch kind, body := p.Key()[0], p.Key()[2:]; {
	case kind == 'f' && isWord(body, "") && p.Parent().IsRoot():
		return append(text, body...)
	case kind == 'f' && isWord(body, ""):
		return append(append(text, '.'), body...)
	case kind == 'f':
		return append(appendQuoted(append(text, '['), body), ']')
	case kind == 'k':
		return append(appendItemKeys(append(text, '['), p), ']')
	case kind == 'v':
		return append(text, "[="+body+"]"...)
	default:
		return append(text, "["+body+"]"...)
	}
}

// ItemKeys returns the key fields of a keyed list item, with their JSON values; for any other path, nil.
func (p Path) ItemKeys() map[string]jsontext.Value {
	var keys map[string]jsontext.Value
	if body, keyed := strings.CutPrefix(p.Key(), "k:"); !keyed || json.Unmarshal([]byte(body), &keys) != nil {
		return nil
	}
	return keys
}

// Item returns the path of the list item under p that has these key fields.
func (p Path) Item(keys map[string]jsontext.Value) (Path, error) {
	body, err := json.Marshal(keys)
	if err != nil {
		return Path{}, err
	}
	key, err := canonicalKey("k:" + string(body))
	return p.Child(key), err
}

// valueMarks are the characters beyond a word's that a key's value may hold unquoted.
const valueMarks = "./:@"

func appendItemKeys(text []byte, item Path) []byte {
	keys := item.ItemKeys()
	for i, name := range slices.Sorted(maps.Keys(keys)) {
		if i > 0 {
			text = append(text, ',')
		}
		if isWord(name, "") {
			text = append(text, name...)
		} else {
			text = appendQuoted(text, name)
		}
		value := keys[name]
		// A string stays quoted if it would read back as a number or a boolean.
		if value.Kind() == '"' {
			if bare := value[1 : len(value)-1]; isWord(string(bare), valueMarks) && !bare.IsValid() {
				value = bare
			}
		}
		text = append(append(text, '='), value...)
	}
	return text
}

func appendQuoted(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // The only error is invalid UTF-8, which it replaces.
	return text
}

func isWord(s, marks string) bool { return s != "" && wordLength(s, marks) == len(s) }

func wordLength(s, marks string) int {
	for i := range len(s) {
		c := s[i]
		alphanumeric := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
		if !alphanumeric && c != '_' && c != '-' && strings.IndexByte(marks, c) < 0 {
			return i
		}
	}
	return len(s)
}

// ParsePath reads a path as String prints it. A leading dot is allowed.
func ParsePath(text string) (Path, error) {
	parsed := parsedPaths.Of(text, func(text string) (parsed parsedPath) {
		parsed.Path, parsed.err = parsePath(text)
		return parsed
	})
	return parsed.Path, parsed.err
}

func parsePath(text string) (Path, error) {
	var path Path
	rest := text
	if !strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	for rest != "" {
		var err error
		if path, rest, err = parseStep(path, rest); err != nil {
			return Path{}, fmt.Errorf("field path %q: %w; paths read like spec.suspend, "+
				`spec.template.spec.containers[name=app].image or data["tls.mode"]`, text, err)
		}
	}
	return path, nil
}

func parseStep(path Path, text string) (next Path, rest string, err error) {
	switch text[0] {
	case '.':
		end := 1 + wordLength(text[1:], "/")
		if end == 1 {
			return path, "", errors.New("a field name is missing")
		}
		return path.Field(text[1:end]), text[end:], nil
	case '[':
		if next, rest, err = parseBracket(path, text[1:]); err != nil {
			return path, "", err
		}
		rest, closed := strings.CutPrefix(rest, "]")
		if !closed {
			return path, "", errors.New("a ] is missing")
		}
		return next, rest, nil
	}
	return path, "", fmt.Errorf("unexpected %q", text)
}

func parseBracket(path Path, text string) (Path, string, error) {
	if rest, setItem := strings.CutPrefix(text, "="); setItem {
		value, rest, err := cutValue(rest)
		if err != nil {
			return path, "", err
		}
		key, err := canonicalKey("v:" + string(value))
		return path.Child(key), rest, err
	}
	keys := map[string]jsontext.Value{}
	for {
		name, rest, err := cutName(text)
		if err != nil {
			return path, "", err
		}
		rest, keyed := strings.CutPrefix(rest, "=")
		switch index, err := strconv.ParseUint(name, 10, 31); {
		case keyed:
		case len(keys) == 0 && text[0] == '"':
			return path.Field(name), rest, nil
		case len(keys) == 0 && err == nil:
			return path.Child("i:" + strconv.FormatUint(index, 10)), rest, nil
		default:
			return path, "", fmt.Errorf("%q needs quotes or a value", name)
		}
		if keys[name], rest, err = cutValue(rest); err != nil {
			return path, "", err
		}
		text, keyed = strings.CutPrefix(rest, ",")
		if !keyed {
			item, err := path.Item(keys)
			return item, rest, err
		}
	}
}

func cutName(text string) (name, rest string, err error) {
	if end := wordLength(text, ""); end > 0 {
		return text[:end], text[end:], nil
	}
	value, rest, err := cutValue(text)
	if err != nil || value.Kind() != '"' || text[0] != '"' {
		return "", "", errors.New("a name is missing after [")
	}
	return name, rest, json.Unmarshal(value, &name)
}

func cutValue(text string) (jsontext.Value, string, error) {
	if end := wordLength(text, valueMarks+"+"); end > 0 {
		value := jsontext.Value(text[:end])
		if !value.IsValid() {
			value = appendQuoted(nil, text[:end])
		}
		return value, text[end:], nil
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	value, err := decoder.ReadValue()
	if err != nil {
		return nil, "", errors.New("a value is missing or its quotes are not closed")
	}
	return value.Clone(), text[decoder.InputOffset():], nil
}

// canonicalKey checks a FieldsV1 key and gives equal keys equal text.
func canonicalKey(key string) (string, error) {
	kind, body, _ := strings.Cut(key, ":")
	switch {
	case len(key) < 2:
	case kind == "f":
		return key, nil
	case kind == "i":
		if index, err := strconv.ParseUint(body, 10, 31); err == nil {
			return "i:" + strconv.FormatUint(index, 10), nil
		}
	case kind == "k" || kind == "v":
		value := jsontext.Value(body)
		err := value.Format(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true))
		if err == nil && (kind == "v" || value.Kind() == '{' && len(value) > len("{}")) {
			return kind + ":" + string(value), nil
		}
	}
	return "", fmt.Errorf("%.40q is not a field key", key)
}
