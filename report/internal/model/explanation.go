package model

import (
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Question asks what would become of an edit. It needs a Name, a Field, or both.
type Question struct {
	// Kind is any name that kubectl takes for it.
	Kind, Name string
	// Field, if zero, asks about every field that has an owner.
	Field snapshot.Path
	// As is the manager that would make the edit. If empty, kubectl and any other manager are both answered for.
	As, Subresource string
}

// Explanation answers a Question.
type Explanation struct {
	// Notice is the caller's to fill, with a sentence that every reader must see.
	Notice   string
	Coverage []Coverage
	Answers  []Answer
	// Changes are the findings on what people have changed of the objects that were asked for by name.
	Changes []*Finding
	// NextApplies is set if the question was about a whole applier.
	NextApplies []NextApply
}

// NextApply is what an applier would do when it is resumed, repaired or upgraded.
type NextApply struct {
	Applier *Applier `json:"applier"`
	// Undoes are the manual changes that it would or may undo, and Recreates the objects that would come back.
	Undoes    []*Finding `json:"undoes"`
	Recreates []*Finding `json:"recreates"`
	// Brings are the changes in the source that a suspension holds back. Creates and Deletes name the objects that the source adds and drops.
	Brings  []*Finding `json:"brings,omitempty"`
	Creates []string   `json:"creates,omitempty"`
	Deletes []string   `json:"deletes,omitempty"`
	// Revision is the one that waits for a resume, and SpecChanged is set if a change to the applier's own spec does.
	Revision    string `json:"revision,omitempty"`
	SpecChanged bool   `json:"specChanged,omitzero"`
	// NotRead counts its objects that were not read.
	NotRead int `json:"notRead"`
	// Unseen says what the evidence given cannot show, if anything.
	Unseen string `json:"unseen,omitempty"`
}

// The values of Answer.As when the Question named no manager.
const (
	AnyManager      = "any manager"
	AnyOtherManager = "any other manager"
)

// Answer is what would become of an edit to one field of one object.
type Answer struct {
	Context string `json:"context"`
	Object  Object `json:"object"`
	// Missing is set if an applier lists the object and it is not there. The answer is then about its deletion, and has no Field.
	Missing     bool     `json:"missing,omitzero"`
	Field       string   `json:"field"`
	As          string   `json:"as"`
	Subresource string   `json:"subresource,omitempty"`
	Owners      []Owner  `json:"owners"`
	Applier     *Applier `json:"applier"`
	DeclaredAt  []Place  `json:"declaredAt,omitempty"`
	// Chain is the object's applier, that applier's applier, and so on.
	Chain       []*Applier `json:"chain"`
	Verdict     Verdict    `json:"verdict"`
	Within      string     `json:"within"`
	Evidence    []string   `json:"evidence"`
	Assumptions []string   `json:"assumptions"`
	Message     string     `json:"message"`
	// Advice ends with Command, if there is one to run.
	Advice  string `json:"advice"`
	Command string `json:"command,omitempty"`
	// Steps are what Advice and Command are made from.
	Steps Advice `json:"-"`
}

// Owner is a managedFields entry that holds a field.
type Owner struct {
	Manager     string    `json:"manager"`
	Operation   string    `json:"operation"`
	Subresource string    `json:"subresource,omitempty"`
	Class       string    `json:"class"`
	Time        time.Time `json:"time,omitzero"`
	Users       []string  `json:"users,omitempty"`
}
