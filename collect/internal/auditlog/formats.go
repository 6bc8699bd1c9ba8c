package auditlog

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
)

const (
	// maxRecordSize allows for an event with both the request and the response of a large object.
	maxRecordSize = 16 << 20
	// mostUnreadable is how many records a file may begin with before it is taken for something else.
	mostUnreadable = 1000
)

// record has the members of an event and of each service's wrapper around one.
type record struct {
	kubernetesEvent
	// CloudWatch: filter-log-events and subscriptions, then Logs Insights.
	Message  jsontext.Value `json:"message"`
	Insights jsontext.Value `json:"@message,case:strict"`
	// Azure Monitor: a storage account or event hub, then the AzureDiagnostics table.
	Properties nested[struct {
		Log jsontext.Value `json:"log"`
	}] `json:"properties"`
	Diagnostics jsontext.Value `json:"log_s"`
	// Cloud Logging.
	Payload   *googlePayload `json:"protoPayload"`
	InsertID  string         `json:"insertId"`
	Timestamp jsontext.Value `json:"timestamp"`
}

// exportPrefix is the time with which CloudWatch starts each line that it exports to S3, and `aws logs tail` its stream's name too.
var exportPrefix = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\S+\s+([^{\s]+\s+)?\{`)

// reader streams the events of one file.
type reader struct {
	use              func(event)
	events, rejected int
	// columns are those of the Log Analytics table whose rows are being read.
	columns []string
}

// read returns how many records were no events. A file that ends inside its last record is one still being written.
func read(text io.Reader, use func(event)) (unreadable int, err error) {
	r := &reader{use: use}
	splitter := jsonstream.Splitter{
		Envelopes: []string{"items", "events", "logEvents", "results", "records", "entries", "tables", "rows"}, MaxSize: maxRecordSize,
		Value:    func(value []byte, _ int) error { return r.count(r.take(value, 0)) },
		Text:     func([]byte, int) error { return r.count(false) },
		Prefix:   func(line []byte) int { return max(0, len(exportPrefix.Find(line))-1) },
		Envelope: r.noteColumns,
	}
	err = splitter.Split(text, 1)
	switch {
	case errors.Is(err, jsonstream.ErrCutOff) && r.events > 0:
		return r.rejected + 1, nil
	case err == nil && r.events == 0 && r.rejected > 0:
		err = errNoEvents
	}
	return r.rejected, err
}

var errNoEvents = errors.New("it holds no Kubernetes audit events: expected the API server's JSON lines, or a JSON export from " +
	"CloudWatch, Cloud Logging or Azure Monitor")

func (r *reader) count(understood bool) error {
	if understood {
		r.events++
	} else if r.rejected++; r.events == 0 && r.rejected > mostUnreadable {
		return errNoEvents
	}
	return nil
}

func (r *reader) noteColumns(envelope []byte, _ bool) error {
	var table struct {
		Columns []struct {
			Name string `json:"name"`
		} `json:"columns"`
	}
	r.columns = nil
	if json.Unmarshal(envelope, &table) == nil {
		for _, column := range table.Columns {
			r.columns = append(r.columns, column.Name)
		}
	}
	return nil
}

// take unwraps a record until it finds an event, and reports whether it did.
func (r *reader) take(value jsontext.Value, depth int) bool {
	const deepestWrapper = 4
	switch {
	case depth > deepestWrapper:
		return false
	case value.Kind() == '"':
		inner, err := jsontext.AppendUnquote(nil, value)
		return err == nil && r.take(bytes.TrimSpace(inner), depth+1)
	case value.Kind() == '[':
		return r.take(r.rowAsObject(value), depth+1)
	}
	var rec record
	if json.Unmarshal(value, &rec, anyCase) != nil {
		return false
	}
	var at moment
	switch e := rec.event(); {
	case rec.Verb != "" && !e.done.IsZero():
		r.use(e)
		return true
	case rec.Payload != nil && strings.HasPrefix(rec.Payload.MethodName, "google."):
		return true // An operation on the cluster, not in it.
	case rec.Payload != nil && json.Unmarshal(rec.Timestamp, &at) == nil:
		r.use(rec.Payload.event(rec.InsertID, at.time))
		return true
	}
	for _, inner := range []jsontext.Value{rec.Properties.value.Log, rec.Diagnostics, rec.Insights, rec.Message} {
		if len(inner) > len(`""`) && r.take(inner, depth+1) {
			return true
		}
	}
	return false
}

// rowAsObject converts a row of a Log Analytics table, or of Logs Insights' field and value pairs.
func (r *reader) rowAsObject(row jsontext.Value) jsontext.Value {
	var cells []jsontext.Value
	if json.Unmarshal(row, &cells, anyCase) != nil {
		return nil
	}
	members := map[string]jsontext.Value{}
	for i, cell := range cells {
		var pair struct {
			Field string         `json:"field"`
			Value jsontext.Value `json:"value"`
		}
		if i < len(r.columns) {
			members[r.columns[i]] = cell
		} else if json.Unmarshal(cell, &pair, anyCase) == nil && pair.Value != nil {
			members[pair.Field] = pair.Value
		}
	}
	object, _ := json.Marshal(members) // Its members were read as JSON.
	return object
}
