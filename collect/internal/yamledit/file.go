// Package yamledit changes single values of a YAML file as text, so that its comments, order and indentation stay.
package yamledit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// File is a text with those of its documents that parse.
type File struct {
	Documents []Document
	// lines keep their endings.
	lines []string
}

// Document is one object of a file. Its names are empty if it has none.
type Document struct {
	APIVersion, Kind, Namespace, Name string
	Root                              *yaml.Node
}

// Parse reads up to the first document that is no YAML.
func Parse(text string) *File {
	f := &File{lines: slices.Collect(strings.Lines(text))}
	if strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") || !utf8.ValidString(text) {
		return f // YAML would count its lines in another way.
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		if decoder.Decode(&node) != nil {
			return f
		}
		if len(node.Content) == 0 {
			continue
		}
		root := node.Content[0]
		f.Documents = append(f.Documents, Document{
			textAt(root, "apiVersion"), textAt(root, "kind"), textAt(root, "metadata", "namespace"), textAt(root, "metadata", "name"), root,
		})
	}
}

// member returns a mapping's key and value, or nils.
func member(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func textAt(node *yaml.Node, names ...string) string {
	for _, name := range names {
		_, node = member(node, name)
	}
	if node == nil {
		return ""
	}
	return node.Value
}

// LineOf returns the line of the deepest of these nested keys that the document has.
func (d Document) LineOf(names ...string) int {
	line, node := d.Root.Line, d.Root
	for _, name := range names {
		key, value := member(node, name)
		if key == nil {
			break
		}
		line, node = key.Line, value
	}
	return line
}

// Line returns a line without its ending. The first is 1.
func (f *File) Line(number int) string { return strings.TrimRight(f.lines[number-1], "\r\n") }
