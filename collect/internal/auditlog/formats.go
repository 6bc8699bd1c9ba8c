package auditlog

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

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
	clusterNames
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

	// Fluent Bit and Fluentd; Loki's logcli; a document of Elasticsearch; a result of Splunk, and its text.
	Log    jsontext.Value `json:"log"`
	Line   jsontext.Value `json:"line"`
	Source jsontext.Value `json:"_source,case:strict"`
	Result jsontext.Value `json:"result"`
	Raw    jsontext.Value `json:"_raw"`
	// Elastic's own integration puts the event's members under kubernetes.audit.
	Kubernetes lenient[struct {
		Audit jsontext.Value `json:"audit"`
	}] `json:"kubernetes"`
	// The answers to a query of Loki and to a search of Elasticsearch, which each hold many.
	Data jsontext.Value `json:"data"`
	Hits jsontext.Value `json:"hits"`
}

// batched is a record in the answer to a query, with the cluster of its stream.
type batched struct {
	value   jsontext.Value
	cluster string
}

func (rec *record) batch() (records []batched) {
	var answer struct {
		Hits    []jsontext.Value `json:"hits"`
		Streams []struct {
			Labels jsontext.Value `json:"stream"`
			// Each value is a time and a line.
			Values [][]jsontext.Value `json:"values"`
		} `json:"result"`
	}
	if json.Unmarshal(append(rec.Data, rec.Hits...), &answer, anyCase) != nil {
		return nil
	}
	for _, stream := range answer.Streams {
		for _, value := range stream.Values {
			if len(value) > 1 {
				records = append(records, batched{value[1], clusterInLabels(stream.Labels)})
			}
		}
	}
	for _, hit := range answer.Hits {
		records = append(records, batched{value: hit})
	}
	return records
}

// exportPrefix is the time with which CloudWatch starts each line that it exports to S3, and `aws logs tail` its stream's name too.
// A container runtime writes the time, the stream and a flag, and `oc adm node-logs` the node's name.
var exportPrefix = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\S+\s+([^{\s]+\s+){0,2}|[[:alnum:]][[:alnum:].-]* +)\{`)

// reader streams the events of one file.
type reader struct {
	use func(event)
	// lost is told where a run of NULs stands for what was lost.
	lost             func()
	events, rejected int

	// envelope is what stands around the records that are being read.
	envelope envelope
}

type envelope struct {
	clusterNames
	MessageType string `json:"messageType"`
	Columns     []struct {
		Name string `json:"name"`
	} `json:"columns"`
}

// read returns how many records were no events. A file that ends inside its last record is one still being written.
func read(text io.Reader, use func(event), lost func()) (unreadable int, err error) {
	r := &reader{use: use, lost: lost}
	splitter := jsonstream.Splitter{
		Envelopes: []string{"items", "events", "logEvents", "results", "records", "entries", "tables", "rows"}, MaxSize: maxRecordSize,
		Value: func(value []byte, _ int) error {
			// CloudWatch tests its way to Firehose with a message that is no event.
			if r.envelope.MessageType == "CONTROL_MESSAGE" {
				return nil
			}
			return r.count(r.take(value, r.envelope.cluster(), 0))
		},
		Text:     r.takeText,
		Prefix:   func(line []byte) int { return max(0, len(exportPrefix.Find(line))-1) },
		Envelope: r.noteEnvelope, IsLog: true,
	}
	err = splitter.Split(transform.NewReader(text, new(nulRuns)), 1)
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

func (r *reader) takeText(line []byte, _ int) error {
	if len(line) == 1 && line[0] == 0 {
		r.lost()
		return nil
	}
	return r.count(false)
}

func (r *reader) count(understood bool) error {
	if understood {
		r.events++
		return nil
	}
	r.rejected++
	if r.events == 0 && r.rejected > mostUnreadable {
		return ErrNoEvents
	}
	return nil
}

func (r *reader) noteEnvelope(text []byte, ended bool) error {
	r.envelope = envelope{}
	if !ended {
		_ = json.Unmarshal(text, &r.envelope, anyCase) // One of another shape says nothing.
	}
	return nil
}

// take unwraps a record until it finds an event, and reports whether it did.
func (r *reader) take(value jsontext.Value, cluster string, depth int) bool {
	const deepestWrapper = 4
	switch {
	case depth > deepestWrapper:
		return false
	case value.Kind() == '"':
		inner, err := jsontext.AppendUnquote(nil, value)
		return err == nil && r.take(bytes.TrimSpace(inner), cluster, depth+1)
	case value.Kind() == '[':
		return r.take(r.rowAsObject(value), cluster, depth+1)
	}
	var rec record
	if json.Unmarshal(value, &rec, anyCase) != nil {
		return false
	}
	var at moment
	cluster = cmp.Or(cluster, rec.cluster())
	switch e := rec.event(); {
	case rec.Verb != "" && !e.done.IsZero():
		e.cluster = cluster
		r.use(e)
		return true
	case rec.Payload != nil && strings.HasPrefix(rec.Payload.MethodName, "google."):
		return true // An operation on the cluster, not in it.
	case rec.Payload != nil && json.Unmarshal(rec.Timestamp, &at) == nil:
		e = rec.Payload.event(rec.InsertID, at.time)
		e.cluster, e.wrote = cluster, e.wrote && !bytes.Contains(rec.Labels, []byte(`"command.gke.io/dryRun"`))
		r.use(e)
		return true
	}
	for _, inner := range []jsontext.Value{
		rec.Properties.value.Log, rec.Diagnostics, rec.Insights, rec.Message, rec.Log, rec.Line, rec.Source, rec.Result, rec.Raw,
		rec.Kubernetes.value.Audit,
	} {
		if len(inner) > len(`""`) && r.take(inner, cluster, depth+1) {
			return true
		}
	}
	batch := rec.batch()
	for _, inner := range batch {
		_ = r.count(r.take(inner.value, cmp.Or(cluster, inner.cluster), depth+1)) // The file's end shows whether there were any events.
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
		if i < len(r.envelope.Columns) {
			members[r.envelope.Columns[i].Name] = cell
		} else if json.Unmarshal(cell, &pair, anyCase) == nil && pair.Value != nil {
			members[pair.Field] = pair.Value
		}
	}
	object, _ := json.Marshal(members) // Its members were read as JSON.
	return object
}
