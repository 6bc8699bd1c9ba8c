package decode

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// mostEntries is far above real use: the API server keeps ten Update entries, and one for each applier.
const mostEntries = 1000

// readEntries reads managedFields. A malformed entry becomes a problem of the item, and costs no other entry.
func (d *Decoder) readEntries(item *Item) error {
	entries, index := make([]snapshot.Entry, 0, 8), 0
	err := d.eachItem(func() error {
		if index == mostEntries {
			return fmt.Errorf("it has more than the limit of %d managedFields entries", mostEntries)
		}
		entry, problem, err := d.readEntry()
		if problem != nil {
			item.damage(fmt.Sprintf("managedFields[%d] (manager %.128q)", index, entry.Manager), problem)
		} else {
			entries, item.Newest = append(entries, entry), max(item.Newest, entry.Time)
		}
		index++
		return err
	})
	if errors.Is(err, errNotArray) {
		item.damage("managedFields", errors.New("it is not a list"))
		return nil
	}
	if len(entries) > 0 {
		item.Object.Entries = make([]snapshot.Entry, len(entries))
		copy(item.Object.Entries, entries)
	}
	return err
}

var noFields = snapshot.NewFieldSet()

// readEntry returns a problem if only this entry is lost, and an error if the JSON cannot be read on.
func (d *Decoder) readEntry() (entry snapshot.Entry, problem, err error) {
	var writer snapshot.Writer
	entry.Fields = noFields
	err = d.eachMember(func(name []byte) (err error) {
		var text string
		var value []byte
		var wrong error
		switch string(name) {
		case "manager":
			writer.Manager, err = d.sharedString()
		case "operation":
			text, err = d.sharedString()
			writer.Operation = snapshot.Operation(text)
		case "subresource":
			writer.Subresource, err = d.sharedString()
		case "apiVersion":
			writer.APIVersion, err = d.sharedString()
		case "time":
			value, err = d.scalar()
			entry.Time, wrong = parseTime(value)
		case "fieldsType":
			text, err = d.sharedString()
			if text != "FieldsV1" && text != "" {
				wrong = errors.New("its fieldsType is not FieldsV1")
			}
		case "fieldsV1":
			value, err = d.value()
			if err == nil && value[0] != 'n' {
				entry.Fields, wrong = d.pool.Fields(value)
			}
		default:
			err = d.skip()
		}
		if errors.Is(err, errNotScalar) {
			wrong, err = err, nil
		}
		problem = cmp.Or(problem, wrong)
		return err
	})
	if errors.Is(err, errNotObject) {
		problem, err = err, nil
	}
	if writer.Operation != snapshot.Apply && writer.Operation != snapshot.Update && problem == nil {
		problem = errors.New("its operation is neither Apply nor Update")
	}
	writer.Manager = cmp.Or(writer.Manager, "unknown") // As the API server names a write with no name.
	entry.Writer = d.writers[writer]
	if entry.Writer == nil {
		entry.Writer = d.pool.Writer(writer)
		d.writers[writer] = entry.Writer
	}
	return entry, problem, err
}
