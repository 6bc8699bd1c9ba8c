package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
)

// namedApplier is how advice names an applier: "(Kustomization flux-system/apps, path ./apps)".
var namedApplier = regexp.MustCompile(`\(([A-Z]\w+ \S+/[^\s,)]+)[^)]*\)`)

// ShortAdvice returns the first step for the item's objects. Where that differs only in the applier, it is one sentence that names each.
func (i *Item) ShortAdvice() (sentences []string) {
	appliers := map[string][]string{}
	for _, part := range i.Parts {
		first, _, cut := strings.Cut(part.Advice, ". ")
		if cut {
			first += "."
		}
		form := namedApplier.ReplaceAllString(first, "\x00")
		if form != "" && !slices.Contains(sentences, form) {
			sentences = append(sentences, form)
		}
		if match := namedApplier.FindStringSubmatch(first); match != nil && !slices.Contains(appliers[form], match[1]) {
			appliers[form] = append(appliers[form], match[1])
		}
	}
	for n, form := range sentences {
		named := words.Some(appliers[form], 2)
		if i.Unlisted() > 0 && len(appliers[form]) > 0 {
			named = appliers[form][0] + ", for example" // The other objects' appliers were not counted.
		}
		sentences[n] = strings.ReplaceAll(form, "\x00", "("+named+")")
	}
	return sentences
}

// Abridged returns the item with a few of its names, and the advice on one object for each kind of applier.
func (i *Item) Abridged() *Item {
	if i.Count == 1 {
		return i
	}
	const names = 6
	short := *i
	short.Objects, short.Parts = i.Objects[:min(len(i.Objects), names)], nil
	for _, part := range i.Parts {
		if !slices.ContainsFunc(short.Parts, func(kept *Part) bool { return kept.Applier == part.Applier }) {
			one := *part
			one.Places, one.Count = part.Places[:1], 1
			short.Parts = append(short.Parts, &one)
		}
	}
	return &short
}

// Beyond returns the part's message without a first sentence that only repeats the lead.
func (p *Part) Beyond(lead string) string {
	opening := strings.Fields(strings.ToLower(lead))
	if _, rest, more := strings.Cut(p.Message, ". "); more && len(opening) > 1 &&
		strings.HasPrefix(strings.ToLower(p.Message), opening[0]+" "+opening[1]) {
		return rest
	}
	return p.Message
}
