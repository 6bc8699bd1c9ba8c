package chart

import (
	"regexp"
	"strconv"
	"strings"
)

// Cause is why a chart cannot be loaded or rendered.
type Cause string

// The causes.
const (
	NotFound            Cause = "it is not there"
	Damaged             Cause = "the chart is damaged"
	ChartTooLarge       Cause = "the chart is larger than the limit of 100 MiB"
	DependencyNotAtHand Cause = "the chart lacks a dependency"
	BadValues           Cause = "its values cannot be read"
	SchemaRefuses       Cause = "the chart's schema refuses the values"
	WrongKubeVersion    Cause = "the chart is not for this version of Kubernetes"
	TemplateFails       Cause = "a template fails"
	BadManifest         Cause = "a template gives no valid manifest"
	PostRendererFails   Cause = "a post-renderer fails"
	TooSlow             Cause = "the chart does not finish rendering in time"
	TooMuchOutput       Cause = "the chart renders more than the limit of 64 MiB"
)

// Failure is the error of this package. It quotes no value.
type Failure struct {
	Cause Cause
	// File and Line are the place, where it is known.
	File string
	Line int
	// Keys are the values that the schema refuses, joined by dots.
	Keys   []string
	Detail string
	// Unsure is set if Flux may succeed all the same: it has a value, an object or a fact that was not at hand, or other limits.
	Unsure bool
}

func (f *Failure) Error() string {
	text := string(f.Cause)
	switch {
	case f.Line > 0:
		text = f.File + ":" + strconv.Itoa(f.Line) + ": " + text
	case f.File != "":
		text = f.File + ": " + text
	}
	if len(f.Keys) > 0 {
		text += " at " + strings.Join(f.Keys, ", ")
	}
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	return text
}

var chartFile = regexp.MustCompile(`Chart\.(yaml|lock)|values\.yaml|requirements\.(yaml|lock)`)

func loadFailure(err error) *Failure {
	switch text := err.Error(); {
	case text == "Chart.yaml file is missing":
		return &Failure{Cause: NotFound, File: "Chart.yaml"}
	case strings.HasPrefix(text, "validation: "):
		return &Failure{Cause: Damaged, File: "Chart.yaml", Detail: "its name, version, type or a dependency is not valid"}
	case strings.HasPrefix(text, "cannot load "):
		return &Failure{Cause: Damaged, File: chartFile.FindString(text), Detail: "it is not valid YAML"}
	}
	return &Failure{Cause: Damaged, Detail: "a subchart cannot be loaded"}
}

var (
	templatePlace = regexp.MustCompile(`([\w.@+/-]+/templates/[\w.@+/-]+):(\d+)`)
	chartsMessage = regexp.MustCompile(`(?s)^execution error at \([^)]*\): (.+)`)
)

// templatePhrases pairs a part of the engine's messages with words that quote nothing. The first that fits wins.
var templatePhrases = [][2]string{
	{"parse error", "it is not a valid template"},
	{"nil pointer evaluating", "it reads a key under a value that is not set"},
	{"can't evaluate field", "it reads a key under a value that is not a map"},
	{"wrong type for value", "a value has the wrong type"},
	{"invalid value; expected", "a value that it needs is not set"},
	{"incompatible types for comparison", "it compares values of different types"},
	{"range can't iterate", "a value is not a list or a map"},
	{"no template", "it includes a template that is not defined"},
	{"nested reference name", "it includes itself without end"},
}

// templateFailure keeps of the engine's error only what the chart itself holds: the name of a template, or the very words of a message.
func (c *Chart) templateFailure(err error, isTemplate func(name string) bool) *Failure {
	failure, text := &Failure{Cause: TemplateFails}, err.Error()
	if place := templatePlace.FindStringSubmatch(text); place != nil && isTemplate(place[1]) {
		failure.File = withoutChartName(place[1])
		failure.Line, _ = strconv.Atoi(place[2]) // It is digits.
	}
	if message := chartsMessage.FindStringSubmatch(text); message != nil {
		failure.Detail = "the chart refuses the values"
		if c.mentions(strconv.Quote(message[1])) {
			failure.Detail = "the chart says " + strconv.Quote(message[1])
		}
		return failure
	}
	for _, known := range templatePhrases {
		if strings.Contains(text, known[0]) {
			failure.Detail = known[1]
			break
		}
	}
	return failure
}

func withoutChartName(file string) string {
	_, inChart, _ := strings.Cut(file, "/")
	return inChart
}
