package history

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// migrated returns a history of format 1 or 2 in the present format.
func migrated(last *stored.History) *stored.History {
	if len(last.Contexts) > 0 {
		return last
	}
	next := &stored.History{Trend: last.Trend, Counts: last.Counts, Contexts: map[string]stored.ContextHistory{}}
	for context, part := range byContext(&last.ClusterHistory) {
		next.Contexts[context] = byObject(*part)
	}
	for context, packed := range last.Packed {
		// The file that holds a history has a checksum, so it can only end.
		var parts []stored.ClusterHistory
		for stream := jsontext.NewDecoder(s2.NewReader(bytes.NewReader(packed)), jsontext.AllowDuplicateNames(true)); ; {
			var part stored.ClusterHistory
			if json.UnmarshalDecode(stream, &part) != nil {
				break
			}
			parts = append(parts, part)
		}
		next.Contexts[context] = byObject(parts...)
	}
	return next
}

// byContext sorts the items of format 1.
func byContext(all *stored.ClusterHistory) map[string]*stored.ClusterHistory {
	parts := map[string]*stored.ClusterHistory{}
	of := func(context string) *stored.ClusterHistory {
		if parts[context] == nil {
			parts[context] = &stored.ClusterHistory{}
		}
		return parts[context]
	}
	for _, s := range all.Records {
		of(s.Context).Records = append(of(s.Context).Records, s)
	}
	for _, s := range all.OwnerChanges {
		of(s.Context).OwnerChanges = append(of(s.Context).OwnerChanges, s)
	}
	for _, d := range all.Declarations {
		of(d.Context).Declarations = append(of(d.Context).Declarations, d)
	}
	return parts
}

// byObject sorts one context's items.
func byObject(parts ...stored.ClusterHistory) stored.ContextHistory {
	objects, declared := map[snapshot.Ref]*stored.ObjectHistory{}, declarations{}
	of := func(object snapshot.Ref) *stored.ObjectHistory {
		if objects[object] == nil {
			objects[object] = &stored.ObjectHistory{}
		}
		return objects[object]
	}
	for _, part := range parts {
		for _, record := range part.Records {
			of(record.Object).Records = append(of(record.Object).Records, withoutValues(record))
		}
		for _, change := range part.OwnerChanges {
			of(change.Object).OwnerChanges = append(of(change.Object).OwnerChanges, change)
		}
		for _, d := range part.Declarations {
			declared[d.Object] = append(declared[d.Object], d)
		}
	}
	var next nextHistory
	for _, object := range slices.SortedFunc(maps.Keys(objects), snapshot.Ref.Compare) {
		next.ObjectHistory, next.said = *objects[object], make([][]byte, len(objects[object].Records))
		next.pack(object)
	}
	return stored.ContextHistory{Objects: next.packer.Finish(), Declarations: declared.packed()}
}

// withoutValues drops the hashes of values, since in those formats a value may have been a secret.
func withoutValues(record stored.FindingRecord) stored.FindingRecord {
	if record.State != nil {
		state := *record.State
		state.FieldHashes = slices.Clone(state.FieldHashes)
		for i := range state.FieldHashes {
			state.FieldHashes[i] &^= math.MaxUint32
		}
		record.State = &state
	}
	return record
}
