// Package policy ranks and waives findings as a team's configuration says.
package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Policy applies a team's severities, waivers and filter to findings. It is safe for concurrent use.
type Policy struct {
	*api.Options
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

// New indexes the options' waivers, which expire by that time.
func New(options *api.Options, now time.Time) *Policy {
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
func (p *Policy) matching(f *model.Finding, contextName string, madeBy time.Time) (positions []int) {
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
				if model.Waives(p.Policy.Waivers[i], f, contextName, madeBy) {
					positions = append(positions, i)
				}
			}
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Circumstances are what the policy must know beside a finding.
type Circumstances struct {
	ContextName string
	// MadeBy is the latest time at which the change can have been made, and ComparedWith the time of the baseline.
	MadeBy, ComparedWith time.Time
	// OutOfScope is set if the filter does not take the finding's object. The finding is then only counted.
	OutOfScope bool
}

// waiverUse is what became of one waiver.
type waiverUse struct {
	matches int
	// approvedOwn is set if its approver made a change that it waives.
	approvedOwn bool
}

// Uses says what became of each waiver.
type Uses map[*model.Waiver]waiverUse

// Add adds the uses in other findings.
func (all Uses) Add(more Uses) {
	for waiver, use := range more {
		all[waiver] = waiverUse{all[waiver].matches + use.matches, all[waiver].approvedOwn || use.approvedOwn}
	}
}

func statusOf(policy *config.Policy, w *model.Waiver, now time.Time) model.WaiverStatus {
	switch {
	case model.Expired(w, now):
		return model.WaiverExpired
	// A waiver holds to the end of its last day.
	case policy.LongestWaiver > 0 && w.Expires.Sub(now) >= policy.LongestWaiver+24*time.Hour:
		return model.WaiverTooLong
	}
	return model.WaiverActive
}

// Apply ranks and waives a finding, and counts each waiver's matches. A finding whose waiver has expired since the baseline is new.
func (p *Policy) Apply(f *model.Finding, at Circumstances, uses Uses) {
	f.Severity = config.SeverityOf(&p.Policy, f)
	if len(p.forms) == 0 {
		return
	}
	lapsed := false
	for _, i := range p.matching(f, at.ContextName, at.MadeBy) {
		waiver := p.Policy.Waivers[i]
		uses[waiver] = waiverUse{uses[waiver].matches + 1, uses[waiver].approvedOwn || model.IsApprovedBy(waiver, f.Users...)}
		if statusOf(&p.Policy, waiver, p.now) == model.WaiverActive {
			f.Waiver = cmp.Or(f.Waiver, waiver)
		}
		lapsed = lapsed || model.Expired(waiver, p.now) && !model.Expired(waiver, at.ComparedWith)
	}
	if lapsed && f.Waiver == nil && f.Change == model.Unchanged {
		f.Change = model.New
	}
}

// WaiverOf returns the waiver that holds at some time for a change that was made by another, or nil.
func (p *Policy) WaiverOf(f *model.Finding, contextName string, madeBy, at time.Time) *model.Waiver {
	for _, i := range p.matching(f, contextName, madeBy) {
		if waiver := p.Policy.Waivers[i]; statusOf(&p.Policy, waiver, at) == model.WaiverActive {
			return waiver
		}
	}
	return nil
}

// Describe gives a waiver's status, and what is wrong with it.
func (all Uses) Describe(policy *config.Policy, w *model.Waiver, now time.Time) model.WaiverUse {
	use := all[w]
	described := model.WaiverUse{Waiver: w, Status: statusOf(policy, w, now), Findings: use.matches}
	if described.Status == model.WaiverActive && use.matches == 0 {
		described.Status = model.WaiverUnused
	}
	var warnings []string
	if model.MatchesEverything(w) {
		warnings = append(warnings, "matches every finding")
	}
	if model.IsApprovedBy(w, w.Author) {
		warnings = append(warnings, "was approved by its own author, "+w.Approver)
	} else if use.approvedOwn || model.IsApprovedBy(w, string(w.User)) {
		warnings = append(warnings, "was approved by the change's own author, "+w.Approver)
	}
	described.Warning = strings.Join(warnings, ", and ")
	return described
}
