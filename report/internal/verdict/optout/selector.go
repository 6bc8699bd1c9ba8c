package optout

import (
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Selects reports whether the target of an ignore rule takes the object.
func Selects(target snapshot.Selector, object *snapshot.Object) bool {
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
