package verdict

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// ignores says whether one of the applier's ignore rules covers the field.
func (c *Claim) ignores(field snapshot.Path) certainty {
	if len(c.Spec.Ignore) == 0 || c.Traits().IgnoresSince != nil && c.RunBy.OlderThan(c.Traits().IgnoresSince) {
		return no
	}
	covered := no
	for _, rule := range c.Spec.Ignore {
		if optout.Selects(rule.Target, c.Subject.Object) {
			for _, pointer := range rule.Paths {
				covered = max(covered, c.covers(pointer, field))
			}
		}
	}
	return covered
}

// covers says whether a JSON pointer leads to the field or to something that holds it.
func (c *Claim) covers(pointer string, field snapshot.Path) certainty {
	steps, covered := field.Steps(), yes
	for i, segment := range strings.Split(pointer, "/")[1:] {
		switch {
		case i == len(steps):
			return maybe // It points inside an atomic value, and the change may be elsewhere in that.
		case steps[i].IsItem():
			covered = min(covered, c.position(steps[i], segment))
		case steps[i].Name() != pointerEscapes.Replace(segment):
			return no
		}
		if covered == no {
			return no
		}
	}
	return covered
}

// IgnoreSetting is the part of the applier's spec that takes ignore rules, or is empty if its controller is not known to have one.
func (a *Applier) IgnoreSetting() string {
	if since := a.Traits().IgnoresSince; since != nil && !a.RunBy.AtLeast(since) {
		return ""
	}
	return a.Traits().IgnoreSetting
}
