package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// reader stores one node's value, or says what is wrong with it.
type reader func(*yaml.Node) error

// keys has a reader for each key that a mapping may hold.
type keys map[string]reader

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// eachMember visits a mapping's members. Those that it merges in come first, so that its own win.
func eachMember(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	const mostMerges = 8
	var mappings []*yaml.Node
	for next := resolved(node); next != nil && !isNull(next); {
		if next.Kind != yaml.MappingNode || len(mappings) > mostMerges {
			return errorAt(next, "expected keys with values here")
		}
		mappings, next = append(mappings, next), mergedInto(next)
	}
	for _, mapping := range slices.Backward(mappings) {
		seen := map[string]bool{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			key := pair[0]
			if seen[key.Value] {
				return errorAt(key, "%.100q is given twice", key.Value)
			}
			seen[key.Value] = true
			if key.Tag == "!!merge" {
				continue
			}
			if err := visit(key, resolved(pair[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func mergedInto(mapping *yaml.Node) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Tag == "!!merge" {
			return resolved(pair[1])
		}
	}
	return nil
}

func readKeys(node *yaml.Node, known keys) error {
	return eachMember(node, func(key, value *yaml.Node) error {
		if read := known[key.Value]; read != nil {
			return read(value)
		}
		return errorAt(key, "unknown key %.100q; the keys here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	})
}

func eachItem(read reader) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.SequenceNode && !isNull(node) {
			return errorAt(node, "expected a list here, with a dash before each item")
		}
		for _, item := range node.Content {
			if err := read(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// text takes a scalar as it was typed, so that a ticket 0042 or a namespace no stays what it is.
func text[S ~string](into *S) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode {
			return errorAt(node, "expected a single value here")
		}
		if !isNull(node) {
			*into = S(strings.TrimSpace(node.Value))
		}
		return nil
	}
}

// matcher refuses an empty value, which would widen a waiver unnoticed, as when a template's variable was not set.
func matcher[S ~string](into *S) reader {
	return func(node *yaml.Node) error {
		if err := text(into)(node); err != nil || *into != "" {
			return err
		}
		return errorAt(node, "this key has no value; give it one, or leave it out to match anything")
	}
}

func oneOf[S ~string](into *S, allowed []S) reader {
	return func(node *yaml.Node) error {
		if err := text(into)(node); err != nil {
			return err
		}
		*into = S(strings.ToLower(string(*into)))
		if !slices.Contains(allowed, *into) {
			return errorAt(node, "%.100q is not one of %v", node.Value, allowed)
		}
		return nil
	}
}
