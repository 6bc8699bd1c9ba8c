package model_test

import (
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern report.Pattern
		text    string
		want    bool
	}{
		{"*/prod-?", "arn:aws:eks:eu-west-1:111122223333:cluster/prod-1", true}, {"*[name=app].image", App + ".image", true},
		{"a*b", "abab", true}, {"a*b", "aba", false}, {"prod", "prod-1", false}, {"**", "", true},
	} {
		if c.pattern.Matches(c.text) != c.want {
			t.Errorf("%q on %q is not %v", c.pattern, c.text, c.want)
		}
	}
}
