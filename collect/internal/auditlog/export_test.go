package auditlog

import "testing"

// LimitWrites lowers the limit for one test.
func LimitWrites(t *testing.T, limit int) {
	usual := mostWrites
	mostWrites = limit
	t.Cleanup(func() { mostWrites = usual })
}
