package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// reader checks the file's values. It keeps its first error, so that reading them is a list of steps.
type reader struct {
	ruleIDs []string
	err     error
	// line is the first one of the item that is being read.
	line int
}

func (r *reader) failAt(line int, format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf("line %d: %w", max(line, 1), fmt.Errorf(format, args...)))
}

func (r *reader) text(node yaml.Node) string {
	if node.IsZero() {
		return ""
	}
	if r.line == 0 || node.Line < r.line {
		r.line = node.Line
	}
	if node.Kind == yaml.AliasNode {
		node = *node.Alias
	}
	if node.Kind != yaml.ScalarNode {
		r.failAt(node.Line, "expected a single value here")
	}
	if node.ShortTag() == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

// pattern refuses an empty value, which would widen a waiver unnoticed, as when a template's variable was not set.
func (r *reader) pattern(node yaml.Node) model.Pattern {
	text := r.text(node)
	if text == "" && !node.IsZero() {
		r.failAt(node.Line, "this key has no value; give it one, or leave it out to match anything")
	}
	return model.Pattern(text)
}

func oneOf[S ~string](r *reader, node yaml.Node, allowed []S) S {
	value := S(strings.ToLower(r.text(node)))
	if !node.IsZero() && !slices.Contains(allowed, value) {
		r.failAt(node.Line, "%.100q is not one of %v", value, allowed)
	}
	return value
}

func (r *reader) policy(f *file) (policy Policy) {
	policy.Waivers, policy.LongestWaiver = r.waivers(f)
	for _, written := range f.Managers {
		r.line = 0
		m := Manager{Name: r.text(written.Name), Match: r.text(written.Match), Class: r.text(written.Class), Product: r.text(written.Product)}
		if err := m.Check(); err != nil {
			r.failAt(r.line, "%w", err)
		}
		policy.Managers = append(policy.Managers, m)
	}
	for _, written := range f.Severities {
		r.line = 0
		o := SeverityOverride{
			Rule: oneOf(r, written.Rule, r.ruleIDs), Verdict: oneOf(r, written.Verdict, model.Verdicts()),
			Severity: oneOf(r, written.Severity, model.Severities()),
		}
		if o.Severity == "" || o.Rule == "" && o.Verdict == "" {
			r.failAt(r.line, "an override needs a severity, and a rule or a verdict")
		}
		policy.Severities = append(policy.Severities, o)
	}
	for _, written := range f.Expected {
		name := r.text(written)
		if name == "" || strings.ContainsAny(name, "*?") {
			r.failAt(written.Line, "an expected cluster needs its whole name: a glob cannot tell which one is missing")
		}
		policy.Expected = append(policy.Expected, name)
	}
	for _, written := range f.Retired {
		policy.Retired = append(policy.Retired, r.pattern(written))
	}
	policy.Aliases, policy.TeamLabel = r.aliases(f.Aliases), r.text(f.TeamLabel)
	if policy.TeamLabel != "" && len(validation.IsQualifiedName(policy.TeamLabel)) > 0 {
		r.failAt(f.TeamLabel.Line, "%.100q is not a label's key", policy.TeamLabel)
	}
	return policy
}

func (r *reader) waivers(f *file) (waivers []*model.Waiver, longestLife time.Duration) {
	if typed := r.text(f.Require.LongestLife); typed != "" {
		var err error
		if longestLife, err = words.ParseAge(typed); err != nil {
			r.failAt(f.Require.LongestLife.Line, "%w", err)
		}
	}
	switches := []string{"true", "false"}
	needsApprover, needsTicket := oneOf(r, f.Require.Approver, switches) == "true", oneOf(r, f.Require.Ticket, switches) == "true"
	for _, written := range f.Waivers {
		w := r.waiver(written)
		switch {
		case needsApprover && w.Approver == "":
			r.failAt(r.line, "this waiver has no approver, and requireOfWaivers asks for one")
		case needsTicket && w.Ticket == "":
			r.failAt(r.line, "this waiver has no ticket, and requireOfWaivers asks for one")
		case longestLife > 0 && w.Expires.IsZero():
			r.failAt(r.line, "this waiver never expires, and requireOfWaivers sets a longest life")
		}
		waivers = append(waivers, w)
	}
	return waivers, longestLife
}

func (r *reader) waiver(written waiver) *model.Waiver {
	r.line = 0
	w := &model.Waiver{
		ID: r.pattern(written.ID), Rule: r.pattern(written.Rule), Cluster: r.pattern(written.Cluster), Namespace: r.pattern(written.Namespace),
		Kind: r.pattern(written.Kind), Name: r.pattern(written.Name), Manager: r.pattern(written.Manager), Field: r.fields(written.Field),
		User: r.pattern(written.User), ChangesUntil: r.date(written.ChangesUntil), Expires: r.date(written.Expires), Author: r.text(written.Author),
		Reason: r.text(written.Reason), Approver: r.text(written.Approver), Ticket: r.text(written.Ticket),
	}

	switch {
	case w.Reason == "":
		r.failAt(r.line, "a waiver needs a reason")
	case w.String() == "":
		r.failAt(r.line, "a waiver needs an id, rule, cluster, namespace, kind, name, manager, field or user to match")
	case w.Rule != "" && !slices.ContainsFunc(r.ruleIDs, w.Rule.Matches):
		r.failAt(r.line, "no rule is called %.100q; the rules are %s", w.Rule, strings.Join(r.ruleIDs, ", "))
	}
	return w
}

func (r *reader) date(node yaml.Node) (last time.Time) {
	if typed := r.text(node); typed != "" {
		var err error
		if last, err = parseExpiry(typed); err != nil {
			r.failAt(node.Line, "%w", err)
		}
	}
	return last
}

// asCopied undoes what Markdown and JSON do to a field's name.
var asCopied = strings.NewReplacer(`\[`, "[", `\]`, "]", `\_`, "_", `\"`, `"`, `\|`, "|", "&#8288;", "", "\u2060", "")

// fields takes one field, or a list of them.
func (r *reader) fields(node yaml.Node) model.Pattern {
	if node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
		return model.Pattern(asCopied.Replace(string(r.pattern(node))))
	}
	var fields []string
	for _, item := range node.Content {
		fields = append(fields, asCopied.Replace(string(r.pattern(*item))))
	}
	return model.Pattern(strings.Join(fields, model.FieldSeparator))
}

func (r *reader) aliases(written map[string]yaml.Node) map[string]string {
	if written == nil {
		return nil
	}
	aliases, used := map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		alias := r.text(written[name])
		if alias == "" || used[alias] {
			r.failAt(written[name].Line, "%w", ErrAliasInUse)
		}
		aliases[name], used[alias] = alias, true
	}
	return aliases
}
