package model

import "strings"

// Step is one sentence of advice. If it names an applier it reads: Before (Applier, Place) After.
type Step struct {
	Before string
	// Applier reads "Kind namespace/name". Place follows it, and says where its manifests are.
	Applier, Place string
	After          string
}

// Advice is what to do, in the order in which it is read. Any part may be empty.
type Advice struct {
	// First is the step that a short report gives alone.
	First Step
	// Caveat says why the first step will not work yet.
	Caveat string
	// Prose has the other steps, the last of which Command carries out.
	Prose, Command string
}

// Then returns the advice with more steps.
func (a Advice) Then(sentences string) Advice {
	a.Prose = joinSentences(a.Prose, sentences)
	return a
}

// Next returns the advice with a step right after the first, unless the first leads to the command.
func (a Advice) Next(sentence string) Advice {
	if a.Prose != "" || a.Command == "" {
		a.Prose = joinSentences(sentence, a.Prose)
	}
	return a
}

// Run returns the advice with the command that carries out its last step.
func (a Advice) Run(command string) Advice {
	a.Command = command
	return a
}

// Sentences returns the advice without its command.
func (a Advice) Sentences() string {
	first := a.First
	if first.Applier == "" {
		return joinSentences(joinSentences(first.Before, a.Caveat), a.Prose)
	}
	// One concatenation, since a large report makes millions.
	return first.Before + "(" + first.Applier + first.Place + ")" + first.After + spaceFor(a.Caveat) + a.Caveat + spaceFor(a.Prose) + a.Prose
}

func spaceFor(sentence string) string {
	if sentence == "" {
		return ""
	}
	return " "
}

// Text returns the advice as one text, and the command as the end of that text.
func (a Advice) Text() (text, command string) {
	if a.Command == "" {
		return a.Sentences(), ""
	}
	text = strings.TrimSuffix(a.Sentences(), ".") + ": " + a.Command
	return text, text[len(text)-len(a.Command):]
}

func joinSentences(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + " " + b
}
