package render

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestJiraEscapesMarkupAndLeavesNamesReadable(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"flux-system/my_app (12)", "flux-system/my_app (12)"},
		{"*a* _b_ -c- +d+", "&#42;a&#42; &#95;b&#95; &#45;c&#45; &#43;d&#43;"},
		{"^a^ ~b~ ??c??", "&#94;a&#94; &#126;b&#126; &#63;&#63;c&#63;&#63;"},
		{"[~bob] !a.png! a|b", "&#91;&#126;bob&#93; &#33;a.png&#33; a&#124;b"},
		{`{html}<b>\\&#42;`, "&#123;html&#125;&#60;b&#62;&#92;&#92;&#38;&#35;42;"},
		{"https://example.com", "https&#58;//example.com"},
		{"h1. a\nb", "&#104;1. a&#92;x0ab"},
		{"(x) :) (!)", "&#40;x) &#58;&#41; &#40;&#33;&#41;"},
		{"(see containers[0])", "(see containers&#91;0&#93;&#41;"},
	} {
		if got := escapedForJira(c.text); got != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTextStaysTextInJira(t *testing.T) {
	entity, active := regexp.MustCompile(`&#\d+;`), regexp.MustCompile(`[\\&<>{}\[\]|*+^~?!#@\n]|://`)
	for _, text := range hostile() {
		got := escapedForJira(text)
		if active.MatchString(entity.ReplaceAllString(got, "a")) ||
			html.UnescapeString(got) != safetext.Shortened(safetext.Visible(text), longestText) {
			t.Errorf("%.60q became %.200q", text, got)
		}
	}
}

func TestACommandCannotEndItsJiraBlock(t *testing.T) {
	for _, c := range []struct{ command, want string }{
		{"kubectl get 'a*' --all", "{noformat}kubectl get 'a*' --all{noformat}\n"},
		{"a {NoFormat}*b*", "a &#123;NoFormat&#125;&#42;b&#42;\n"},
	} {
		if got := jira.command(c.command); got != c.want {
			t.Errorf("%q became %q, want %q", c.command, got, c.want)
		}
	}
}

func TestJiraFitsAFieldAndCountsWhatItLeftOut(t *testing.T) {
	texts := make([]string, 500)
	for i := range texts {
		texts[i] = fmt.Sprint("[*]", i)
	}
	r := reportOf(texts...)
	findings := slices.Collect(r.Findings)
	for i := range findings[:250] {
		findings[i].Category = report.Changed // Two sections are cut, and have one count.
	}
	r.Findings = slices.Values(findings)
	for _, c := range []struct{ asked, most int }{{0, safetext.TicketLimit}, {5000, 5000}, {-1, 32_767}, {1 << 20, 32_767}} {
		text := rendered(Jira, r, Options{MarkdownLimit: c.asked})
		leftOut := fmt.Sprintf("Left out to fit a ticket: %d actions.", len(texts)-strings.Count(text, "* ☐ "))
		if len(text) > c.most || len(text) < c.most*2/3 || !strings.Contains(text, leftOut) || !strings.Contains(text, "dead: refused") {
			t.Errorf("with a limit of %d: %d bytes, ending %s", c.asked, len(text), text[len(text)-300:])
		}
	}
}
