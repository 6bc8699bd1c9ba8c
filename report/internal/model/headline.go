package model

// Headline says what happened in one sentence, around the names of one or more objects. It names no object, person or time itself.
type Headline struct {
	// Verb is what a person did to the object, and FieldVerb what they did to its Fields. With neither, the sentence begins with Before.
	Verb, FieldVerb string
	Before, After   string
}

// Harm marks a change that a reader must see before all others.
type Harm string

// The harms, worst first.
const (
	// DataDeleted is the deletion of something that holds data or other objects, such as a Namespace.
	DataDeleted Harm = "data-deleted"
	// AdminRights is a binding to cluster-admin that a person made or changed.
	AdminRights Harm = "admin-rights"
	// RolloutPaused keeps all that Flux applies to a workload from reaching its pods.
	RolloutPaused Harm = "rollout-paused"
)
