package findings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Policy applies a team's severities, waivers and filter to findings. It is safe for concurrent use.
type Policy struct {
	*model.Options
	now time.Time
	// waivers holds each waiver's position under one literal part of its patterns, so that a finding is tried against few of them.
	waivers map[literal][]int
	// forms are the literals' kinds and lengths.
	forms []literalForm
}

// literalForm is which of a finding's texts a literal is cut from, and how.
type literalForm struct {
	text, length int
	suffix       bool
}

type literal struct {
	literalForm
	value string
}

// literalsOf returns the start and the end of each pattern, up to its wildcards, in the order of matchedTexts.
func literalsOf(w *model.Waiver) (literals []literal) {
	for text, pattern := range []model.Pattern{w.ID, w.Name, w.Namespace, w.Cluster} {
		whole := string(pattern)
		start, end := whole[:strings.IndexAny(whole+"*", "*?")], whole[strings.LastIndexAny(whole, "*?")+1:]
		literals = append(literals, literal{literalForm{text, len(start), false}, start}, literal{literalForm{text, len(end), true}, end})
	}
	return literals
}

// NewPolicy indexes the options' waivers, which expire by that time.
func NewPolicy(options *model.Options, now time.Time) *Policy {
	p := &Policy{Options: options, now: now, waivers: map[literal][]int{}}
	uses := map[literal]int{}
	for _, waiver := range options.Policy.Waivers {
		for _, part := range literalsOf(waiver) {
			uses[part]++
		}
	}
	for i, waiver := range options.Policy.Waivers {
		var rarest literal // The empty one is in every finding.
		for _, part := range literalsOf(waiver) {
			if part.length > 0 && (rarest.length == 0 || uses[part] < uses[rarest]) {
				rarest = part
			}
		}
		p.waivers[rarest] = append(p.waivers[rarest], i)
		if !slices.Contains(p.forms, rarest.literalForm) {
			p.forms = append(p.forms, rarest.literalForm)
		}
	}
	return p
}

// matching returns the positions of the waivers that match a finding, in order.
func (p *Policy) matching(f *model.Finding, contextName string) (positions []int) {
	matchedTexts := [...][2]string{{f.ID}, {f.Object.Name}, {f.Object.Namespace}, {f.Context, contextName}}
	for _, form := range p.forms {
		for _, text := range matchedTexts[form.text] {
			if len(text) < form.length {
				continue
			}
			part := literal{form, text[:form.length]}
			if form.suffix {
				part.value = text[len(text)-form.length:]
			}
			for _, i := range p.waivers[part] {
				if model.Waives(p.Policy.Waivers[i], f, contextName) {
					positions = append(positions, i)
				}
			}
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// apply ranks and waives a finding, and counts each waiver's matches.
func (p *Policy) apply(f *model.Finding, contextName string, matches map[*model.Waiver]int) {
	f.Severity = model.SeverityOf(&p.Policy, f)
	if len(p.forms) == 0 {
		return
	}
	for _, i := range p.matching(f, contextName) {
		waiver := p.Policy.Waivers[i]
		matches[waiver]++
		if !model.Expired(waiver, p.now) {
			f.Waiver = cmp.Or(f.Waiver, waiver)
		}
	}
}
