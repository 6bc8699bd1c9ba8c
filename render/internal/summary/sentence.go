package summary

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// deed is all that a finding's sentence says, apart from its object and time. Findings with one deed can share the sentence.
type deed struct {
	report.Headline
	// users and fields are joined by a line break, which neither can hold unescaped.
	users, fields string
	// tool stands in for a person who is not known.
	tool string
}

func deedOf(f *report.Finding) deed {
	d := deed{Headline: f.Headline}
	if d.Headline == (report.Headline{}) {
		d.After = ": " + f.Summary
	}
	if d.isByPerson() {
		d.users = strings.Join(f.Users, "\n")
	}
	if d.FieldVerb != "" {
		d.fields = strings.Join(f.Fields, "\n")
	}
	if d.isByPerson() && d.users == "" && d.After == "" && len(f.Managers) == 1 {
		d.tool = f.Managers[0]
	}
	return d
}

func (d deed) isByPerson() bool { return d.Verb != "" || d.FieldVerb != "" }

// around returns the words before and after the objects' names.
func (d deed) around(when string) (before, after string) {
	if !d.isByPerson() {
		return d.Before, d.After
	}
	before, after = cmp.Or(words.List(strings.Split(d.users, "\n")), "Someone")+" "+d.action(), d.After
	if d.FieldVerb != "" {
		before += " in "
	}
	if d.tool != "" {
		after = " with " + words.Clip(d.tool)
	}
	if when != "" && strings.Contains(after, ",") {
		after += ","
	}
	return before, after + when
}

func (d deed) action() string {
	if d.FieldVerb != "" {
		return d.FieldVerb + " " + words.Fields(strings.Split(d.fields, "\n"))
	}
	return d.Verb + " " + d.Before
}

// alone says it with no person and no name.
func (d deed) alone() string {
	switch {
	case d.FieldVerb != "":
		return words.Capital(d.action())
	case d.Verb != "":
		return words.Capital(withIt(d.action())) + d.After
	}
	return withIt(d.Before) + d.After
}

var partOf = regexp.MustCompile(`\b([Tt])he (\w+) of $`)

// withIt puts a pronoun in the place of an object's name: "paused the rollout of " becomes "paused its rollout".
func withIt(before string) string {
	if part := partOf.FindStringSubmatch(before); part != nil {
		return strings.TrimSuffix(before, part[0]) + map[string]string{"T": "Its ", "t": "its "}[part[1]] + part[2]
	}
	return before + "it"
}

// What says what happened to a finding's object, for a row that names the object, the person and the time apart.
func What(f *report.Finding) string {
	switch {
	case f.Change == report.Resolved:
		return "Found earlier: " + f.Summary
	case f.Headline == report.Headline{}:
		return f.Summary
	}
	return deedOf(f).alone()
}

// period is the times of some findings.
type period struct {
	first, last time.Time
	lacksOne    bool
}

func (p *period) add(at time.Time) {
	at = at.UTC().Truncate(time.Minute)
	p.lacksOne = p.lacksOne || at.IsZero()
	if p.first.IsZero() || at.Before(p.first) {
		p.first = at
	}
	if at.After(p.last) {
		p.last = at
	}
}

// words reads " at 10:31", with the date unless that is the report's. It is empty if a time is not known.
func (p *period) words(now time.Time) string {
	day, lastDay, on := p.first.Format(time.DateOnly), p.last.Format(time.DateOnly), ""
	if day != now.UTC().Format(time.DateOnly) {
		on = " on " + day
	}
	switch {
	case p.lacksOne || p.first.IsZero():
		return ""
	case day != lastDay:
		return " between " + day + " and " + lastDay
	case p.first.Equal(p.last):
		return on + " at " + p.first.Format("15:04")
	}
	return on + " between " + p.first.Format("15:04") + " and " + p.last.Format("15:04")
}
