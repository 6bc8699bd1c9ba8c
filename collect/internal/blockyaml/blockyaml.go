// Package blockyaml parses a manifest as Kubernetes does. It reads the plain block style that Helm's releases hold by itself,
// over 20 times as fast as the library (see BenchmarkParse), which would take most of the time that reading releases does.
// Anything else goes to sigs.k8s.io/yaml, as in Helm: that reads yes and on as switches, and package yamljson does not.
package blockyaml

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Parse returns a document's top-level map, which is nil if it holds only comments. Its error quotes nothing.
// The next call uses its maps again.
func (p *Parser) Parse(text string) (map[string]any, error) {
	if members, simple := p.parseSimple(text); simple {
		return members, nil
	}
	if jsonstream.HasTooManyValues([]byte(text)) {
		return nil, fmt.Errorf("it has more than the limit of %d values", jsonstream.MaxValues)
	}
	return parseAny(text)
}

func parseAny(text string) (members map[string]any, err error) {
	converted, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, redact.YAML(err, []byte(text))
	}
	if utiljson.Unmarshal(converted, &members) != nil {
		return nil, errors.New("it is not a map")
	}
	return members, nil
}

// Parser reads block maps, block lists, literal blocks and one-line scalars. Its zero value is ready.
type Parser struct {
	rest string
	// line is the present one, without its indent. The indent is -1 at the end.
	line   string
	indent int
	gaveUp bool
	values int
	// maps outlast a document, which has taken the first used of them.
	maps []map[string]any
	used int
}

func (p *Parser) parseSimple(text string) (map[string]any, bool) {
	for i := range len(text) {
		if c := text[i]; c != '\n' && c-' ' >= 0x7f-' ' {
			return nil, false
		}
	}
	*p = Parser{rest: text, maps: p.maps}
	p.advance()
	if p.indent < 0 {
		return nil, !p.gaveUp
	}
	members := p.mapping(0, 0)
	return members, !p.gaveUp && p.indent < 0
}

// advance goes to the next line that is neither empty nor a comment.
func (p *Parser) advance() {
	for p.rest != "" && !p.gaveUp {
		line, rest, _ := strings.Cut(p.rest, "\n")
		p.rest, p.line = rest, strings.TrimLeft(line, " ")
		if p.line != "" && p.line[0] != '#' {
			p.indent, p.line, p.values = len(line)-len(p.line), strings.TrimRight(p.line, " "), p.values+1
			return
		}
	}
	p.indent = -1
}

func (p *Parser) giveUp() any {
	p.gaveUp, p.indent = true, -1
	return nil
}

func isItem(line string) bool { return line == "-" || strings.HasPrefix(line, "- ") }

func (p *Parser) block(depth int) any {
	switch {
	case depth > jsonstream.MaxDepth/2 || p.values > jsonstream.MaxValues:
		return p.giveUp()
	case isItem(p.line):
		return p.list(p.indent, depth)
	}
	return p.mapping(p.indent, depth)
}

// cutKey splits "key: value". It takes a plain key that reads as text.
func cutKey(line string) (key, value string, found bool) {
	key, value, found = strings.Cut(line, ":")
	if value != "" && value[0] != ' ' {
		key, value, found = strings.Cut(line, ": ")
		if !found {
			key, found = strings.CutSuffix(line, ":")
		}
	}
	const longestKey = 1000
	return key, strings.TrimLeft(value, " "), found && key != "" && key != "<<" && len(key) < longestKey && key[len(key)-1] != ' ' && isText(key)
}

func (p *Parser) mapping(indent, depth int) map[string]any {
	members := p.newMap()
	for p.indent == indent {
		key, value, found := cutKey(p.line)
		if _, repeated := members[key]; !found || repeated {
			p.giveUp()
		} else if value != "" {
			members[key] = p.scalar(value, indent)
		} else {
			members[key] = p.below(indent, depth)
		}
	}
	if p.indent > indent {
		p.giveUp()
	}
	return members
}

// below reads the value of a key that has none on its own line.
func (p *Parser) below(indent, depth int) any {
	p.advance()
	if p.indent > indent || p.indent == indent && isItem(p.line) {
		return p.block(depth + 1)
	}
	return nil
}

func (p *Parser) list(indent, depth int) (items []any) {
	for p.indent == indent && isItem(p.line) {
		content := strings.TrimLeft(p.line[1:], " ")
		if _, _, isMap := cutKey(content); isMap || isItem(content) {
			p.indent, p.line = indent+len(p.line)-len(content), content
			items = append(items, p.block(depth+1))
		} else {
			items = append(items, p.scalar(content, indent))
		}
	}
	if p.indent > indent {
		p.giveUp()
	}
	return items
}

// scalar reads the value that ends the present line, and goes past it.
func (p *Parser) scalar(text string, indent int) (value any) {
	switch inner := text[min(1, len(text)):max(len(text)-1, min(1, len(text)))]; {
	case text == "":
		return p.giveUp()
	case text == "|" || text == "|-":
		value = p.literal(indent, text == "|")
	case text == "{}":
		value = p.newMap()
	case text == "[]":
		value = []any{}
	case text[0] == '{' || text[0] == '[':
		value = p.flow(text)
	case text == "true" || text == "false":
		value = text == "true"
	case text == "null":
	case len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] && !strings.ContainsAny(inner, `\`+text[:1]):
		value = inner
	case isText(text):
		value = text
	default:
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil || strconv.FormatInt(number, 10) != text {
			return p.giveUp()
		}
		value = number
	}
	p.advance()
	return value
}

// isText reports whether a plain scalar is certainly a string, and all of the text.
func isText(text string) bool {
	if strings.IndexByte(text, ' ') >= 0 && (strings.Contains(text, ": ") || strings.Contains(text, " #")) || text[len(text)-1] == ':' ||
		strings.HasPrefix(text, "---") {
		return false
	}
	switch first := text[0]; {
	case first|0x20 >= 'a' && first|0x20 <= 'z':
		return len(text) > len("false") || !slices.ContainsFunc(keywords, func(word string) bool { return strings.EqualFold(word, text) })
	case first == '/' || first == '$' || first == '_':
		return true
	case first == '-' && strings.HasPrefix(text, "--"):
		return true
	case first >= '0' && first <= '9':
		// A letter that no number or date has, or a second dot, as in 100m and 1.2.3.
		return strings.ContainsAny(text, "GKMgikmnsuv%/") || strings.Count(text, ".") > 1
	}
	return false
}

// keywords are what YAML 1.1 reads as a boolean or as null.
var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// literal reads the lines of a | block.
func (p *Parser) literal(parentIndent int, endsWithNewline bool) any {
	indent := len(p.rest) - len(strings.TrimLeft(p.rest, " "))
	if indent <= parentIndent || indent == len(p.rest) || p.rest[indent] == '\n' {
		return p.giveUp()
	}
	var text strings.Builder
	for margin := p.rest[:indent]; p.rest != ""; {
		line, rest, ended := strings.Cut(p.rest, "\n")
		content, within := strings.CutPrefix(line, margin)
		if !within && strings.TrimLeft(line, " ") != "" {
			break
		} else if !ended || !within && line != "" {
			return p.giveUp()
		}
		text.WriteString(content)
		text.WriteByte('\n')
		p.rest = rest
	}
	if endsWithNewline {
		return strings.TrimRight(text.String(), "\n") + "\n"
	}
	return strings.TrimRight(text.String(), "\n")
}

func (p *Parser) newMap() map[string]any {
	if p.used == len(p.maps) {
		p.maps = append(p.maps, nil)
	}
	// A map that has grown stays slow to walk.
	const small = 8
	if members := p.maps[p.used]; members != nil && len(members) <= small {
		clear(members)
	} else {
		p.maps[p.used] = map[string]any{}
	}
	p.used++
	return p.maps[p.used-1]
}
