package safetext

import "testing"

func TestOnlyPrintableASCIIIsLeftUnlookedAt(t *testing.T) {
	for at := range 19 {
		for c := range 256 {
			text := []byte("~ ~ ~ ~ ~ ~ ~ ~ ~ ~")
			text[at] = byte(c)
			if got := isPrintableASCII(string(text)); got != (c >= ' ' && c <= '~') {
				t.Fatalf("%q: %v", text, got)
			}
		}
	}
}
