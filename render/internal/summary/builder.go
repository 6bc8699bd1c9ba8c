package summary

import (
	"cmp"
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
		place.Name += " (" + context + ")"
	}
	return place
}

// people counts what each person did.
type people map[string]int

func (p people) add(users []string) {
	for _, user := range users {
		p[words.Clip(words.Person(user))]++
	}
}

// String names the people, the one who did most first.
func (p people) String() string {
	return words.Some(slices.SortedFunc(maps.Keys(p), func(a, b string) int { return cmp.Or(p[b]-p[a], strings.Compare(a, b)) }), namesShown)
}
