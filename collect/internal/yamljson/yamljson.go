// Package yamljson converts YAML to JSON within limits on depth and on what aliases expand to.
// sigs.k8s.io/yaml is nearly as fast (BenchmarkConvert), but cannot be given those limits.
package yamljson

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// MaxExpansion bounds how many bytes aliases may add to one document.
const MaxExpansion = 8 << 20

// ErrLimit marks an error that comes from a limit and not from the syntax.
var ErrLimit = errors.New("the limit")

// Parse reads one document. Its root is nil if it holds only comments.
func Parse(text []byte) (root *yaml.Node, err error) {
	if jsonstream.HasTooManyValues(text) {
		return nil, fmt.Errorf("a YAML document has more than %w of %d values", ErrLimit, jsonstream.MaxValues)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, Describe(err, text)
	}
	if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
		return nil, nil
	}
	return document.Content[0], nil
}

// Describe words a parser's error on a text, which may be nil, without quoting it.
func Describe(err error, text []byte) error {
	if strings.Contains(err.Error(), "exceeded max depth") {
		return errTooDeep
	}
	return redact.YAML(err, text)
}

var errTooDeep = fmt.Errorf("nested deeper than %w of %d levels", ErrLimit, jsonstream.MaxDepth)

// Convert returns the JSON of a node, which was parsed from a text of that size.
func Convert(node *yaml.Node, size int) ([]byte, error) {
	// JSON's escapes and quotes can make honest text a few times longer.
	c := converter{text: make([]byte, 0, size), limit: 6*size + MaxExpansion}
	err := c.value(node, 0)
	return c.text, err
}

type converter struct {
	text  []byte
	limit int
	// visits counts nodes, since merges of empty maps add work and no bytes.
	visits int
}

func (c *converter) check(depth int) error {
	c.visits++
	switch {
	case depth > jsonstream.MaxDepth:
		return errTooDeep
	case len(c.text) > c.limit || c.visits > c.limit:
		return fmt.Errorf("YAML aliases expand past %w of %d MiB", ErrLimit, MaxExpansion>>20)
	}
	return nil
}

func (c *converter) value(node *yaml.Node, depth int) (err error) {
	if err := c.check(depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		c.text = append(c.text, '{')
		err = c.members(node, depth+1, nil)
		c.text = append(c.text, '}')
	case yaml.SequenceNode:
		c.text = append(c.text, '[')
		for i := 0; i < len(node.Content) && err == nil; i++ {
			c.separate()
			err = c.value(node.Content[i], depth+1)
		}
		c.text = append(c.text, ']')
	default:
		c.scalar(node)
	}
	return err
}

// members writes a mapping's members, less those that the mapping which merges it has set.
func (c *converter) members(node *yaml.Node, depth int, set map[string]bool) error {
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag == "!!merge" {
			merged = append(merged, value)
		} else if !set[key.Value] {
			c.separate()
			c.quote(key.Value)
			c.text = append(c.text, ':')
			if err := c.value(value, depth); err != nil {
				return err
			}
		}
	}
	if set == nil && merged != nil {
		set = map[string]bool{}
	}
	for i := 0; set != nil && i < len(node.Content); i += 2 {
		c.visits++
		set[node.Content[i].Value] = true
	}
	return c.merge(merged, depth, set)
}

func (c *converter) merge(sources []*yaml.Node, depth int, set map[string]bool) error {
	for _, source := range sources {
		err := c.check(depth)
		switch {
		case err != nil:
		case source.Kind == yaml.AliasNode:
			err = c.merge([]*yaml.Node{source.Alias}, depth+1, set)
		case source.Kind == yaml.SequenceNode:
			err = c.merge(source.Content, depth+1, set)
		default:
			err = c.members(source, depth+1, set)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) separate() {
	if last := c.text[len(c.text)-1]; last != '{' && last != '[' {
		c.text = append(c.text, ',')
	}
}

func (c *converter) scalar(node *yaml.Node) {
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		c.text = append(c.text, "null"...)
	case tag == "!!bool" && node.Value != "" && node.Value[0]|0x20 == 't':
		c.text = append(c.text, "true"...)
	case tag == "!!bool":
		c.text = append(c.text, "false"...)
	case (tag == "!!int" || tag == "!!float") && jsontext.Value(node.Value).IsValid():
		c.text = append(c.text, node.Value...)
	default:
		c.quote(node.Value)
	}
}

func (c *converter) quote(s string) {
	c.text, _ = jsontext.AppendQuote(c.text, s) // The only error is invalid UTF-8, which it replaces.
}
