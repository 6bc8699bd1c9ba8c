package verdict

import (
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// ignores says whether one of the applier's ignore rules covers the field.
func (c *Claim) ignores(field snapshot.Path) certainty {
	if len(c.Spec.Ignore) == 0 || c.Traits().IgnoresSince != nil && c.olderThan(c.Traits().IgnoresSince) {
		return no
	}
	covered := no
	for _, rule := range c.Spec.Ignore {
		if selects(rule.Target, c.Subject.Object) {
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

func selects(target snapshot.Selector, object *snapshot.Object) bool {
	if !matchesWhole(target.Kind, object.Kind) || !matchesWhole(target.Group, object.Group) || !matchesWhole(target.Version, object.Version) ||
		!matchesWhole(target.Name, object.Name) || !matchesWhole(target.Namespace, object.Namespace) {
		return false
	}
	if target.LabelSelector == "" && target.AnnotationSelector == "" {
		return true
	}
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return labelErr == nil && annotationErr == nil && object.Labels.Match(byLabel) && object.Annotations.Match(byAnnotation)
}

var compiledPatterns sync.Map

func matchesWhole(pattern, value string) bool {
	if pattern == "" {
		return true
	}
	known, found := compiledPatterns.Load(pattern)
	if !found {
		known, _ = regexp.Compile("^(?:" + pattern + ")$") // Flux fails on a bad pattern, which its Ready reason shows.
		compiledPatterns.Store(pattern, known)
	}
	compiled, _ := known.(*regexp.Regexp)
	return compiled != nil && compiled.MatchString(value)
}

// IgnoreSetting is the part of the applier's spec that takes ignore rules, or is empty if its controller is not known to have one.
func (a *Applier) IgnoreSetting() string {
	if since := a.Traits().IgnoresSince; since != nil && !a.atLeast(since) {
		return ""
	}
	return a.Traits().IgnoreSetting
}
