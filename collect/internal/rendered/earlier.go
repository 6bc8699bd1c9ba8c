package rendered

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Earlier finds the builds of the last run that still hold. One goroutine uses it.
type Earlier struct {
	contexts map[*snapshot.Context]*snapshot.Context
	// program tells one release of fluxaudit from the next, which may build otherwise.
	program [sha256.Size]byte
	fields  map[*snapshot.FieldSet][sha256.Size]byte
}

// NewEarlier takes the contexts of the last run, of which there may be none.
func NewEarlier(now, last []*snapshot.Context) *Earlier {
	info, _ := debug.ReadBuildInfo()
	return &Earlier{
		contexts: snapshot.Counterparts(now, last), program: sha256.Sum256(fmt.Append(nil, info)), fields: map[*snapshot.FieldSet][sha256.Size]byte{},
	}
}

// Inputs returns a digest of what a build is made from, and of the live objects that it is compared with. It is empty without an inventory.
// The salt is something that no snapshot holds and no one can guess, so that the digest confirms no guess at a value.
func (e *Earlier) Inputs(applier *snapshot.Object, target *snapshot.Context, salt string, others ...string) string {
	inventory := applier.Detail.Applier.Inventory
	if inventory == nil || salt == "" {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%x %q %q", e.program, salt, others)
	var text []byte
	for _, id := range inventory {
		ref, _ := snapshot.ParseInventoryID(id)
		live := target.Find(ref)
		if live == nil {
			live = target.Find(snapshot.Ref{GroupKind: ref.GroupKind, Name: ref.Name})
		}
		text = e.addObject(sum, append(text[:0], id...), live)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// addObject returns its buffer.
func (e *Earlier) addObject(sum hash.Hash, text []byte, live *snapshot.Object) []byte {
	if live != nil {
		text = strconv.AppendBool(text, live.Is(snapshot.ScaledToZero))
		for _, label := range live.Labels {
			text = append(append(append(append(text, label.Key...), '='), label.Value...), ',')
		}
		for _, entry := range live.Entries {
			if entry.Subresource != "status" {
				fields := e.digestOf(entry.Fields)
				text = append(append(append(text, entry.Manager...), entry.Operation...), fields[:]...)
				text = strconv.AppendInt(text, int64(entry.Time), 10)
			}
		}
		text = append(text, live.Details().Content...)
	}
	text = append(text, '\n')
	sum.Write(text)
	return text
}

func (e *Earlier) digestOf(fields *snapshot.FieldSet) [sha256.Size]byte {
	sum, known := e.fields[fields]
	if !known {
		text, _ := fields.MarshalJSON() // It cannot fail.
		sum = sha256.Sum256(text)
		e.fields[fields] = sum
	}
	return sum
}

// Build returns the applier's build of the last run if it has those inputs, or else nil.
func (e *Earlier) Build(applier *snapshot.Object, home *snapshot.Context, inputs string) *snapshot.Build {
	if e.contexts[home] == nil || inputs == "" {
		return nil
	}
	last := e.contexts[home].Find(applier.Ref())
	if last == nil || last.Details().Applier == nil || last.Detail.Applier.Build == nil || last.Detail.Applier.Build.Inputs != inputs {
		return nil
	}
	return last.Detail.Applier.Build
}

// Stamp lets a later run use the build, unless it knows something that a snapshot does not store.
func Stamp(build *snapshot.Build, inputs string) {
	if !slices.ContainsFunc(build.Manifests, func(m snapshot.Manifest) bool { return m.HasSecretLabel }) {
		build.Inputs = inputs
	}
}
