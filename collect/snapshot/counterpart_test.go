package snapshot

import "testing"

func TestEachClusterHasAtMostOneCounterpart(t *testing.T) {
	live := func(name, uid string) *Context { return &Context{Name: name, ClusterUID: uid, Origin: Live} }
	dump := func(name, uid string) *Context { return &Context{Name: name, ClusterUID: uid, Origin: Dump} }
	for name, c := range map[string]struct {
		now, earlier []*Context
		want         string
	}{
		"renamed":                   {[]*Context{live("b", "1")}, []*Context{live("a", "1")}, "b=a "},
		"names swapped":             {[]*Context{live("a", "2"), live("b", "1")}, []*Context{live("a", "1"), live("b", "2")}, "a=b b=a "},
		"rebuilt under its name":    {[]*Context{live("a", "2")}, []*Context{live("a", "1")}, ""},
		"a second context":          {[]*Context{live("admin", "1"), live("a", "1")}, []*Context{live("a", "1")}, "a=a "},
		"and the first is not read": {[]*Context{live("admin", "1"), {Name: "a", Failure: "down"}}, []*Context{live("a", "1")}, "a=a "},
		"no UID":                    {[]*Context{live("a", ""), live("b", "")}, []*Context{live("b", ""), live("c", "")}, "b=b "},
		"lone dumps":                {[]*Context{dump("tuesday", "")}, []*Context{dump("monday", "1")}, "tuesday=monday "},
		"lone dumps of two":         {[]*Context{dump("tuesday", "2")}, []*Context{dump("monday", "1")}, ""},
		"lone clusters":             {[]*Context{live("a", "")}, []*Context{live("b", "")}, ""},
	} {
		got, pairs := "", Counterparts(c.now, c.earlier)
		for _, context := range c.now {
			if then := pairs[context]; then != nil {
				got += context.Name + "=" + then.Name + " "
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
