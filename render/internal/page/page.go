// Package page writes a document as one HTML file that loads nothing.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":     func(text string) string { return safetext.Shortened(safetext.Visible(text), longestText) },
		"count":    words.Count,
		"gridRows": gridRows,
		"choice":   choice,
		"outages":  func(cluster string) template.URL { return choice(cluster, document.GroupFilter, document.Outages) },
		"minus":    func(a, b int) int { return a - b },
	}).Parse(layout))
})

// gridRows ends with a total that has no name, if there are several clusters.
func gridRows(grid *document.Grid) []document.GridRow {
	if len(grid.Rows) < 2 {
		return grid.Rows
	}
	return append(slices.Clip(grid.Rows), grid.Total())
}

// choice is the address at which the list has the rows of a cluster, or of all, with one value of a filter.
func choice(cluster, filter, value string) template.URL {
	chosen := url.Values{filter: {value}}
	if cluster != "" {
		chosen.Set("Cluster", safetext.Visible(cluster))
	}
	return template.URL("#" + chosen.Encode())
}

// view is what the template shows.
type view struct {
	*document.Summary
	Policy   string
	Style    template.CSS
	Script   template.JS
	Trend    *chart
	Grid     *document.Grid
	Timeline *timeline
	*records
}

// Write writes the page.
func Write(out io.Writer, d *document.Document, showInfo bool) error {
	source := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return parsed().Execute(out, view{
		Summary: d.Summary(showInfo), Trend: chartOf(d.Trend), Grid: d.Grid(), Timeline: timelineOf(d.Timeline()), records: recordsOf(d.List),
		Style: template.CSS(style), Script: template.JS(script),
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + source(style) + "; script-src " + source(script),
	})
}
