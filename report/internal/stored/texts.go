package stored

// Texts are those of one object, until they are packed. They share a buffer, which the next object's use again.
type Texts struct {
	All   [][]byte
	coder Coder
}

// Reset ends the use of the texts.
func (t *Texts) Reset() { t.All, t.coder.text = t.All[:0], t.coder.text[:0] }

// Encode returns a value's text, which is valid until Reset.
func Encode[T any](t *Texts, value *T, layout func(*Coder, *T)) []byte {
	start := len(t.coder.text)
	layout(&t.coder, value)
	return t.coder.text[start:]
}
