package snapshot

// Adoption is a field whose live value its source should have, and what became of that. It is never stored.
type Adoption struct {
	Applier, Object *Object
	Field           Path

	Result AdoptionResult
	// Detail is the other cluster's folder for IsShared, and the other object for HasSideEffect.
	Detail string
	// Place is where the field is set, or else where its object is. Its File is empty if neither is known.
	Place Place
}

// AdoptionResult is whether a field is in the patch, and if not why.
type AdoptionResult uint8

// The results.
const (
	Adopted AdoptionResult = iota
	AlreadyDeclared
	// NotBuilt is an object that the checkout does not give, and ValueNotRead one whose values were not read.
	NotBuilt
	ValueNotRead
	MayBeSecret
	// NearSecret is a patch that would have to show another value, which may be secret.
	NearSecret
	BehindCommit
	IsShared
	HasSideEffect
	NoEditFound
)
