package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/fluxaudit/fluxaudit/collect/internal/sensitive"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var (
	secretKey = regexp.MustCompile(`(?i)^(value|literals)$|passw|secret|token|credential|key$`)
	// plainKey names what is always shown, and what only names an object or a field.
	plainKey = regexp.MustCompile(`(?i)^(name|namespace|kind|apiVersion|op|path|image|repository|newName|cpu|memory|port)$|` +
		`(replicas|replicaCount|tag)$`)
)

func mayBeSecret(s *yamledit.Scalar) bool {
	kind := snapshot.TypeOf(s.Document.APIVersion, s.Document.Kind).GroupKind
	switch {
	case kind.IsSecret() && len(s.Keys) > 1 && s.Keys[0] != "metadata":
		return true
	case s.HoldsYAML && (s.Key() == "patch" || s.Key() == "patchesStrategicMerge"): // Each of its own lines is judged.
		return false
	case s.Value == "" || s.Value == "true" || s.Value == "false" || plainKey.MatchString(s.Key()):
		return false
	}
	isValuesFile := s.Document.Kind == "" && len(s.Keys) > 0 && !slices.Contains(loadingKeys, s.Keys[0])
	return isValuesFile || secretKey.MatchString(s.Key()) || sensitive.MayBeSecret(kind, snapshot.PathOf(s.Keys...))
}

// secretLines returns the lines of the old text with a value that may be secret. With showsReplaced, one that the new text lacks is not such.
func (r *repository) secretLines(before, after string, showsReplaced bool) map[int]bool {
	identity := func(s *yamledit.Scalar) string {
		return s.Document.Name + "\n" + strings.Join(s.Keys, "\n") + "\n" + s.Value
	}
	stays, lines := map[string]bool{}, map[int]bool{}
	for _, s := range r.parse(after).scalars {
		stays[identity(s)] = true
	}
	for _, s := range r.parse(before).scalars {
		if mayBeSecret(s) && (!showsReplaced || stays[identity(s)] || s.HoldsYAML) {
			for line := s.Line; line <= s.LastLine; line++ {
				lines[line] = true
			}
		}
	}
	return lines
}

// diff returns a patch of one file for git apply, with no line that may be secret. It fails if git would need such a line.
func (r *repository) diff(name, before, after string, showsReplaced bool) (patch string, printable bool) {
	secret := r.secretLines(before, after, showsReplaced)
	for _, context := range []int{3, 1} {
		unified, err := udiff.ToUnifiedDiff("a/"+name, "b/"+name, before, udiff.Lines(before, after), context)
		if err == nil && !slices.ContainsFunc(unified.Hunks, func(hunk *udiff.Hunk) bool { return !trimContext(hunk, secret) }) {
			return textOf(unified), true
		}
	}
	return "", false
}

// textOf is the library's String, which gives a hunk with no old or no new line a count of one.
func textOf(unified udiff.UnifiedDiff) string {
	text := "--- " + unified.From + "\n+++ " + unified.To + "\n"
	for _, hunk := range unified.Hunks {
		span := func(start int, without udiff.OpKind) string {
			count := len(slices.DeleteFunc(slices.Clone(hunk.Lines), func(line udiff.Line) bool { return line.Kind == without }))
			return fmt.Sprintf("%d,%d", start-1+min(count, 1), count)
		}
		alone := udiff.UnifiedDiff{Hunks: []*udiff.Hunk{hunk}}
		_, lines, _ := strings.Cut(alone.String(), " @@\n")
		text += "@@ -" + span(hunk.FromLine, udiff.Insert) + " +" + span(hunk.ToLine, udiff.Delete) + " @@\n" + lines
	}
	return text
}

// trimContext cuts a hunk's context at the secret lines, and reports whether none is left. git needs one line after a change, and none before.
func trimContext(hunk *udiff.Hunk, secret map[int]bool) bool {
	first, last := -1, -1
	for i, line := range hunk.Lines {
		if line.Kind != udiff.Equal {
			last = i
		}
		if first < 0 {
			first = last
		}
	}
	from, to, number := 0, len(hunk.Lines), hunk.FromLine
	for i, line := range hunk.Lines {
		if line.Kind == udiff.Insert {
			continue
		}
		switch {
		case !secret[number]:
		case i < first:
			from = i + 1
		case i > last+1:
			to = min(to, i)
		default:
			return false
		}
		number++
	}
	hunk.Lines, hunk.FromLine, hunk.ToLine = hunk.Lines[from:to], hunk.FromLine+from, hunk.ToLine+from
	return true
}
