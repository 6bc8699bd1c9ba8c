// Package unread words how much of the clusters was read, and what was not.
package unread

import (
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	// namesInAGap keeps a line short enough that no format cuts off its reason.
	namesInAGap = 12
	// mostRules is how many of a cluster's denials each get a line with the rule to add.
	mostRules  = 3
	namesShown = 4
)

// CoverageLine reads "38 of 40 clusters read", which every format leads with.
func CoverageLine(coverage []report.Coverage) string {
	read, partly, objects := 0, 0, 0
	for _, c := range coverage {
		objects += c.Objects
		if c.Read {
			read++
		}
		if c.Read && !c.Complete {
			partly++
		}
	}
	line := fmt.Sprintf("%d of %s read", read, words.Count(len(coverage), "cluster"))
	if partly > 0 {
		line += fmt.Sprintf(", %d of them only in part", partly)
	}
	return line + " (" + words.Count(objects, "object") + ")"
}

// sharing lists the names that have each text, with the texts in the order in which they came.
type sharing struct {
	texts []string
	names map[string][]string
}

func (s *sharing) add(text, name string) {
	if s.names == nil {
		s.names = map[string][]string{}
	}
	if s.names[text] == nil {
		s.texts = append(s.texts, text)
	}
	s.names[text] = append(s.names[text], name)
}

// GapLines names what was not read, whole clusters first. What failed alike shares a line, so that a fleet's gaps leave room for its findings.
func GapLines(coverage []report.Coverage) (lines []string) {
	var whole, parts sharing
	for _, c := range coverage {
		var resources sharing
		for _, gap := range withOneDenial(c.Gaps) {
			if gap.Resource == "" {
				whole.add(gap.Reason, c.Context)
			} else {
				resources.add(gap.Reason, gap.Resource)
			}
		}
		for _, reason := range resources.texts {
			parts.add(words.Some(resources.names[reason], namesInAGap)+": "+reason, c.Context)
		}
	}
	for _, contexts := range []sharing{whole, parts} {
		for _, text := range contexts.texts {
			for some := range slices.Chunk(contexts.names[text], namesInAGap) {
				lines = append(lines, words.List(some)+": "+text)
			}
		}
	}
	return lines
}

// withOneDenial gives many denials one reason, with a command in place of a rule for each.
func withOneDenial(gaps []report.Gap) []report.Gap {
	merged, denials := slices.Clone(gaps), 0
	for i, gap := range gaps {
		if gap.Denial != "" {
			merged[i].Reason = gap.Denial + "; an administrator can print the role to add with `fluxaudit rbac`"
			denials++
		}
	}
	if denials > mostRules {
		return merged
	}
	return gaps
}

// NoteLines names what else was left out. What was left out alike, in any cluster, shares a line.
func NoteLines(coverage []report.Coverage) (lines []string) {
	var contexts, resources sharing
	for _, c := range coverage {
		for _, note := range c.Notes {
			contexts.add(note.Reason, c.Context)
			resources.add(note.Reason, note.Resource)
		}
	}
	for _, reason := range contexts.texts {
		what := slices.Compact(slices.Sorted(slices.Values(resources.names[reason])))
		lines = append(lines, words.Some(slices.Compact(contexts.names[reason]), namesShown)+": "+words.Some(what, namesShown)+": "+reason)
	}
	return lines
}

// DesiredLine says of how many appliers it is known what they declare, and the step that would add most. It is empty if there are none.
func DesiredLine(coverage []report.Coverage) string {
	known, all, best, helped := 0, 0, "", map[string]int{}
	for _, c := range coverage {
		state := c.DesiredState
		known, all = known+state.Known, all+state.Known+state.Unknown
		helped[state.Step] += state.Helped
		if helped[state.Step] > helped[best] {
			best = state.Step
		}
	}
	if all == 0 {
		return ""
	}
	line := fmt.Sprintf("The desired state of %d of %s is known.", known, words.Count(all, "applier"))
	if best != "" {
		line += fmt.Sprintf(" For %d more, %s.", helped[best], best)
	}
	return line
}
