// Package config reads the YAML file in which a team keeps its policy.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/report"
)

const maxSize = 4 << 20

// Load reads a policy. Every error names the file and, where there is one, the line.
func Load(path string) (report.Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return report.Policy{}, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	var policy report.Policy
	if err = errors.Join(err, file.Close()); err == nil {
		policy, err = parse(text)
	}
	if err != nil {
		return report.Policy{}, fmt.Errorf("%s: %w", path, err)
	}
	return policy, nil
}

func parse(text []byte) (policy report.Policy, err error) {
	if len(text) > maxSize {
		return policy, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	for documents, seen := yaml.NewDecoder(bytes.NewReader(text)), false; ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return policy, nil
		case err != nil:
			return policy, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		case len(document.Content) == 0 || isNull(document.Content[0]):
			continue
		case seen:
			return policy, errorAt(&document, "a second YAML document; keep the configuration in one")
		}
		seen = true
		if err := readPolicy(document.Content[0], &policy); err != nil {
			return policy, err
		}
	}
}

func readPolicy(root *yaml.Node, policy *report.Policy) error {
	return readKeys(root, keys{
		"waivers": eachItem(func(node *yaml.Node) error {
			waiver, err := readWaiver(node)
			policy.Waivers = append(policy.Waivers, waiver)
			return err
		}),
		"managers": eachItem(func(node *yaml.Node) error {
			var m report.Manager
			if err := readKeys(node, keys{
				"name": text(&m.Name), "match": text(&m.Match), "class": text(&m.Class), "product": text(&m.Product),
			}); err != nil {
				return err
			}
			if err := m.Check(); err != nil {
				return errorAt(node, "%v", err)
			}
			policy.Managers = append(policy.Managers, m)
			return nil
		}),
		"severities": eachItem(func(node *yaml.Node) error {
			var o report.SeverityOverride
			err := readKeys(node, keys{
				"rule": oneOf(&o.Rule, ruleIDs()), "verdict": oneOf(&o.Verdict, report.Verdicts()),
				"severity": oneOf(&o.Severity, report.Severities()),
			})
			policy.Severities = append(policy.Severities, o)
			if err == nil && (o.Severity == "" || o.Rule == "" && o.Verdict == "") {
				return errorAt(node, "an override needs a severity, and a rule or a verdict")
			}
			return err
		}),
		"aliases": func(node *yaml.Node) error { return readAliases(node, policy) },
		"teamLabel": func(node *yaml.Node) error {
			if err := text(&policy.TeamLabel)(node); err != nil || policy.TeamLabel == "" || len(validation.IsQualifiedName(policy.TeamLabel)) == 0 {
				return err
			}
			return errorAt(node, "%q is not a label's key", policy.TeamLabel)
		},
	})
}

func ruleIDs() (ids []string) {
	for _, rule := range slices.Concat(report.Rules(), report.Effects()) {
		if !slices.Contains(ids, rule.ID) {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}

func readWaiver(node *yaml.Node) (*report.Waiver, error) {
	w := &report.Waiver{}
	err := readKeys(node, keys{
		"id": matcher(&w.ID), "rule": matcher(&w.Rule), "cluster": matcher(&w.Cluster), "namespace": matcher(&w.Namespace), "kind": matcher(&w.Kind),
		"name": matcher(&w.Name), "manager": matcher(&w.Manager), "field": matcher(&w.Field),
		"reason": text(&w.Reason), "approver": text(&w.Approver), "ticket": text(&w.Ticket), "expires": date(&w.Expires),
	})
	switch {
	case err != nil:
		return nil, err
	case w.Reason == "":
		return nil, errorAt(node, "a waiver needs a reason")
	case w.String() == "":
		return nil, errorAt(node, "a waiver needs an id, rule, cluster, namespace, kind, name, manager or field to match")
	case w.Rule != "" && !slices.ContainsFunc(ruleIDs(), w.Rule.Matches):
		return nil, errorAt(node, "no rule is called %q; `fluxaudit rules` lists them", w.Rule)
	}
	return w, nil
}

func readAliases(node *yaml.Node, policy *report.Policy) error {
	policy.Aliases = map[string]string{}
	return eachMember(node, func(key, value *yaml.Node) error {
		var alias string
		if err := text(&alias)(value); err != nil {
			return err
		}
		if alias == "" || slices.Contains(slices.Collect(maps.Values(policy.Aliases)), alias) {
			return errorAt(value, "each context needs an alias of its own")
		}
		policy.Aliases[key.Value] = alias
		return nil
	})
}
