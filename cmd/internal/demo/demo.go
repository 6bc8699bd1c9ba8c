// Package demo embeds a hub and a spoke that were recorded under the real Flux controllers.
package demo

import (
	"embed"
	"io"

	"github.com/fluxaudit/fluxaudit/collect"
)

// Notice tells the reader that the data is not theirs.
const Notice = "This is a recording of a hub and a spoke, embedded for the demo. No cluster was contacted."

//go:embed *.json.gz
var recordings embed.FS

// Files returns the dumps, which hold every Flux object of their clusters.
func Files() (files []collect.File) {
	for _, name := range []string{"hub.json.gz", "spoke.json.gz"} {
		files = append(files, collect.File{Path: name, Open: func() (io.ReadCloser, error) { return recordings.Open(name) }})
	}
	return files
}
