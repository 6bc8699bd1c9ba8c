package blame

import (
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestRemoverNamesOnePersonOrNoOne(t *testing.T) {
	at := func(minute int) time.Time { return time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC) }
	alice := snapshot.LoggedWrite{Time: at(10), User: "alice", Action: snapshot.Updated, Manager: "k9s"}
	bob := snapshot.LoggedWrite{Time: at(20), User: "bob", Action: snapshot.Updated, Manager: "kubectl"}
	scale := snapshot.LoggedWrite{Time: at(5), User: "carol", Action: snapshot.Updated, Subresource: "scale"}
	program := snapshot.LoggedWrite{Time: at(30), User: "job", Action: snapshot.Deleted, ByProgram: true}
	alicesEntry := snapshot.Entry{Writer: &snapshot.Writer{Manager: "k9s"}, Time: snapshot.Time(at(10).Unix())}
	for name, c := range map[string]struct {
		removal Removal
		want    string
	}{
		"two people wrote":            {Removal{Logged: true}, ""},
		"one is before the window":    {Removal{Logged: true, From: at(15)}, "bob"},
		"one is behind an old entry":  {Removal{Logged: true, Earlier: []snapshot.Entry{alicesEntry}}, "bob"},
		"the log has a gap":           {Removal{From: at(15)}, ""},
		"a scaling needs no full log": {Removal{OnlyReplicas: true}, "carol"},
		"a program deleted it":        {Removal{Logged: true, Deleted: true}, ""},
		"Flux ran, and the log ends":  {Removal{Logged: true, From: at(15), LastRun: at(25), LogEnd: at(30)}, ""},
	} {
		c.removal.To = at(59)
		by, _ := Remover(c.removal, []snapshot.LoggedWrite{scale, alice, bob, program},
			func(w snapshot.LoggedWrite) snapshot.LoggedWrite { return w })
		if (len(by) == 0) != (c.want == "") || len(by) > 0 && by[0].User != c.want {
			t.Errorf("%s: got %v, want %q", name, by, c.want)
		}
	}
}
