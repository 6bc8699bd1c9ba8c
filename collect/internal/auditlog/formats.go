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
	Labels    jsontext.Value `json:"labels"`
	// Fluent Bit and Fluentd; Loki's logcli; a document of Elasticsearch; a result of Splunk, and its text.
	Log    jsontext.Value `json:"log"`
	Line   jsontext.Value `json:"line"`
	Source jsontext.Value `json:"_source,case:strict"`
	Result jsontext.Value `json:"result"`
	Raw    jsontext.Value `json:"_raw"`
	// The answers to a query of Loki and to a search of Elasticsearch, which each hold many.
	Data jsontext.Value `json:"data"`
	Hits jsontext.Value `json:"hits"`
}

// batch returns the records in the answer to a query.
func (rec *record) batch() (records []jsontext.Value) {
	var answer struct {
		Hits    []jsontext.Value `json:"hits"`
		Streams []struct {
			// Each value is a time and a line.
			Values [][]jsontext.Value `json:"values"`
		} `json:"result"`
	}
	if json.Unmarshal(append(rec.Data, rec.Hits...), &answer, anyCase) != nil {
		return nil
	}
	for _, stream := range answer.Streams {
		for _, value := range stream.Values {
			records = append(records, value[min(1, len(value)):min(2, len(value))]...)
		}
	}
	return append(records, answer.Hits...)
}

// exportPrefix is the time with which CloudWatch starts each line that it exports to S3, and `aws logs tail` its stream's name too.
// A container runtime writes the time, the stream and a flag.
var exportPrefix = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\S+\s+([^{\s]+\s+){0,2}\{`)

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
		Envelope: r.noteColumns, IsLog: true,
	}
	err = splitter.Split(text, 1)
	switch {
	case errors.Is(err, jsonstream.ErrCutOff) && r.events > 0:
		return r.rejected + 1, nil
	case err == nil && r.events == 0 && r.rejected > 0:
		err = ErrNoEvents
	}
	return r.rejected, err
}

// ErrNoEvents reports a file that is something else.
var ErrNoEvents = errors.New("it holds no Kubernetes audit events: expected the API server's JSON lines, or a JSON export from " +
	"CloudWatch, Cloud Logging, Azure Monitor, Loki, Elasticsearch or Splunk")

func (r *reader) count(understood bool) error {
	if understood {
		r.events++
	} else if r.rejected++; r.events == 0 && r.rejected > mostUnreadable {
		return ErrNoEvents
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
		e = rec.Payload.event(rec.InsertID, at.time)
		e.wrote = e.wrote && !bytes.Contains(rec.Labels, []byte(`"command.gke.io/dryRun"`))
		r.use(e)
		return true
	}
	for _, inner := range []jsontext.Value{
		rec.Properties.value.Log, rec.Diagnostics, rec.Insights, rec.Message, rec.Log, rec.Line, rec.Source, rec.Result, rec.Raw,
	} {
		if len(inner) > len(`""`) && r.take(inner, depth+1) {
			return true
		}
	}
	batch := rec.batch()
	for _, inner := range batch {
		_ = r.count(r.take(inner, depth+1)) // The file's end shows whether there were any events.
	}
	return len(batch) > 0 && r.events > 0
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
