// Package dumptest makes small dumps for the tests of collect's packages.
package dumptest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"sigs.k8s.io/yaml"
	"sigs.k8s.io/yaml/kyaml"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func FileOf(path, text string) collect.File {
	return collect.File{Path: path, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func Load(texts ...string) (*snapshot.Snapshot, error) {
	var files []collect.File
	for _, text := range texts {
		files = append(files, FileOf("dir/prod.json", text))
	}
	return collect.Files(context.Background(), files, collect.FileOptions{})
}

// Stored returns the text of a snapshot's file.
func Stored(snap *snapshot.Snapshot) string {
	var file bytes.Buffer
	Must(0, snapshot.Write(&file, snap))
	reader := Must(zstd.NewReader(&file))
	defer reader.Close()
	return string(Must(io.ReadAll(reader)))
}

const Entry = `{"manager":"kubectl-edit","operation":"Update","time":"2026-12-25T10:00:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:k":{}}}}`

func ConfigMap(name string) string {
	return `{"apiVersion":"v1","data":{"k":"a \"}] \\\n- b: é\n---\n"},"kind":"ConfigMap","metadata":{"managedFields":[` + Entry +
		`],"name":"` + name + `","namespace":"shop"}}`
}

func ListOf(items ...string) string {
	return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List","metadata":{"resourceVersion":""}}`
}

func AsYAML(text string) string { return string(Must(yaml.JSONToYAML([]byte(text)))) }

func AsKYAML(text string) string {
	var out strings.Builder
	Must(0, new(kyaml.Encoder).FromYAML(strings.NewReader(text), &out))
	return out.String()
}

func Indented(text string) string {
	value := jsontext.Value(text)
	Must(0, value.Indent(jsontext.WithIndent("    ")))
	return string(value) + "\n"
}

func Gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	Must(io.WriteString(writer, text))
	Must(0, writer.Close())
	return packed.String()
}
