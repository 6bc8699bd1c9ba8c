package model

import "github.com/fluxaudit/fluxaudit/internal/inputs"

// Need is the evidence that would settle a verdict. The zero value is none.
type Need struct {
	// Input, or else Or, is what the reader can give. Both may be empty.
	Input, Or inputs.Input
	// Rest follows their names or, with no input, is all of the words.
	Rest string
}

// Has reports whether the input would settle it.
func (n Need) Has(input inputs.Input) bool { return n.Input == input || n.Or == input }
