package redact

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	lineNumber    = regexp.MustCompile(`(?:yaml:|errors:\n ) line (\d{1,9}):`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// YAML words an error of a YAML library as "line 3: a key is given twice". text, which may be nil, is what was parsed.
func YAML(err error, text []byte) error {
	words, known := recognise(err.Error(), yamlPhrases)
	if !known {
		words = "it is not valid YAML"
	}
	if line := lineNumber.FindStringSubmatch(err.Error()); line != nil {
		return Safe(errors.New("line " + line[1] + ": " + words))
	}
	if anchor := unknownAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		if before, _, found := bytes.Cut(text, []byte("*"+anchor[1])); found {
			words = "line " + strconv.Itoa(bytes.Count(before, []byte("\n"))+1) + ": " + words
		}
	}
	return Safe(errors.New(words))
}

// YAMLFault parses a file that another library has refused, and returns its first fault with the line, or nil.
// Those libraries give no line, or count from the start of a document.
func YAMLFault(text []byte) error {
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return YAML(err, text)
		}
		if err := keyFault(&document); err != nil {
			return err
		}
	}
}

func keyFault(node *yaml.Node) error {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			line := "line " + strconv.Itoa(child.Line)
			if child.Kind == yaml.MappingNode || child.Kind == yaml.SequenceNode {
				return Safe(errors.New(line + ": a map or a list stands where a key should; put a value that starts with { in quotes"))
			}
			if seen[child.Value] && child.Tag != "!!merge" {
				return Safe(errors.New(line + ": a key is given twice"))
			}
			seen[child.Value] = true
		}
		if err := keyFault(child); err != nil {
			return err
		}
	}
	return nil
}
