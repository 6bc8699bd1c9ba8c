package yamledit

import (
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestSetKeepsTheLayout(t *testing.T) {
	for _, c := range []struct {
		before, field string
		value         any
		after         string
	}{
		{"a: 1 # why\nb: 2\n", "a", int64(5), "a: 5 # why\nb: 2\n"},
		{"é: {a: 'x', b: y}\n", `["é"].a`, "1.10", "é: {a: \"1.10\", b: y}\n"},
		{"a: &x 1\n", "a", int64(2), "a: &x 2\n"},
		{"a:\n    b: 1\n# next\nc: 2", "a.d.e", true, "a:\n    b: 1\n    d:\n      e: true\n# next\nc: 2"},
		{"a:\r\n  b: 1", "a.c", "x", "a:\r\n  b: 1\r\n  c: x\r\n"},
		{"a: {} # none\nb: 1\n", "a.c", "x", "a: # none\n  c: x\nb: 1\n"},
		{"a: {b: 1}\n", "a.c", "x", "a: {c: x, b: 1}\n"},
		{"l:\n- name: a\n  v: 1\nz: 1\n", "l[name=b].v", int64(2), "l:\n- name: a\n  v: 1\n- name: b\n  v: 2\nz: 1\n"},
		{"l:\n  - name: a\n    v: 1\n  - name: b\n", "l[name=a]", nil, "l:\n  - name: b\n"},
		{"l:\n- v: 1\n  name: a\n", "l[name=a].v", nil, "l:\n- name: a\n"},
		{"a:\n  b:\n    c: 1\nd: 2\n", "a.b.c", nil, "d: 2\n"},
		{"a: |\n  one\n\n  two\nb: 1\n", "a", "three\n", "a: |\n  three\nb: 1\n"},
		{"a: {b: 1, c: 2}\n", "a.b", nil, ""},
		{"x: &x {b: 1}\na: *x\n", "a.c", "x", ""},
	} {
		field, err := snapshot.ParsePath(c.field)
		if err != nil {
			t.Fatal(err)
		}
		file := Parse(c.before)
		if got, _ := file.Set(file.Documents[0], field, c.value); got != c.after {
			t.Errorf("%q with %s: got %q, want %q", c.before, c.field, got, c.after)
		}
	}
}

func FuzzEveryScalarCanBeReplacedByItself(f *testing.F) {
	f.Add("a: 1\nb: ['x', \"é\\n\"]\nc: |\n  d: &e !!str f\n  g:\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse(text)
		for _, scalar := range file.Scalars() {
			if scalar.CanChange() && file.Replace(Replacement{Scalar: scalar, Text: scalar.Value}) != text {
				t.Errorf("%q at line %d", scalar.Value, scalar.Line)
			}
		}
	})
}
