// Package page writes a document as one HTML file that loads nothing.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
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

// mostItems and mostLines bound the summary, which is part of the document. The rest is in the list that the script makes.
const mostItems, mostLines = 25, 50

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":  func(text string) string { return safetext.Shortened(safetext.Visible(text), longestText) },
		"items": func(all []*document.Item) []*document.Item { return all[:min(len(all), mostItems)] },
		"lines": func(all []string) []string { return all[:min(len(all), mostLines)] },
		"count": words.Count,
		"minus": func(a, b int) int { return a - b },
	}).Parse(layout))
})

// view is what the template shows.
type view struct {
	*document.Summary
	Policy string
	Style  template.CSS
	Script template.JS
	Trend  *chart
	*records
}

// Write writes the page.
func Write(out io.Writer, d *document.Document, showInfo bool) error {
	source := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return parsed().Execute(out, view{
		Summary: d.Summary(showInfo), Trend: chartOf(d.Trend), records: recordsOf(d.List), Style: template.CSS(style), Script: template.JS(script),
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + source(style) + "; script-src " + source(script),
	})
}
