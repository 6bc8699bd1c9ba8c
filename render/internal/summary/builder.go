package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/report"
)

// builder fills a summary.
type builder struct{ document.Summary }

// say adds sentences to the conclusion. Any may be empty.
func (b *builder) say(sentences ...string) {
	b.Conclusion = strings.Join(present(append([]string{b.Conclusion}, sentences...)...), " ")
}

func (b *builder) sayIf(condition bool, sentence string) {
	if condition {
		b.say(sentence)
	}
}

func (b *builder) addSection(section document.Section) {
	if len(section.Items) > 0 {
		b.Sections = append(b.Sections, section)
	}
}

func (b *builder) addRemarks(list document.Remarks) {
	if len(list.Lines) > 0 {
		b.Remarks = append(b.Remarks, list)
	}
}

func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func scopeLine(scope string) string {
	if scope == "" {
		return ""
	}
	return "Scope: " + scope + "."
}

// placeOf names an object, with its cluster if there are several.
func placeOf(object report.Object, context string, clusters int) document.Object {
	place := document.Object{Kind: object.Kind, Name: object.Name}
	if object.Namespace != "" {
		place.Name = object.Namespace + "/" + place.Name
	}
	if clusters > 1 {
		place.Name += " in " + context
	}
	return place
}

// people counts what each person did.
type people map[string]int

// String reads "alice (3) and bob (1)", most first.
func (p people) String() string {
	names := slices.SortedFunc(maps.Keys(p), func(a, b string) int { return cmp.Or(p[b]-p[a], strings.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", words.Clip(name), p[name])
	}
	return words.Some(names, namesShown)
}
