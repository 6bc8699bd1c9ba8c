// Package config reads the YAML file in which a team keeps its policy.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const maxSize = 4 << 20

// file is the configuration as written. A value is a node, so that it keeps its line, and its text as typed: a ticket 0042, a namespace no.
type file struct {
	Waivers    []waiver             `yaml:"waivers"`
	Managers   []manager            `yaml:"managers"`
	Severities []override           `yaml:"severities"`
	Aliases    map[string]yaml.Node `yaml:"aliases"`
	TeamLabel  yaml.Node            `yaml:"teamLabel"`
	Expected   []yaml.Node          `yaml:"expected"`
	Retired    []yaml.Node          `yaml:"retired"`
	Require    requirements         `yaml:"requireOfWaivers"`
}

type requirements struct {
	Approver, Ticket yaml.Node
	LongestLife      yaml.Node `yaml:"longestLife"`
}

type waiver struct {
	ID, Rule, Cluster, Namespace, Kind, Name, Manager, Field, User yaml.Node
	Reason, Author, Approver, Ticket, Expires                      yaml.Node
	ChangesUntil                                                   yaml.Node `yaml:"changesUntil"`
}

type manager struct{ Name, Match, Class, Product yaml.Node }

type override struct{ Rule, Verdict, Severity yaml.Node }

// Read reads a policy that may name those rules. An error names the line, where there is one.
func Read(r io.Reader, ruleIDs []string) (Policy, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return Policy{}, errors.New(redact.Error(err))
	} else if len(text) > maxSize {
		return Policy{}, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	documents.KnownFields(true)
	var written *file
	for {
		var next *file
		switch err := documents.Decode(&next); {
		case errors.Is(err, io.EOF):
			values := reader{ruleIDs: ruleIDs}
			policy := values.policy(cmp.Or(written, &file{}))
			return policy, values.err
		case err != nil:
			return Policy{}, describe(err, text)
		case next != nil && written != nil:
			return Policy{}, errors.New("it has a second YAML document; keep the configuration in one")
		}
		written = cmp.Or(next, written)
	}
}

var (
	unknownKey = regexp.MustCompile(`line (\d+): field .* not found in type config\.(\w+)`)
	plainKey   = regexp.MustCompile(`line \d+: field ([a-zA-Z]{1,20}) not found`)
	wrongShape = regexp.MustCompile(`line (\d+): cannot unmarshal .* into (\[\])?(config|map|yaml)`)
)

func describe(err error, text []byte) error {
	if key := unknownKey.FindStringSubmatch(err.Error()); key != nil {
		var known []string
		for _, shape := range []reflect.Type{reflect.TypeFor[file](), reflect.TypeFor[waiver](), reflect.TypeFor[manager](),
			reflect.TypeFor[override](), reflect.TypeFor[requirements]()} {
			for field := range shape.Fields() {
				if shape.Name() == key[2] {
					known = append(known, cmp.Or(field.Tag.Get("yaml"), strings.ToLower(field.Name)))
				}
			}
		}
		name := "" // Anything longer than a word may be a line of another file, pasted by mistake.
		if plain := plainKey.FindStringSubmatch(key[0]); plain != nil {
			name = " " + strconv.Quote(plain[1])
		}
		return fmt.Errorf("line %s: unknown key%s; the keys here are %s", key[1], name, strings.Join(known, ", "))
	}
	switch shape := wrongShape.FindStringSubmatch(err.Error()); {
	case shape == nil:
		return redact.YAML(err, text)
	case shape[2] != "":
		return fmt.Errorf("line %s: expected a list here, with a dash before each item", shape[1])
	default:
		return fmt.Errorf("line %s: expected keys with values here", shape[1])
	}
}
