package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// NewItem returns the path of an item to add at the end of a list.
func NewItem(list snapshot.Path) snapshot.Path { return list.Child("i:-1") }

// Nest returns the value inside the maps and list items that the steps name.
func Nest(steps []snapshot.Path, value any) any {
	for _, step := range slices.Backward(steps) {
		if !step.IsItem() {
			value = map[string]any{step.Name(): value}
			continue
		}
		if item, isMap := value.(map[string]any); isMap {
			for name, text := range step.ItemKeys() {
				var key any
				_ = utiljson.Unmarshal(text, &key) // A path's keys are JSON.
				item[name] = key
			}
		}
		value = []any{value}
	}
	return value
}

// entry is a member of a mapping or an item of a list, with what holds it.
type entry struct {
	holder, key, value *yaml.Node
}

// Set returns the file's text with the value at a field of a document or, for nil, without the field. It fails on a layout that it cannot keep.
func (f *File) Set(document Document, field snapshot.Path, value any) (text string, done bool) {
	steps, node := field.Steps(), document.Root
	var found []entry
	for _, step := range steps {
		next := child(node, step)
		if next.value == nil {
			break
		}
		found, node = append(found, next), next.value
	}
	switch rest := steps[len(found):]; {
	case value == nil && len(rest) > 0, node.Kind == yaml.AliasNode && len(rest) > 0:
		return "", false
	case value == nil:
		return f.remove(found)
	case len(found) > 0 && (len(rest) == 0 || len(node.Content) == 0):
		return f.overwrite(found[len(found)-1], Nest(rest, value))
	case rest[0].IsItem() != (node.Kind == yaml.SequenceNode):
		return "", false
	default:
		return f.insert(node, Nest(rest, value))
	}
}

func child(node *yaml.Node, step snapshot.Path) entry {
	if !step.IsItem() {
		key, value := member(node, step.Name())
		return entry{node, key, value}
	}
	for _, item := range node.Content {
		var decoded any
		if node.Kind == yaml.SequenceNode && step.ItemKeys() != nil && item.Decode(&decoded) == nil && values.IsItem(decoded, step) {
			return entry{node, nil, item}
		}
	}
	return entry{}
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// linesOf returns the first and the last line of an entry of a block.
func (f *File) linesOf(e entry) (first, last int) {
	if e.key == nil {
		return e.value.Line, f.endOfBlock(e.value.Line, e.holder.Column-1, false)
	}
	return e.key.Line, f.endOfBlock(e.key.Line, e.key.Column-1, e.value.Kind == yaml.SequenceNode)
}

// endOfBlock returns the last line that is indented under a line. A list's dashes may stand at its key's own indentation.
func (f *File) endOfBlock(first, indent int, isList bool) int {
	last := first
	for number := first + 1; number <= len(f.lines); number++ {
		text, own := strings.TrimSpace(f.lines[number-1]), indentOf(f.lines[number-1])
		switch {
		case text == "" || text[0] == '#' && own <= indent:
		case own > indent || isList && own == indent && (text == "-" || strings.HasPrefix(text, "- ")):
			last = number
		default:
			return last
		}
	}
	return last
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func (f *File) remove(found []entry) (string, bool) {
	e := found[len(found)-1]
	if isOnly := len(e.holder.Content) == 1 || e.key != nil && len(e.holder.Content) == 2; isOnly && len(found) > 1 {
		return f.remove(found[:len(found)-1])
	}
	first, last := f.linesOf(e)
	if isFlow(e.holder) {
		return "", false
	}
	if e.key == nil || indentOf(f.lines[first-1]) == e.key.Column-1 {
		return f.splice(first, last, "", ""), true
	}
	// The key follows its item's dash, which moves to the next key.
	next := e.holder.Content[2].Line
	return f.splice(first, next, f.Line(first)[:e.key.Column-1], f.Line(next)[e.key.Column-1:]), true
}

func (f *File) overwrite(e entry, value any) (string, bool) {
	old := &Scalar{Value: e.value.Value, Line: e.value.Line, column: f.columnOf(e.value)}
	text := inline(value, 0)
	isScalar := e.value.Kind == yaml.ScalarNode && e.value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0
	switch value.(type) {
	case map[string]any, []any:
	default:
		if isScalar && old.CanChange() && !strings.Contains(values.Text(value), "\n") {
			if e.value.Style != 0 && e.value.Style != yaml.TaggedStyle {
				old.Value, old.column = "'"+old.Value+"'", old.column-1
			}
			return f.Replace(Replacement{Scalar: old, Text: text}), true
		}
	}
	if isFlow(e.holder) || e.key == nil {
		return "", false
	}
	first, last := f.linesOf(e)
	block := Block(map[string]any{e.key.Value: value})
	if _, comment, commented := strings.Cut(f.Line(first), " #"); commented && (!isScalar || e.value.LineComment != "") {
		block = strings.Replace(block, "\n", " #"+comment+"\n", 1)
	}
	return f.splice(first, last, f.Line(first)[:e.key.Column-1], block), true
}

// insert adds the members of a map, or the items of a list, at the end of one that is not empty.
func (f *File) insert(into *yaml.Node, value any) (string, bool) {
	if isFlow(into) {
		text, last := inline(value, yaml.FlowStyle), into.Content[len(into.Content)-1]
		at := &Scalar{Line: into.Line, column: len(string([]rune(f.Line(into.Line))[:into.Column]))}
		if into.Kind == yaml.SequenceNode && last.Kind != yaml.ScalarNode {
			return "", false // The order of such items may matter, and their end is not known.
		}
		return f.Replace(Replacement{Scalar: at, Text: text[1:len(text)-1] + ", "}), true
	}
	e := entry{holder: into, value: into.Content[len(into.Content)-1]}
	if into.Kind == yaml.MappingNode {
		e.key = into.Content[len(into.Content)-2]
	}
	_, last := f.linesOf(e)
	return f.splice(last+1, last, strings.Repeat(" ", into.Column-1), Block(value)), true
}

// splice puts a block in place of some lines. Its first line follows the lead, and its others are indented as far.
func (f *File) splice(first, last int, lead, block string) string {
	ending := "\n"
	if strings.HasSuffix(f.lines[0], "\r\n") {
		ending = "\r\n"
	}
	var text strings.Builder
	for _, line := range f.lines[:first-1] {
		text.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			text.WriteString(ending)
		}
	}
	for line := range strings.Lines(block) {
		text.WriteString(strings.TrimRight(lead+line, " \n") + ending)
		lead = strings.Repeat(" ", len(lead))
	}
	return text.String() + strings.Join(f.lines[last:], "")
}

// Block writes a value in YAML's block style.
func Block(value any) string { return encode(value, 0) }

func inline(value any, style yaml.Style) string {
	return strings.TrimSuffix(encode(value, style), "\n")
}

func encode(value any, style yaml.Style) string {
	var node yaml.Node
	var text strings.Builder
	_ = node.Encode(value) // It holds only what JSON does.
	node.Style |= style
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(&node)
	return text.String()
}
