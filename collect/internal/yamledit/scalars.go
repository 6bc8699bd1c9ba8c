package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Scalar is one value of a file. It may be inside a block of text that is YAML itself, such as a patch.
type Scalar struct {
	Value string
	// Document is the innermost one, and Keys lead from that to the value. Lists add no key.
	Document Document
	Keys     []string
	// Outer is the block that holds that document, or nil.
	Outer *Scalar
	// Line and LastLine are the file's.
	Line, LastLine int
	// IsBlock is set for a text of several lines, and HoldsYAML if its own scalars follow it.
	IsBlock, HoldsYAML bool

	// column is the byte of its line at which Value stands as it is, or -1.
	column   int
	isQuoted bool
}

// Key returns the last of its keys.
func (s *Scalar) Key() string {
	if len(s.Keys) == 0 {
		return ""
	}
	return s.Keys[len(s.Keys)-1]
}

// CanChange reports whether the value is written as it is, with no escape or fold.
func (s *Scalar) CanChange() bool { return s.column >= 0 }

// Scalars returns every value of the file, in order.
func (f *File) Scalars() (all []*Scalar) {
	for _, document := range f.Documents {
		all = f.appendScalars(all, document.Root, Scalar{Document: document})
	}
	return all
}

func (f *File) appendScalars(all []*Scalar, node *yaml.Node, at Scalar) []*Scalar {
	if node.Kind == yaml.ScalarNode {
		return f.appendScalar(all, node, at)
	}
	keys := at.Keys
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			at.Keys = append(slices.Clip(keys), child.Value)
		} else {
			all = f.appendScalars(all, child, at)
		}
	}
	return all
}

func (f *File) appendScalar(all []*Scalar, node *yaml.Node, s Scalar) []*Scalar {
	if node.Line > len(f.lines) {
		return all
	}
	s.Value, s.Line, s.column = node.Value, node.Line, -1
	s.IsBlock, s.isQuoted = node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0, node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if !s.IsBlock {
		s.column = f.columnOf(node)
	}
	s.LastLine = s.Line
	if s.column < 0 && s.Value != "" {
		s.LastLine = f.endOfBlock(s.Line, indentOf(f.lines[s.Line-1]), false)
	}
	all = append(all, &s)
	if node.Style&yaml.LiteralStyle == 0 {
		return all
	}
	inner := Parse(s.Value)
	if len(inner.Documents) == 0 || inner.Documents[0].Root.Kind == yaml.ScalarNode {
		return all
	}
	s.HoldsYAML = true
	for _, nested := range inner.Scalars() {
		if s.Line+nested.Line > len(f.lines) {
			break
		}
		indent, standsThere := strings.CutSuffix(f.Line(s.Line+nested.Line), inner.Line(nested.Line))
		if !standsThere {
			nested.column = -1
		} else if nested.CanChange() {
			nested.column += len(indent)
		}
		nested.Line, nested.LastLine, nested.Outer = s.Line+nested.Line, s.Line+nested.LastLine, cmp.Or(nested.Outer, &s)
		all = append(all, nested)
	}
	return all
}

// columnOf looks past an anchor, a tag and a quote.
func (f *File) columnOf(node *yaml.Node) int {
	line := f.Line(node.Line)
	letters := []rune(line)
	at := len(string(letters[:min(node.Column-1, len(letters))]))
	for at < len(line) && (line[at] == '&' || line[at] == '!') {
		_, rest, _ := strings.Cut(line[at:], " ")
		at = len(line) - len(strings.TrimLeft(rest, " "))
	}
	closing := ""
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && at < len(line) {
		closing, at = line[at:at+1], at+1
	}
	if !strings.HasPrefix(line[at:], node.Value+closing) || node.Value+closing == "" {
		return -1
	}
	return at
}

// Replacement is a new text for a scalar that can change. With Quote, it gets quotes if it has none.
type Replacement struct {
	*Scalar
	Text  string
	Quote bool
}

// Replace returns the file's text with other values. Each scalar keeps its style.
func (f *File) Replace(replacements ...Replacement) string {
	lines := slices.Clone(f.lines)
	slices.SortFunc(replacements, func(a, b Replacement) int { return b.column - a.column })
	for _, r := range replacements {
		if r.Quote && !r.isQuoted {
			r.Text = inline(r.Text, yaml.DoubleQuotedStyle)
		}
		line := lines[r.Line-1]
		lines[r.Line-1] = line[:r.column] + r.Text + line[r.column+len(r.Value):]
	}
	return strings.Join(lines, "")
}
