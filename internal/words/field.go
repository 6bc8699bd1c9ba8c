package words

import (
	"regexp"
	"slices"
	"strings"
)

const (
	inContainer = `.*\.(?:containers|initContainers|ephemeralContainers)\[name="?([^\]"]+)"?\]`
	quotedKey   = `(?:\["([^"]+)"\]|\.([\w-]+))`
)

// fieldNames are tried in order. The first whose pattern is the whole path names it.
var fieldNames = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^` + inContainer + `\.env\[name="?([^\]"]+)"?\].*$`), "the variable $2 of container $1"},
	{regexp.MustCompile(`^` + inContainer + `\.resources\.(limit|request)s\.(\w+)$`), "the $3 $2 of container $1"},
	{regexp.MustCompile(`^` + inContainer + `\.name$`), "container $1"},
	{regexp.MustCompile(`^` + inContainer + `\.(\w+)(?P<rest>.*)$`), "the $2${rest} of container $1"},
	{regexp.MustCompile(`^` + inContainer + `$`), "container $1"},
	{regexp.MustCompile(`^metadata\.(label|annotation)s` + quotedKey + `$`), "the $1 $2$3"},
	{regexp.MustCompile(`^spec\.template\.metadata\.(label|annotation)s` + quotedKey + `$`), "the pod $1 $2$3"},
	{regexp.MustCompile(`^spec\.template\.spec\.(\w+)(?P<rest>.*)$`), "the pods' $1${rest}"},
}

// Field names a field in words where its path is long, as in "the image of container app".
func Field(path string) string { return nameOf(path, "") }

// WholeField is Field for beside a value. It keeps the end of the path, as in "the securityContext.privileged of container app".
func WholeField(path string) string { return nameOf(path, "${rest}") }

func nameOf(path, rest string) string {
	const short = 20
	for _, field := range fieldNames {
		if len(path) > short && field.pattern.MatchString(path) {
			return field.pattern.ReplaceAllString(path, strings.Replace(field.name, "${rest}", rest, 1))
		}
	}
	return Clip(path)
}

// Fields names a few of the fields, each once.
func Fields(paths []string) string {
	const mostRead = 50
	var names []string
	for _, path := range paths[:min(len(paths), mostRead)] {
		if name := Field(path); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(paths) > mostRead {
		return Count(len(paths), "field") + ", such as " + names[0] + ","
	}
	return Some(names, 2)
}

// Person returns "alice" for the user "alice (as admin)".
func Person(user string) string {
	person, _, _ := strings.Cut(user, " (as ")
	return person
}

// Capital begins a sentence of our own words.
func Capital(text string) string {
	return strings.ToUpper(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}

// verdicts are the one name that each verdict has in what people read.
var verdicts = map[string]string{"reverted": "Will be undone", "deferred": "Undone later", "sticks": "Stays", "unknown": "Cannot tell"}

// Verdict reads "Stays", or "Will be undone within 30m".
func Verdict(verdict, within string) string {
	if verdict == "reverted" && within != "" {
		return verdicts[verdict] + " within " + within
	}
	return verdicts[verdict]
}
