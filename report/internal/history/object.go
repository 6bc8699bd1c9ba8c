package history

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// objectPast is what the last run knew of one object.
type objectPast struct {
	stored.ObjectHistory
	object snapshot.Ref
	// said has what each record's finding said, or nothing.
	said [][]byte
}

// unpack gives the findings the ids that they have under the context's present name.
func (r *Reader) unpack(object snapshot.Ref, texts [][]byte) {
	past := &r.present
	past.object, past.Records, past.OwnerChanges = object, past.Records[:0], past.OwnerChanges[:0]
	if len(texts) == 0 {
		return
	}
	stored.HistoryLayout(stored.Reading(texts[0]), &past.ObjectHistory)
	past.said = texts[1:]
	past.Records = past.Records[:min(len(past.Records), len(past.said))]
	if r.name == r.formerName {
		return
	}
	for i, record := range past.Records {
		for _, rule := range r.rules {
			if check.FindingID(r.formerName, rule.ID, object, record.Manager) == record.ID {
				past.Records[i].ID = check.FindingID(r.name, rule.ID, object, record.Manager)
			}
		}
	}
}

// nextHistory gathers what the next run must know of one object after another.
type nextHistory struct {
	stored.ObjectHistory
	said   [][]byte
	texts  stored.Texts
	packer stored.Packer
}

func (n *nextHistory) add(record stored.FindingRecord, said []byte) {
	n.Records, n.said = append(n.Records, record), append(n.said, said)
}

// pack ends an object.
func (n *nextHistory) pack(object snapshot.Ref) {
	if len(n.Records)+len(n.OwnerChanges) > 0 {
		n.texts.All = append(append(n.texts.All, stored.Encode(&n.texts, &n.ObjectHistory, stored.HistoryLayout)), n.said...)
		n.packer.Add(object, n.texts.All)
	}
	n.Records, n.OwnerChanges, n.said = n.Records[:0], n.OwnerChanges[:0], n.said[:0]
	n.texts.Reset()
}
