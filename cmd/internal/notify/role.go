package notify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/report"
)

// AggregateLabel adds a ClusterRole's rules to the account in deploy.
const AggregateLabel = "aggregate-to-fluxaudit"

// needsRole reports whether a ClusterRole is what closes a gap. A resource's name comes from a cluster, and must not widen the role.
func needsRole(c report.Coverage, gap report.Gap) bool {
	return gap.Denial != "" && len(c.Namespaces) == 0 && len(validation.IsDNS1123Subdomain(gap.Resource)) == 0
}

// roleLines give one role for all the denied kinds, if it has at most that many rules.
// It is in flow style, because a chat may drop the spaces that begin a line.
func roleLines(coverage []report.Coverage, most int) []string {
	resources := map[string][]string{}
	for _, c := range coverage {
		for _, gap := range c.Gaps {
			plural, group, _ := strings.Cut(gap.Resource, ".")
			if needsRole(c, gap) {
				resources[group] = append(resources[group], fmt.Sprintf("%q", plural))
			}
		}
	}
	var rules []string
	for _, group := range slices.Sorted(maps.Keys(resources)) {
		plurals := slices.Compact(slices.Sorted(slices.Values(resources[group])))
		for some := range slices.Chunk(plurals, 5) { // So that no line is cut.
			rules = append(rules, fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [get, list]},", group, strings.Join(some, ", ")))
		}
	}
	if len(rules) > most {
		return []string{"An administrator can print the role to add with: fluxaudit rbac"}
	}
	return slices.Concat([]string{
		"To allow that, add this role to the cluster's source:",
		// Its name is its own, so that it does not replace the role of an earlier message.
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: fluxaudit-%08x, labels: {%s: "true"}}, rules: [`,
			digestOf(rules...), AggregateLabel),
	}, rules, []string{"]}"})
}
